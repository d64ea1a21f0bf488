"""Transcript records, as small as the reader allows."""

import json

from watchbill.transcript import find_sessions

SESSION = "11111111-2222-4333-8444-555555555555"


def record(type, uuid, parent=None, **members):
    envelope = {"parentUuid": parent, "type": type, "uuid": uuid, "sessionId": SESSION}
    return envelope | {"cwd": "/srv/shop", "timestamp": "2026-03-01T12:00:00.000Z"} | members


def prompt(uuid, parent=None, content="hello", **members):
    return record("user", uuid, parent, message={"role": "user", "content": content}, **members)


def reply(uuid, parent=None, content="hi", id=None, output=5, model="claude-opus-5", **members):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    message = {"id": id or f"msg_{uuid}", "role": "assistant", "model": model, "content": blocks}
    message["usage"] = {"input_tokens": 10, "output_tokens": output}
    return record("assistant", uuid, parent, message=message, **members)


def call(uuid, parent, call_id, name="Bash", input=None, **members):
    use = {"type": "tool_use", "id": call_id, "name": name, "input": input or {"command": "ls"}}
    return reply(uuid, parent, [use], **members)


def result(uuid, parent, call_id, content="ok", is_error=False, **members):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    return prompt(uuid, parent, [block | {"is_error": is_error}], **members)


def chain(*records):
    """The same records, each the child of the one before."""
    parents = [None, *(each["uuid"] for each in records)]
    return [each | {"parentUuid": parent} for each, parent in zip(records, parents, strict=False)]


def jsonl(*records):
    lines = (json.dumps(each, ensure_ascii=False, separators=(",", ":")) for each in records)
    return "".join(f"{line}\n" for line in lines).encode()


def shared_transcripts(shared):
    """Every main transcript in the corpus and the recordings."""
    roots = [shared / "corpus", *sorted(shared.glob("recordings/**/projects"))]
    return [path for root in roots for path in find_sessions(root)]
