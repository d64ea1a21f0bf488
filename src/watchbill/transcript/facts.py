"""Small questions that transcripts answer."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from watchbill.transcript.file import Transcript
from watchbill.transcript.finding import find_sessions, folder_name
from watchbill.transcript.lines import Line
from watchbill.transcript.scanning import scan
from watchbill.transcript.session import Session
from watchbill.transcript.speech import is_interrupt, own_words

EDITING_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")

_TAIL_BYTES = 64 * 1024


class PastSession(Struct, frozen=True):
    id: str
    path: Path
    title: str | None
    last_prompt: str | None
    last_active_at: datetime
    permission_mode: str | None
    model: str | None


def past_sessions(projects: Path, directory: Path) -> list[PastSession]:
    """The sessions that were run in `directory`, newest first."""
    real = os.path.realpath(directory)
    found = []
    for path in find_sessions(projects / folder_name(directory)):
        with suppress(OSError):
            transcript = Transcript.read(path)
            # Other directories can share the folder.
            if any(line.cwd == real for line in transcript.lines):
                found.append(_describe(path, transcript))
    return sorted(found, key=lambda session: session.last_active_at, reverse=True)


def _describe(path: Path, transcript: Transcript) -> PastSession:
    lines = [line for line in reversed(transcript.lines) if not line.is_sidechain]
    replies = (line for line in lines if line.type == "assistant" and not line.is_synthetic)
    time = next(filter(None, (line.time for line in lines)), None)
    return PastSession(
        id=path.stem,
        path=path,
        title=transcript.title,
        last_prompt=next(filter(None, (x.last_prompt or own_words(x) for x in lines)), None),
        last_active_at=time or datetime.fromtimestamp(path.stat().st_mtime, UTC),
        permission_mode=next(filter(None, (line.permission_mode for line in lines)), None),
        model=next((line.message.model for line in replies if line.message), None),
    )


def plan_file(transcript: Transcript, config_directory: Path) -> Path | None:
    """Where the session's plan is, or would be written. The file need not exist."""
    for line in reversed(transcript.lines):
        if line.attachment and line.attachment.plan_file_path and not line.is_sidechain:
            return Path(line.attachment.plan_file_path)
    for line in reversed(transcript.lines):
        if line.slug and "/" not in line.slug:
            return config_directory / "plans" / f"{line.slug}.md"
    return None


def written_files(session: Session) -> list[str]:
    """The files that the session and its subagents changed with an editing tool, each once."""
    trees = [session.main.tree, *(agent.tree for agent in session.agents if agent.tree)]
    responses = (unit.response for tree in trees for unit in tree.units if unit.response)
    inputs = (
        call.use.input or {}
        for response in responses
        for call in response.calls
        if call.use.name in EDITING_TOOLS and call.result_block and not call.result_block.is_error
    )
    paths = (given.get("file_path") or given.get("notebook_path") for given in inputs)
    return list(dict.fromkeys(path for path in paths if isinstance(path, str)))


def last_interrupt(path: Path) -> Line | None:
    """The line that marks an interrupt, if it is the last message. Only the tail is read."""
    try:
        pieces = list(scan(path, max(0, path.stat().st_size - _TAIL_BYTES)))
    except OSError:
        return None
    for line in reversed(pieces):
        if isinstance(line, Line) and line.type in ("user", "assistant") and not line.is_sidechain:
            return line if is_interrupt(line) else None
    return None
