from datetime import UTC, datetime

import pytest

from tests.support.transcripts import call, jsonl, prompt, record, reply, result
from watchbill.transcript import Transcript, own_words


def read(one):
    (line,) = Transcript.read(jsonl(one)).lines
    return line


def test_unknown_members_types_and_blocks_are_kept():
    written = reply("a", content=[{"type": "hologram", "depth": 3}], novelty={"x": [1]}, raw="no")
    line = read(written)
    assert (line.data, line.problem, line.blocks[0].type) == (written, None, "hologram")


def test_members_of_the_wrong_shape_are_named_and_the_rest_are_read():
    blocks = [None, {"type": "text", "text": 7}, {"type": "text", "text": "kept"}]
    written = reply("b", "a", blocks, cwd=[], isSidechain=None)
    written["message"]["usage"]["input_tokens"] = None
    line = read(written)
    assert line.problem == "cwd, message.content[0], message.content[1].text"
    assert (line.uuid, line.parent_uuid, line.cwd, line.text) == ("b", "a", None, "kept")
    assert (len(line.blocks), line.message.usage.output_tokens, line.data) == (3, 5, written)


@pytest.mark.parametrize("count", [1200.0, "1200"])
def test_a_count_that_another_tool_respelled_is_still_a_count(count):
    assert read(reply("a", output=count)).message.usage.output_tokens == 1200


@pytest.mark.parametrize(
    ("timestamp", "time"),
    [
        ("2026-03-01T12:00:00.000Z", datetime(2026, 3, 1, 12, tzinfo=UTC)),
        ("2026-03-01T14:00:00+02:00", datetime(2026, 3, 1, 12, tzinfo=UTC)),
        ("2026-03-01 12:00:00", datetime(2026, 3, 1, 12, tzinfo=UTC)),
        ("0001-01-01T00:00:00+09:00", None),
        ("soon", None),
        (5, None),
    ],
)
def test_times(timestamp, time):
    assert read(prompt("a", timestamp=timestamp)).time == time


def test_a_request_blob_is_no_message():
    blob = {"type": "api-request-blob", "message": call("a", None, "t")["message"]}
    assert read(blob).tool_uses == []


def test_compaction_metadata():
    segment = {"preservedSegment": {"headUuid": "h"}, "preTokens": 9}
    listed = segment | {"preservedMessages": {"uuids": ["first", "second"]}}
    found = [read(record("system", "s", compactMetadata=m)) for m in ({}, segment, listed)]
    assert [line.compact_metadata.first_preserved for line in found] == [None, "h", "first"]


def test_prompt_snapshots_request_shapes_and_renderings():
    tool = {"name": "Bash", "input_schema": {"type": "object"}}
    snapshot = {"type": "prompt_snapshot", "systemPrompt": ["Be kind."]}
    bare = read(record("attachment", "a", attachment=snapshot, rendered=[{"content": "Hi"}]))
    assert (bare.prompt_snapshot.system_prompt, bare.prompt_snapshot.tools) == (["Be kind."], None)
    assert bare.rendered[0].content == "Hi"
    full = read(record("attachment", "a", attachment=snapshot | {"tools": [{"schema": tool}]}))
    assert full.prompt_snapshot.tools[0].schema.input_schema == {"type": "object"}
    shape = read({"type": "api-request-shape", "shape": {"system": "Be kind.", "tools": [tool]}})
    assert (shape.request_shape.tools[0].name, shape.prompt_snapshot) == ("Bash", None)


def texts(*parts):
    return [{"type": "text", "text": part} for part in parts]


def queued(**members):
    return record("attachment", "a", attachment={"type": "queued_command", **members})


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (prompt("a", content="<div> is unclosed"), "<div> is unclosed"),
        (prompt("a", content="Caveat: I am new"), "Caveat: I am new"),
        (prompt("a", content=texts("<ide_selection>x</ide_selection>", "Why?")), "Why?"),
        (prompt("a", content="<ide_opened_file>a\nb</ide_opened_file> Why?"), "Why?"),
        (prompt("a", content='<pasted_content id="1">\nlog\n</pasted_content id="1">\n'), "log"),
        (prompt("a", content=[{"type": "image", "source": {"data": "AA"}}]), ""),
        (queued(prompt="and this", commandMode="prompt"), "and this"),
        (queued(prompt=texts("and this"), origin={"kind": "human"}), "and this"),
        (queued(prompt="done", commandMode="task-notification"), None),
        (prompt("a", content="<ide_selection>x</ide_selection>"), None),
        (prompt("a", content="<command-name>/exit</command-name>"), None),
        (prompt("a", content="<local-command-stdout>Bye</local-command-stdout>"), None),
        (prompt("a", content="<bash-input>ls</bash-input>"), None),
        (prompt("a", content='<teammate-message teammate_id="bo">hi</teammate-message>'), None),
        (prompt("a", content=texts("[Request interrupted by user]")), None),
        (prompt("a", origin={"kind": "task-notification"}), None),
        (prompt("a", isMeta=True), None),
        (prompt("a", isCompactSummary=True), None),
        (prompt("a", isSidechain=True), None),
        (result("a", None, "t"), None),
        (reply("a"), None),
    ],
)
def test_the_persons_own_words(written, words):
    assert own_words(read(written)) == words


def test_titles_in_order_of_preference():
    lines = [
        {"type": "summary", "summary": "Of another file", "leafUuid": "elsewhere"},
        prompt("m", isMeta=True),
        prompt("a", "m", "Fix\nthe cart"),
        {"type": "summary", "summary": "Summed up", "leafUuid": "a"},
        {"type": "ai-title", "aiTitle": "Suggested"},
        {"type": "custom-title", "customTitle": "Chosen"},
        {"type": "ai-title", "aiTitle": "Suggested later"},
    ]
    titles = [Transcript.read(jsonl(*lines[:count])).title for count in range(2, 8)]
    assert titles == [None, "Fix the cart", "Summed up", "Suggested", "Chosen", "Chosen"]


def test_only_a_subagents_own_file_is_titled_by_its_brief():
    command = prompt("a", content="<command-name>/init</command-name>")
    brief = prompt("b", content="Survey the code", isSidechain=True)
    later = prompt("c", "a", "Now fix it")
    assert Transcript.read(jsonl(command, brief, later)).title == "Now fix it"
    assert Transcript.read(jsonl(brief)).title == "Survey the code"
