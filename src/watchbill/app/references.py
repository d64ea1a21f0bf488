"""From what a person types to the conversation that they mean."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from watchbill.claude.environment import config_directory
from watchbill.model.errors import InvalidInputError, NotFoundError
from watchbill.transcript import Session, Transcript, find_sessions

_MOST_NAMED = 5


def resolve(reference: str, environment: Mapping[str, str] = os.environ) -> Session:
    """`reference` is a path, a conversation's id, the start of one, or its title."""
    if not reference.strip():
        raise InvalidInputError("Name a transcript's path, a conversation's id or its title.")
    path = Path(os.path.expanduser(reference))
    if os.path.isfile(path) or reference.endswith(".jsonl"):
        return Session.open(path)
    paths = find_sessions(config_directory(environment) / "projects")
    by_id = [found for found in paths if found.stem == reference]
    by_id = by_id or [found for found in paths if found.stem.startswith(reference.lower())]
    if matches := by_id or [found for found in paths if _has_title(found, reference)]:
        return Session.open(_only(matches, reference))
    if os.path.exists(path):
        return Session.open(path)
    raise NotFoundError(
        f"No transcript has the path, id or title {reference!r}. "
        "Find its id with `watchbill search`."
    )


def _has_title(path: Path, title: str) -> bool:
    with suppress(OSError):
        return (Transcript.read(path).title or "").casefold() == title.casefold()
    return False


def _only(matches: list[Path], reference: str) -> Path:
    ids = sorted({match.stem for match in matches})
    if len(ids) > 1:
        named = ", ".join(ids[:_MOST_NAMED]) + (", …" if len(ids) > _MOST_NAMED else "")
        raise InvalidInputError(
            f"{reference!r} fits {len(ids)} conversations: {named}. Give an id."
        )
    # A session that moved to another folder leaves its earlier copy behind.
    return max(matches, key=lambda match: match.stat().st_mtime)
