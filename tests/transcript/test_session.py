import json
from pathlib import Path

import pytest

from tests.support.transcripts import SESSION, call, chain, jsonl, prompt, record, reply, result
from watchbill.model.errors import InvalidInputError, NotFoundError
from watchbill.transcript import (
    Session,
    Transcript,
    find_sessions,
    folder_name,
    past_sessions,
    plan_file,
    transcript_path,
    written_files,
)

MAIN = f"{SESSION}.jsonl"
AGENTS = f"{SESSION}/subagents"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder / next(iter(files))


def delegate(name, task="Look", tool="Agent", **outcome):
    return [
        call(f"c{name}", None, f"t{name}", tool, {"prompt": task}),
        result(f"r{name}", None, f"t{name}", toolUseResult=outcome),
    ]


def agent(task="Unrelated", *more, **members):
    return jsonl(
        *(
            each | {"isSidechain": True} | members
            for each in chain(prompt("x", content=task), *more)
        )
    )


def meta(**members):
    return json.dumps(members).encode()


def links(session):
    return {a.id: (a.call and a.call.use.id, a.parent and a.parent.id) for a in session.agents}


def test_agents_of_every_layout_are_found_and_linked_to_their_calls(tmp_path):
    main = chain(
        *delegate("1", "Survey", "Task"),
        *delegate("2", agentId="flat"),
        *delegate("3"),
        *delegate("4", tool="Workflow", runId="wf_1"),
        *delegate("5", agent_id="bo@crew"),
    )
    inline = chain(prompt("old", content="Survey", isSidechain=True), reply("y", isSidechain=True))
    files = {
        MAIN: jsonl(main[0], *inline, *main[1:]),
        "agent-flat.jsonl": agent(),
        "agent-warm.jsonl": agent("Warmup"),
        f"{AGENTS}/agent-new.jsonl": agent("Go", *delegate("6")),
        f"{AGENTS}/agent-new.meta.json": meta(toolUseId="t3", agentType="Explore", novel=1),
        f"{AGENTS}/deeper/agent-nested.meta.json": meta(toolUseId="t6", spawnDepth=2),
        f"{AGENTS}/workflows/wf_1/agent-step.jsonl": agent(),
        f"{AGENTS}/workflows/wf_1/journal.jsonl": jsonl({"type": "started"}),
        f"{AGENTS}/agent-mate.meta.json": meta(name="bo", teamName="crew"),
        f"{AGENTS}/agent-torn.meta.json": b'{"agentTy',
    }
    path = write(tmp_path, files | {"agent-foreign.jsonl": agent(sessionId="another")})
    for session in Session.open(path), Session(MAIN, files):
        assert set(session.files) == set(files)
        assert links(session) == {
            "old": ("t1", None),
            "flat": ("t2", None),
            "new": ("t3", None),
            "nested": ("t6", "new"),
            "step": ("t4", None),
            "mate": ("t5", None),
            "warm": (None, None),
            "torn": (None, None),
        }
        agents = {each.id: each for each in session.agents}
        assert [line.uuid for line in agents["old"].transcript.lines] == ["old", "y"]
        assert not any(unit.start.is_sidechain for unit in session.main.tree.branch())
        assert (agents["new"].meta.agent_type, agents["new"].meta.data["novel"]) == ("Explore", 1)
        assert (agents["torn"].meta, agents["torn"].meta_raw) == (None, b'{"agentTy')
        assert agents["nested"].transcript is None


def test_agents_cannot_start_themselves_or_each_other():
    files = {MAIN: b""}
    for name, starts, started_by in ("a", "1", "t2"), ("b", "2", "t1"), ("c", "3", "t3"):
        files[f"{AGENTS}/agent-{name}.jsonl"] = agent("Go", *delegate(starts))
        files[f"{AGENTS}/agent-{name}.meta.json"] = meta(toolUseId=started_by)
    assert links(Session(MAIN, files)) == {"a": ("t2", "b"), "b": (None, None), "c": (None, None)}


def test_stored_results_come_only_from_the_sessions_own_folder(tmp_path):
    secret = write(tmp_path, {"elsewhere/tool-results/secret.txt": b"private"})
    project = tmp_path / "project"
    path = write(
        project, {MAIN: jsonl(prompt("a")), f"{SESSION}/tool-results/b1.txt": b"all of it"}
    )
    (project / SESSION / "tool-results/secret.txt").symlink_to(secret)
    session = Session.open(path)
    stub = "<persisted-output>\nOutput too large. Full output saved to: {}\n\nPreview: all".format
    assert session.stored_result(stub("/moved since/tool-results/b1.txt")) == "all of it"
    assert session.stored_result(stub(r"C:\x\tool-results\b1.txt")) == "all of it"
    assert session.stored_result(stub(secret)) is None
    assert session.stored_result("see tool-results/b1.txt") is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# Notes\n", "not a Claude Code transcript"),
        (b'{"level":"info","type":"log"}\n', "not a Claude Code transcript"),
        (b'example = {"type": "user"}\n', "not a Claude Code transcript"),
        (json.dumps([prompt("a")], indent=2).encode(), "one JSON record on each line"),
        (bytes(range(256)), "not a Claude Code transcript"),
        (jsonl(prompt("a")).decode().encode("utf-16"), "UTF-16"),
    ],
)
def test_a_file_that_is_no_transcript_is_refused_by_name(tmp_path, content, message):
    with pytest.raises(InvalidInputError, match=f"notes.jsonl is .*{message}"):
        Session.open(write(tmp_path, {"notes.jsonl": content}))


