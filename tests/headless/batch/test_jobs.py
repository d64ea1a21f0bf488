import pytest

from watchbill.headless.batch.jobs import Job, read_jobs
from watchbill.model.errors import InvalidInputError

JOBS = [Job(id="1", prompt="Fix a, then b"), Job(id="2", prompt='Café; "now"\nor later', model="m")]
COMMAS = 'id,prompt,model\n1,"Fix a, then b",\n2,"Café; ""now""\nor later",m\n'
SEMICOLONS = 'ID; Prompt ;MODEL\n;;\n1;Fix a, then b\n\n2;"Café; ""now""\nor later";m;;\n'
LINES = (
    '{"id": 1, "Prompt": "Fix a, then b", "model": null}\n\n'
    '{"id": "2", "prompt": "Café; \\"now\\"\\nor later", "model": "m"}'
)


def read(tmp_path, content, name="jobs.csv"):
    file = tmp_path / name
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_jobs(file)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_way_of_saving_gives_the_same_jobs(tmp_path, encoding, line_end):
    tabs = 'id\tprompt\tmodel\n1\tFix a, then b\t\n2\t"Café; ""now""\nor later"\tm\n'
    for text in (COMMAS, SEMICOLONS, f"sep=;\n{SEMICOLONS}", f"My jobs\n\n{COMMAS}", tabs, LINES):
        assert read(tmp_path, text.replace("\n", line_end).encode(encoding)) == (JOBS, [])


def test_a_single_column_may_hold_commas(tmp_path):
    jobs, _ = read(tmp_path, 'Prompt\nFix a, then b\n"One; two"\n')
    assert [job.prompt for job in jobs] == ["Fix a, then b", "One; two"]


def test_a_job_without_an_id_keeps_its_own_when_rows_are_added(tmp_path):
    before, ignored = read(tmp_path, "prompt,Notes\nSame,x\nSame,y\n")
    after, _ = read(tmp_path, "prompt\nNew\nSame\nSame\n")
    assert after[1:] == before
    assert len({job.id for job in after}) == 3
    assert ignored == ["notes"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no jobs"),
        ("id,task\n1,Go\n", "row 1: expected a header with a column named prompt"),
        ("id,prompt\n1,Go\n\n2,\n", "row 4: there is no prompt"),
        ("id,prompt\n1,Fix a, then b\n", "row 2: more cells than the header"),
        ('id,prompt\n1,"Two\nlines"\n2,"Open\n3,Go\n', "row 3: a double quote"),
        ("id,prompt\n1,Go\n1,Stop\n", "row 3: the id '1' is already that of row 2"),
        ("prompt,Prompt\na,b\n", "row 1: 'prompt' is there twice"),
        ("prompt\nCafé\n".encode("cp1252"), "line 2: not UTF-8"),
        (b"PK\x03\x04", "workbook"),
        ('{"prompt": "Go"}\n{"prompt": \n', "line 2: not JSON"),
        ('{"prompt": "Go"}\n["Go"]\n', "line 2: expected an object"),
        ('{"prompt": ["Go"]}', "line 1: prompt must be text"),
        ('{"prompt": "\\ud800"}', "line 1: prompt holds a character"),
    ],
)
def test_a_bad_file_is_refused_by_row(tmp_path, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(tmp_path, content)
