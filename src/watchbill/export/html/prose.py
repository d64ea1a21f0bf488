"""Markdown as HTML, built from a fixed set of elements. HTML in the source is shown as text."""

import html
from typing import Any

from watchbill.export.display import is_web_address
from watchbill.export.html.code import code_block, escape
from watchbill.export.prose import events

_ELEMENTS = {
    "Paragraph": "p",
    "HtmlBlock": "p",
    "BlockQuote": "blockquote",
    "Item": "li",
    "Emphasis": "em",
    "Strong": "strong",
    "Strikethrough": "s",
    "Table": "table",
    "TableHead": "thead",
    "TableRow": "tr",
    "TableCell": "td",
}
# The page's own title is the only first-level heading.
_HEADINGS = {"H1": "h2", "H2": "h3", "H3": "h4"}
_EMPTY = {"SoftBreak": "<br>", "HardBreak": "<br>", "Rule": "<hr>"}


def prose(text: str) -> str:
    pieces: list[str] = []
    closings: list[str] = []
    stream = iter(events(text))
    for event in stream:
        kind, value = _split(event)
        match kind, value:
            case "Text" | "InlineHtml", _:
                pieces.append(escape(value))
            case "Start", {"CodeBlock": style}:
                source = ""
                while "Text" in (inner := next(stream)):
                    source += inner["Text"]
                pieces.append(code_block(source, (_split(style)[1] or "").partition(" ")[0]))
            case "Start", _:
                opening, closing = _tags(*_split(value))
                pieces.append(opening)
                closings.append(closing)
            case "End", _:
                pieces.append(closings.pop())
            case "Code", _:
                pieces.append(f"<code>{escape(value)}</code>")
            case "Html", _:
                pieces.append(escape(value).replace("\n", "<br>"))
            case "TaskListMarker", _:
                pieces.append(f'<span class="tick">{"☑" if value else "☐"}</span> ')
            case _:
                pieces.append(_EMPTY.get(kind, ""))
    return f'<div class="prose">{"".join(pieces)}</div>'


def _split(event: Any) -> tuple[str, Any]:
    """The parser gives a bare name, or a name with details."""
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _tags(kind: str, details: Any) -> tuple[str, str]:
    match kind:
        case "Link" | "Image":
            url, prefix = details["dest_url"], "Image: " if kind == "Image" else ""
            if not is_web_address(url):
                return f'<span class="target" title="{html.escape(url[:200])}">{prefix}', "</span>"
            return f'<a href="{html.escape(url)}" rel="noreferrer nofollow">{prefix}', "</a>"
        case "List":
            return ("<ul>", "</ul>") if details is None else (f'<ol start="{details:d}">', "</ol>")
        case "Heading":
            element = _HEADINGS.get(details["level"], "h5")
        case _:
            element = _ELEMENTS.get(kind, "span")
    return f"<{element}>", f"</{element}>"
