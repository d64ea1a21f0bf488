import json

import pytest

from watchbill.headless import Failure, FailureKind, Turn
from watchbill.headless.batch.jobs import Job
from watchbill.headless.batch.results import Results
from watchbill.model.errors import ConflictError, InvalidInputError

ONE, TWO = Job(id="1", prompt="One"), Job(id="2", prompt="Two")


def test_a_file_cut_at_any_byte_keeps_its_whole_results(tmp_path):
    file = tmp_path / "results.jsonl"
    with Results(file) as results:
        results.add(ONE, Turn(prompt="One", text="é"), 1)
        results.add(TWO, Turn(prompt="Two", text="é"), 1)
    whole = file.read_bytes()
    for size in [*range(whole.index(b"\n"), len(whole), 7), len(whole) - 1]:
        file.write_bytes(whole[:size])
        with Results(file) as results:
            assert results.has_succeeded(ONE)
            assert results.has_succeeded(TWO) == (size == len(whole) - 1)
            results.add(TWO, Turn(prompt="Two", text="é"), 1)
            assert all(map(json.loads, file.read_bytes().splitlines()))
        assert file.read_bytes() == whole


def test_a_failed_or_changed_job_is_not_done(tmp_path):
    with Results(tmp_path / "results.jsonl") as results:
        results.add(ONE, Turn(prompt="One"), 1)
        results.add(TWO, Turn(prompt="Two", error=Failure(FailureKind.API, "No.")), 1)
        assert not results.has_succeeded(Job(id="1", prompt="One, edited"))
        assert not results.has_succeeded(TWO)
        with pytest.raises(ConflictError, match="Another batch"):
            Results(tmp_path / "results.jsonl")


@pytest.mark.parametrize(
    "content",
    ["My notes", '{"prompt": "Go"}\n', '{"format":2,"id":"1","fingerprint":"","error":null}'],
)
def test_another_kind_of_file_is_left_alone(tmp_path, content):
    file = tmp_path / "other"
    file.write_text(content)
    with pytest.raises(InvalidInputError, match="line 1: not a result"):
        Results(file)
    assert file.read_text() == content
