"""The allowlist of a snapshot's fields. It buys a strict parser, and never trust."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

Kind = Literal["token", "tokens", "enum", "version", "timestamp", "integer", "number", "boolean"]

_PATH = re.compile(r"[\w-]{1,64}(\.[\w-]{1,64}){0,11}", re.ASCII)
_TOKEN = re.compile(r"[A-Za-z0-9_.:@+/\[\]-]+")
_VERSION = re.compile(r"v?[0-9]+(\.[0-9]+)*([-+.]?[A-Za-z0-9][A-Za-z0-9.+-]*)?|[0-9a-f]{7,40}")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)", re.ASCII)
_LONGEST_VERSION = 32
_MOST_TOKENS = 32


class Row(Struct, frozen=True, forbid_unknown_fields=True):
    path: str
    kind: Kind
    length: Annotated[int, Meta(ge=1, le=128)] = 32
    """The longest token."""
    choices: tuple[str, ...] = ()
    minimum: float = 0
    maximum: float = 1e15
    retired: bool = False
    """No longer written, but still read in older issues."""

    def __post_init__(self) -> None:
        if not _PATH.fullmatch(self.path):
            raise ValueError('path must be up to 12 names joined by dots, like "app.version"')
        if (self.kind == "enum") != bool(self.choices):
            raise ValueError("an enum needs choices, and no other kind takes them")
        if not all(map(_TOKEN.fullmatch, self.choices)):
            raise ValueError("choices must be tokens, with no space")

    def accepts(self, value: object) -> bool:
        """A value of the wrong type is never coerced."""
        match self.kind, value:
            case kind, bool():
                return kind == "boolean"
            case ("integer", int(number)) | ("number", int(number) | float(number)):
                return self.minimum <= number <= self.maximum
            case "token", str():
                return self._is_token(value)
            case "tokens", list(items):
                return len(items) <= _MOST_TOKENS and all(map(self._is_token, items))
            case "enum", str():
                return value in self.choices
            case "version", str(text):
                return len(text) <= _LONGEST_VERSION and bool(_VERSION.fullmatch(text))
            case "timestamp", str(text):
                return is_timestamp(text)
        return False

    def _is_token(self, value: object) -> bool:
        return (
            isinstance(value, str)
            and len(value) <= self.length
            and bool(_TOKEN.fullmatch(value))
            and "://" not in value
        )


def is_timestamp(text: str) -> bool:
    with suppress(ValueError):
        return bool(_TIMESTAMP.fullmatch(text) and datetime.fromisoformat(text))
    return False


# Every field that `watchbill report` has ever written. Retire a row; never delete it.
REPORT_ROWS = (
    Row("captured_at", "timestamp"),
    Row("scope", "enum", choices=("session", "dashboard")),
    Row("watchbill.version", "version"),
    Row("watchbill.daemon_running", "boolean"),
    Row("claude_code.installed", "version"),
    Row("claude_code.verified", "boolean"),
    Row("host.os", "token"),
    Row("host.arch", "token"),
    Row("host.python", "version"),
    Row("host.tmux", "version"),
    Row("host.sqlite", "version"),
    Row("dashboard.sessions_total", "integer"),
    Row("dashboard.sessions_running", "integer"),
    Row("session.state", "token"),
    Row("session.reason", "token"),
    Row("session.since", "timestamp"),
    Row("session.created", "timestamp"),
    Row("session.running", "boolean"),
    Row("session.has_conversation", "boolean"),
    Row("session.model", "token", length=64),
    Row("session.mode", "token"),
    Row("session.effort", "token"),
    Row("session.context.used_percent", "number", maximum=100),
    Row("session.context.tokens", "integer"),
    Row("session.context.window", "integer"),
    Row("session.compactions", "integer"),
    Row("session.subagents", "integer"),
    Row("session.background_shells", "integer"),
    Row("session.warnings", "integer"),
    Row("session.events.last_sequence", "integer"),
    Row("session.events.recent", "tokens", length=48),
)
