"""A journal, as text for a person."""

from collections.abc import Iterable

from watchbill.model.turns import Entry, EntryKind, Failure, Outcome, ToolCall

_LABELS = {EntryKind.PROMPT: "user", EntryKind.TEXT: "agent"}
_MARGIN = 10
_LONGEST = 2000


def transcript(journal: Iterable[Entry]) -> str:
    return "\n".join(map(_paragraph, journal)).lstrip("\n")


def _paragraph(entry: Entry) -> str:
    label, text = _LABELS.get(entry.kind, entry.kind.value), entry.text.rstrip()
    match entry.kind, entry.detail:
        case EntryKind.RESULT, ToolCall(outcome=Outcome.BLOCKED | Outcome.DENIED as outcome):
            label = outcome.value
        case EntryKind.RESULT, ToolCall(outcome=Outcome.ERROR):
            label = "failed"
        case _, Failure(kind=kind):
            text = f"{kind}: {text}"
    if len(text) > _LONGEST:
        text = f"{text[:_LONGEST]}… ({len(text) - _LONGEST:,} more characters)"
    indent = " " * _MARGIN if entry.subagent else ""
    gap = "\n" if entry.kind is EntryKind.PROMPT else ""
    return f"{gap}{indent}{label:<{_MARGIN}}" + text.replace("\n", f"\n{indent}{' ' * _MARGIN}")
