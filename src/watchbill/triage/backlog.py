"""Reading a Markdown backlog, and adding to it without changing a byte of what is there."""

import re
from collections import Counter
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from watchbill.model.errors import ConflictError

DEFAULT_SECTION = "Reported issues"

_BLOCKS = MarkdownIt("commonmark").disable("inline")
_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")
_LINE_END = re.compile(r"\r\n|\r|\n")
_FRONT_MATTER = re.compile(r"---\r?\n(?:[\w -][^\n]*\n)*?---\r?\n")
_CHECKBOX = re.compile(r"\[([ xX])\]")
_FINISHED = re.compile(r"\W*(done|completed?|finished|archived?)\W*", re.IGNORECASE)


class _Heading(NamedTuple):
    line: int
    level: int
    name: str


def offered_sections(text: str) -> tuple[str, ...]:
    """The `##` headings that can take an entry, and one that can be added."""
    names = Counter(heading.name for heading in _headings(text) if heading.level == 2)
    usable = [
        name
        for name, count in names.items()
        if count == 1 and name and name.isprintable() and not _FINISHED.fullmatch(name)
    ]
    return tuple(dict.fromkeys([*usable, DEFAULT_SECTION]))


def splice(text: str, section: str, entries: str) -> str:
    """Insert at the section's end, which keeps a ranking made by hand. A missing one is added."""
    lines, headings = _LINE.findall(text), _headings(text)
    starts = [each.line for each in headings if (each.level, each.name) == (2, section)]
    if len(starts) > 1:
        raise ConflictError(f'The backlog has {len(starts)} sections named "{section}". Keep one.')
    later = (each.line for each in headings if starts and each.line > starts[0])
    end = next(later, len(lines))
    while end and not lines[end - 1].strip():
        end -= 1
    before, after = "".join(lines[:end]), "".join(lines[end:])

    block = entries if starts else f"## {section}\n\n{entries}"
    gap = "" if not before else "\n" if before.endswith(("\n", "\r")) else "\n\n"
    # Without a blank line, a heading that is underlined would become part of the entry.
    tail = "\n\n" if after and lines[end].strip() else "\n"
    *_, newline = ["\n", *_LINE_END.findall(before or after)]
    result = before + f"{gap}{block}{tail}".replace("\n", newline) + after

    first_line = end + bool(before) + (0 if starts else 2)
    if not any(t.type == "list_item_open" and _span(t).start == first_line for t in _parse(result)):
        raise ConflictError("The backlog ends inside a code fence or a comment. Close it.")
    if len(_headings(result)) != len(headings) + (not starts):
        raise ConflictError(f'The backlog\'s heading after "{section}" is indented. Unindent it.')
    return result


def linked_issues(text: str, repository_url: str) -> list[int]:
    """A bare `#4` may be a colour or a passing mention, and another repository has its own 4."""
    address = re.escape(repository_url.partition("://")[2])
    link = re.compile(rf"https?://(?:www\.)?{address}/issues/([0-9]{{1,10}})(?![0-9])", re.I)
    return [int(number) for number in link.findall(text)]


def entry_states(text: str, repository_url: str) -> dict[int, bool]:
    """Whether each issue's entry is ticked. An entry that only mentions it owns it last."""
    owned: dict[int, bool] = {}
    mentioned: dict[int, bool] = {}
    lines, tokens = _LINE.findall(text), _parse(text)
    # Innermost first, so that a subtask's link is its own and not its parent's.
    items = [place for place, token in enumerate(tokens) if token.type == "list_item_open"]
    for place in sorted(items, key=lambda place: -tokens[place].level):
        if box := _CHECKBOX.match(tokens[min(place + 2, len(tokens) - 1)].content):
            span = _span(tokens[place])
            numbers = linked_issues("".join(lines[span.start : span.stop]), repository_url)
            for position, number in enumerate(numbers):
                (mentioned if position else owned).setdefault(number, box[1] != " ")
    return mentioned | owned


def _parse(text: str) -> list[Token]:
    text = text.removeprefix("\ufeff")
    if found := _FRONT_MATTER.match(text):
        text = "\n" * found[0].count("\n") + text[found.end() :]
    return _BLOCKS.parse(text)


def _headings(text: str) -> list[_Heading]:
    tokens = _parse(text)
    return [
        _Heading(_span(token).start, int(token.tag[1]), tokens[place + 1].content)
        for place, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.tag in ("h1", "h2")
    ]


def _span(token: Token) -> range:
    return range(*token.map or (0, 0))
