"""A search filter as SQL."""

import sqlite3
from typing import Any

from watchbill.history.dates import time_range, time_zone
from watchbill.history.projects import in_project
from watchbill.model.errors import InvalidInputError
from watchbill.model.history import SearchFilter, TextKind

ROLES = {kind.value: [kind] for kind in TextKind} | {
    "user": [TextKind.PROMPT],
    "assistant": [TextKind.REPLY, TextKind.THINKING],
    "tool": [TextKind.TOOL_INPUT, TextKind.TOOL_OUTPUT],
}

_LABELLED = (
    "conversation IN (SELECT conversation FROM labels JOIN files ON id = file"
    " WHERE kind = '{kind}' AND {test})"
)
_HAS_PART = "instr(lower({}), lower(?))"


class Conditions:
    """Tests to follow a WHERE, and their parameters."""

    def __init__(self) -> None:
        self.sql = "1"
        self.values: list[Any] = []

    def add(self, test: str, *values: Any) -> None:
        """A test whose values were not given is left out."""
        if all(value not in (None, "") for value in values):
            self.sql += f" AND {test}"
            self.values += map(storable, values)


def storable(value: Any) -> Any:
    """A command line can hold bytes that are not Unicode."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def on_passages(connection: sqlite3.Connection, where: SearchFilter) -> Conditions:
    conditions = _common(connection, where, "at")
    conditions.add("branch = ?", where.branch)
    conditions.add("tool = ? COLLATE NOCASE", where.tool)
    # What comes before a transcript's first reply goes by the model that it last used.
    conditions.add(_HAS_PART.format("coalesce(model, outline ->> 'model')"), where.model)
    if where.role:
        kinds = ROLES.get(where.role.lower().replace("-", "_"))
        if kinds is None:
            raise InvalidInputError(
                f"There is no role {where.role!r}. Choose from {', '.join(ROLES)}."
            )
        conditions.add(f"kind IN ({', '.join('?' * len(kinds))})", *(kind.value for kind in kinds))
    return conditions


def on_conversations(connection: sqlite3.Connection, where: SearchFilter) -> Conditions:
    conditions = _common(connection, where, "updated")
    conditions.add(_LABELLED.format(kind="branch", test="value = ?"), where.branch)
    conditions.add(_LABELLED.format(kind="tool", test="value = ? COLLATE NOCASE"), where.tool)
    conditions.add(_LABELLED.format(kind="model", test=_HAS_PART.format("value")), where.model)
    return conditions


def _common(connection: sqlite3.Connection, where: SearchFilter, time: str) -> Conditions:
    connection.create_function("in_project", 2, in_project, deterministic=True)
    conditions = Conditions()
    conditions.add(
        "conversation IN (SELECT conversation FROM conversations WHERE in_project(directory, ?))",
        where.project,
    )
    conditions.add("instr(conversation, ?) = 1", where.conversation_id)
    touched = (where.file or "").removeprefix("./")
    conditions.add(_LABELLED.format(kind="file", test=_HAS_PART.format("value")), touched)
    if where.since or where.until:
        start, end = time_range(where.since, where.until, time_zone(where.timezone))
        conditions.add(f"{time} >= ? AND {time} < ?", start, end)
    return conditions