def test_missing_and_empty_files(tmp_path):
    with pytest.raises(NotFoundError, match="There is no file"):
        Session.open(tmp_path / MAIN)
    assert Session.open(write(tmp_path, {MAIN: b""})).main.lines == []


def test_only_main_transcripts_are_found(tmp_path):
    content = jsonl(prompt("a"))
    mains = [f"projects/-a/{MAIN}", "projects/subagents/copied.jsonl"]
    others = [
        "projects/-a/agent-1.jsonl",
        f"projects/-a/{AGENTS}/{MAIN}",
        f"projects/-a/{SESSION}.orphaned-1.jsonl",
        f"projects/-a/{MAIN}.superseded-1",
    ]
    write(tmp_path, dict.fromkeys(mains + others, content) | {"history.jsonl": b'{"display":"x"}'})
    (tmp_path / "projects/loop").symlink_to(tmp_path)
    first, second = (tmp_path / name for name in mains)
    assert find_sessions(tmp_path) == [first, second]
    assert find_sessions(first.parent) == find_sessions(first) == [first]
    assert find_sessions(first.with_suffix("")) == find_sessions(tmp_path / "none") == []


def test_folder_names(tmp_path):
    assert folder_name(Path("/none/my_app.v2/é😀")) == "-none-my-app-v2----"
    (tmp_path / "link").symlink_to("/none/real")
    assert transcript_path(Path("/p"), tmp_path / "link", "s") == Path("/p/-none-real/s.jsonl")
    with pytest.raises(InvalidInputError):
        transcript_path(Path("/p"), tmp_path, "")


def test_past_sessions_go_by_their_recorded_directory(tmp_path):
    ours = [
        *chain(prompt("a", content="First"), reply("b"), reply("c", model="<synthetic>")),
        {"type": "permission-mode", "permissionMode": "plan"},
        {"type": "last-prompt", "lastPrompt": "Latest"},
    ]
    files = {
        MAIN: jsonl(*(each | {"cwd": "/none/b-c"} for each in ours)),
        "newer.jsonl": jsonl(prompt("a", cwd="/none/b-c", timestamp="2026-04-01T00:00:00Z")),
        "neighbour.jsonl": jsonl(prompt("a", cwd="/none/b/c")),
    }
    write(tmp_path / "-none-b-c", files)
    newer, older = past_sessions(tmp_path, Path("/none/b-c"))
    assert (newer.id, newer.model, newer.last_prompt) == ("newer", None, "hello")
    assert (older.title, older.last_prompt) == ("First", "Latest")
    assert (older.permission_mode, older.model) == ("plan", "claude-opus-5")
    assert [each.id for each in past_sessions(tmp_path, Path("/none/b/c"))] == ["neighbour"]
    assert past_sessions(tmp_path / "none", Path("/none/b-c")) == []


def test_the_plan_file_is_the_recorded_one_or_else_named_by_the_slug():
    reminder = {"type": "plan_mode", "planFilePath": "/repo/plans/x.md"}
    lines = [
        prompt("a"),
        prompt("b", slug="swift-sun"),
        record("attachment", "c", attachment=reminder),
    ]
    found = [plan_file(Transcript.read(jsonl(*lines[:n])), Path("/c")) for n in (1, 2, 3)]
    assert found == [None, Path("/c/plans/swift-sun.md"), Path("/repo/plans/x.md")]


def test_written_files_are_those_whose_edits_succeeded():
    def edit(name, tool, path, failed=False):
        use = call(f"c{name}", None, name, tool, {"file_path": path})
        return use, result(f"r{name}", None, name, is_error=failed)

    main = chain(
        *edit("1", "Write", "/a"),
        *edit("2", "Edit", "/a"),
        *edit("3", "Edit", "/refused", failed=True),
        *edit("4", "Read", "/read"),
    )
    files = {MAIN: jsonl(*main), "agent-1.jsonl": agent("Go", *edit("5", "MultiEdit", "/b"))}
    assert written_files(Session(MAIN, files)) == ["/a", "/b"]
