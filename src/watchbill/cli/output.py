"""How commands print: results to stdout, all else to stderr, and users' text only as text."""

import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# Controls that a terminal would obey, and the marks that reorder the text around them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_GAP = "  "
_NARROWEST_COLUMN = 12


class Styled(NamedTuple):
    text: str
    colour: str | None = None
    bold: bool = False


def harmless(text: str) -> str:
    """`text` with nothing in it that a terminal would act on, except tabs and line ends."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str) -> None:
    print(harmless(text), flush=True)


def note(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def print_json(value: Any) -> None:
    text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    escaped = _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    sys.stdout.flush()
    sys.stdout.buffer.write(escaped.encode() + b"\n")


def report(value: Any, text: str, as_json: bool) -> None:
    """Print a command's result, for a script or for a person."""
    if as_json:
        print_json(value)
    else:
        say(text)


def print_table(
    headings: Sequence[str], rows: Sequence[Sequence[str | Styled]], *, right: Sequence[str] = ()
) -> None:
    """One line a row, with the columns named in `right` aligned right.

    On a terminal the widest columns are cut to fit. In a pipe nothing is cut or coloured.
    """
    on_terminal = sys.stdout.isatty()
    coloured = on_terminal and not os.environ.get("NO_COLOR")
    table = [[Styled(heading, bold=True) for heading in headings]]
    table += [[_one_line(cell) for cell in row] for row in rows]
    widths = [max(_width(cell.text) for cell in column) for column in zip(*table, strict=True)]
    if on_terminal:
        _shrink(widths, shutil.get_terminal_size().columns - len(_GAP) * (len(widths) - 1))
    for row in table:
        cells = []
        for cell, width, heading in zip(row, widths, headings, strict=True):
            text = _cut(cell.text, width)
            padding = " " * (width - _width(text))
            if coloured and (cell.colour or cell.bold):
                text = typer.style(text, fg=cell.colour, bold=cell.bold or None)
            cells.append(padding + text if heading in right else text + padding)
        print(_GAP.join(cells).rstrip())


def _one_line(cell: str | Styled) -> Styled:
    styled = Styled(cell) if isinstance(cell, str) else cell
    return styled._replace(text=" ".join(harmless(styled.text).split()))


def _shrink(widths: list[int], room: int) -> None:
    while sum(widths) > room and max(widths) > _NARROWEST_COLUMN:
        widths[widths.index(max(widths))] -= 1


def _cut(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    kept = text[: width - 1]
    while _width(kept) >= width:
        kept = kept[:-1]
    return kept + "…"


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
