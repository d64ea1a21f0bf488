"""Interrupts as a transcript shows them, for versions of Claude Code that have no such hook."""

import os
from datetime import datetime
from pathlib import Path

from watchbill.claude.payload import Payload, decode, section, sections, text
from watchbill.model.signals import Interrupted, Signal

_TAIL_BYTES = 64 * 1024
_MARKER = "[Request interrupted by user"


def find_interrupt(transcript: Path) -> tuple[Signal, float] | None:
    """Return the interrupt and its time, if one is the conversation's last message."""
    message = _last_message(transcript)
    # A typed prompt is a plain string, so it cannot pass for the marker.
    blocks = sections(section(message, "message"), "content")
    marked = any((text(block, "text") or "").startswith(_MARKER) for block in blocks)
    if not marked or message["type"] != "user":
        return None
    try:
        at = datetime.fromisoformat(text(message, "timestamp") or "").timestamp()
    except ValueError:
        return None
    return Interrupted(from_transcript=True), at


def _last_message(transcript: Path) -> Payload:
    try:
        with transcript.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = file.read(_TAIL_BYTES).splitlines()
    except OSError:
        return {}
    for raw in reversed(lines):
        try:
            record = decode(raw)
        except ValueError:
            continue
        if record.get("type") in ("user", "assistant") and not record.get("isSidechain"):
            return record
    return {}
