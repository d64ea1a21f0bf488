import io
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.transcripts import SESSION, call, jsonl, prompt, record, reply, result
from watchbill.model.errors import InvalidInputError
from watchbill.transcript import Damage, Line, Transcript, scan

# Objects that look like records, inside records, and text that looks like the start of one.
RECORDS = [
    prompt("a", content='café 日本 {"type":"user","uuid":"quoted"} if (x) {'),
    call("b", "a", "t1", input={"type": "user", "items": [{"type": "x"}, {"type": "y"}]}),
    record("progress", "c", "b", data={"message": {"type": "assistant", "uuid": "nested"}}),
    {"type": "summary", "summary": "Done", "leafUuid": "b"},
    {"type": "novelty", "sessionId": SESSION},
    result("d", "b", "t1"),
]
LINES = [jsonl(each) for each in RECORDS]
WHOLE = b"".join(LINES)


def read(content):
    transcript = Transcript.read(content)
    assert transcript.to_bytes() == content
    assert all(content[line.offset : line.end] == line.raw for line in transcript.lines)
    return transcript


def records(content):
    return [line.data for line in read(content).lines]


def places(content):
    return [(damage.number, damage.kind) for damage in read(content).damage]


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + WHOLE,
        WHOLE.replace(b"\n", b"\r\n"),
        b"\n" + WHOLE.replace(b"\n", b"\n \t\n\r\n"),
        "".join(f" {json.dumps(each)} \n" for each in RECORDS).encode(),
        WHOLE[:-1],
        b"".join(b"\xef\xbb\xbf" + line for line in LINES),
    ],
    ids=["bom", "crlf", "blank-lines", "spaces", "no-final-newline", "joined-files"],
)
def test_other_spellings_change_nothing(content):
    assert records(content) == RECORDS
    assert places(content) == []


def test_half_a_surrogate_pair_stays_in_the_bytes_and_is_replaced_in_text():
    content = jsonl(prompt("a", content="X")).replace(b"X", rb"\ud83d \ud83d\ude00 \\ud83d \udc00")
    (line,) = read(content).lines
    assert line.text == line.data["message"]["content"] == "\ufffd 😀 \\ud83d \ufffd"


def test_only_a_line_feed_ends_a_record():
    (line,) = read(jsonl(prompt("a", content="one\u2028two\u2029three\x85\x00"))).lines
    assert line.text == "one\u2028two\u2029three\x85\x00"


@pytest.mark.parametrize(
    ("middle", "found", "kind"),
    [
        (LINES[1][:-1] + LINES[2], [1, 2], "glued"),
        (b'{"type":"us' + LINES[2], [2], "unreadable"),
        (b"\0" * 500 + LINES[2], [2], "nul"),
        (LINES[2][:40] + b"\0\0" + LINES[2][40:], [2], "nul"),
        (b"[1, 2]\n", [], "unreadable"),
        (b'{"a":' * 100_000 + b"\n", [], "unreadable"),
    ],
    ids=["glued", "cut", "nul-before", "nul-inside", "no-object", "bottomless"],
)
def test_damage_is_kept_and_reported_and_reading_goes_on(middle, found, kind):
    content = LINES[0] + middle + LINES[5]
    assert records(content) == [RECORDS[place] for place in (0, *found, 5)]
    assert places(content) == [(2, kind)]


def test_a_file_cut_at_any_byte_gives_the_records_before_the_cut():
    for cut in range(len(WHOLE) + 1):
        # A record is whole once its closing brace is there.
        assert records(WHOLE[:cut]) == RECORDS[: WHOLE[: cut + 1].count(b"\n")]


@pytest.mark.parametrize("filler", [b"", b"\0\0\0"], ids=["glued", "after-nuls"])
def test_a_record_cut_at_any_byte_costs_no_other_and_invents_none(filler):
    for torn in LINES:
        for cut in range(1, len(torn) - 1):
            for following, expected in zip(LINES, RECORDS, strict=True):
                assert records(torn[:cut] + filler + following) == [expected]


@pytest.mark.parametrize("byte", [b"\0", b"\xff", b'"', b"{", b"}", b",", b"\\", b"\n"])
def test_any_overwritten_byte_costs_at_most_its_own_record(byte):
    for place in range(len(WHOLE)):
        hit = None if WHOLE[place] == 0x0A else WHOLE[:place].count(b"\n")
        found = records(WHOLE[:place] + byte + WHOLE[place + 1 :])
        assert all(each in found for index, each in enumerate(RECORDS) if index != hit), place


@given(st.lists(st.tuples(st.sampled_from(range(len(LINES))), st.integers(0, 400)), max_size=8))
def test_any_run_of_torn_writes_keeps_every_whole_record(writes):
    content = b"".join(LINES[place][:cut] for place, cut in writes)
    assert records(content) == [RECORDS[n] for n, cut in writes if cut >= len(LINES[n]) - 1]


@given(st.lists(st.binary(max_size=20) | st.sampled_from(LINES)).map(b"".join))
def test_any_bytes_are_written_back(content):
    assert Transcript.read(content).to_bytes() == content


def test_a_growing_file_is_continued_from_any_byte():
    content = LINES[0] + b"\0\0" + LINES[1] + b"\n" + LINES[2]

    def summary(pieces):
        return [(type(piece), piece.number, piece.offset, piece.raw) for piece in pieces]

    for size in range(len(content)):
        first = list(scan(content[:size], growing=True))
        offset, number = (first[-1].end, first[-1].number + 1) if first else (0, 1)
        assert summary([*first, *scan(content, offset, number)]) == summary(scan(content))


class Unseekable(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("kind", [io.BytesIO, Unseekable])
def test_a_line_with_a_large_image_is_read(kind):
    source = {"type": "base64", "media_type": "image/png", "data": "A" * 3_000_000}
    content = jsonl(prompt("a", content=[{"type": "image", "source": source}]), reply("b", "a"))
    first, second = Transcript.read(lambda: kind(content)).lines
    assert (len(first.blocks[0].source.data), first.text, second.uuid) == (3_000_000, "", "b")


def test_a_line_past_the_limit_is_skipped_without_being_held(tmp_path):
    path, size = tmp_path / "t.jsonl", 256 * 2**20 + 1
    with path.open("wb") as file:
        file.write(LINES[0])
        file.seek(size - 1, io.SEEK_CUR)
        file.write(b"\n" + LINES[1])
    tracemalloc.start()
    try:
        first, damage, last = pieces = list(scan(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 16 * 2**20
    assert [type(piece) for piece in pieces] == [Line, Damage, Line]
    assert (damage.kind, damage.number, damage.end - first.end) == ("too_long", 2, size)
    assert (last.uuid, last.number) == ("b", 3)
    with pytest.raises(InvalidInputError, match="Line 2 was too long"):
        Transcript(pieces).to_bytes()
