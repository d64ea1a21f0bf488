"""Six transforms that leave a stranger's text with no tag, link, live URL or unseen character.

Their order matters. Escaping HTML before defanging hides an autolink's brackets from the
defanger, and writing markers before escaping HTML turns our own markers into entities.
Every pattern here is possessive, or stops at the character that starts its next match, so time
is linear in the text.
"""

import re
from collections import Counter
from typing import NamedTuple

from watchbill.triage import characters

TRUNCATION_MARKER = "\n[truncated]"

_LINK_PASSES = 8
_TARGET = r"\((?:[^()]++|\([^()]*+\))*+\)"
_LINKS = [
    re.compile(rf"!\[([^\[\]]*+)\]{_TARGET}"),
    re.compile(rf"\[([^\[\]]*+)\]{_TARGET}"),
    re.compile(r"!?\[([^\[\]]*+)\]\[[^\[\]]*+\]"),
]
_DEFINITION = re.compile(
    r"""^ {0,3}\[[^\[\]\n]++\]:[ \t]*+\S++(?:[ \t]++["'(].*+)?[ \t]*+$""", re.MULTILINE
)
# What could still begin a definition: in a list item, say, or over several lines.
_DEFINITION_LABEL = re.compile(
    r"^([ \t*+\-.)0-9]*+\[(?:[^\[\]\\]++|\\.)*+\]):", re.MULTILINE | re.DOTALL
)
_URL_STARTS = re.compile(
    r"""
      (?P<name> <[a-z][a-z0-9+.-]{1,31}+ (?=:[^\s<>]*+>)
              | https? | ftp | javascript | vbscript
              | (?<![a-z0-9]) (?:file|data|mailto|xmpp) (?=:\S) ) :
    | :(?=//)
    | (?<![a-z0-9]) (?P<host>www) \.
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# GitHub links an address whose domain has a dot and a letter after it, so not `react@18.2.0`.
_EMAIL_HOST = re.compile(r"(?<=[\w.+-])(@[\w-]*+)\.(?=[0-9._-]*+[A-Za-z])", re.ASCII)
_SURROGATES = re.compile("[\ud800-\udfff]")
_CUT_ESCAPE = re.compile(r"(?:<[^<>]{0,8}|&[a-z]{0,3})\Z")


class Limits(NamedTuple):
    """In bytes. Escaping can make text eight times longer, so both ends have one."""

    input: int
    output: int


BODY_LIMITS = Limits(8192, 32768)
TITLE_LIMITS = Limits(200, 1600)


class Sanitised(NamedTuple):
    text: str
    counts: Counter[str]
    """What was removed or rewritten, by the name of its flag."""
    truncated: bool


class DeceptiveTextError(ValueError):
    """The text reads one way to a person and another way to a model."""


def deceptions(text: str) -> list[str]:
    """The flags of those characters that hold an issue outright."""
    kinds = {
        "bidi_override": characters.BIDI_OVERRIDES,
        "tag_characters": characters.TAG_CHARACTERS,
    }
    return [flag for flag, pattern in kinds.items() if pattern.search(text)]


def sanitise(
    text: str, limits: Limits = BODY_LIMITS, *, any_script: bool = False, title: bool = False
) -> Sanitised:
    """With `any_script`, only characters that cannot be seen become markers."""
    if found := deceptions(text):
        raise DeceptiveTextError(found[0])
    counts: Counter[str] = Counter()
    text, long_input = truncate(normalise(text), limits.input)
    # A title is not Markdown, and `[Bug]: crash` is what GitHub's issue forms produce.
    text = strip_links(text, counts, definitions=not title)
    text = defang_urls(text, counts)
    if not title:
        text = _DEFINITION_LABEL.sub(r"\1 :", text)
    text = escape_html(text, counts)
    text = escape_characters(text, counts, any_script=any_script)
    text, long_output = truncate(text, limits.output)
    if long_output:
        text = _CUT_ESCAPE.sub("", text)
    truncated = long_input or long_output
    return Sanitised(text + TRUNCATION_MARKER * truncated, +counts, truncated)


def sanitise_title(title: str, *, any_script: bool = False) -> Sanitised:
    one_line = re.sub(r"\r\n|[\r\n\t]", " ", title)
    clean = sanitise(one_line, TITLE_LIMITS, any_script=any_script, title=True)
    return clean._replace(text=clean.text.replace("\n", " ").strip())


def normalise(text: str) -> str:
    """Browsers send CRLF, and JSON can carry half of a surrogate pair."""
    return _SURROGATES.sub("\ufffd", text.replace("\r\n", "\n"))


def truncate(text: str, limit: int) -> tuple[str, bool]:
    encoded = text.encode()
    return encoded[:limit].decode(errors="ignore"), len(encoded) > limit


def strip_links(text: str, counts: Counter[str], *, definitions: bool = True) -> str:
    for _ in range(_LINK_PASSES):
        before = counts["links_stripped"]
        for pattern in _LINKS:
            text, stripped = pattern.subn(r"\1", text)
            counts["links_stripped"] += stripped
        if counts["links_stripped"] == before:
            break
    # What is nested too deeply to strip is broken apart.
    counts["links_stripped"] += text.count("](")
    text = text.replace("](", "] (")
    if not definitions:
        return text
    text, stripped = _DEFINITION.subn("", text)
    counts["links_stripped"] += stripped
    return text


def defang_urls(text: str, counts: Counter[str]) -> str:
    text, defanged = _URL_STARTS.subn(
        lambda found: f"{found['host']}[.]" if found["host"] else f"{found['name'] or ''}[:]", text
    )
    counts["urls_defanged"] += defanged
    # Not counted: an address fetches nothing, and a signature should demote no report.
    text = _EMAIL_HOST.sub(r"\1[.]", text)
    # The brackets just written must not complete a link, as in `http[:](x)`.
    return text.replace("](", "] (")


def escape_html(text: str, counts: Counter[str]) -> str:
    # The ampersand goes first, so that an entity the author typed stays apart from ours.
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        counts["html_escaped"] += text.count(character)
        text = text.replace(character, entity)
    return text


def escape_characters(text: str, counts: Counter[str], *, any_script: bool = False) -> str:
    def escape(found: re.Match[str]) -> str:
        invisible = characters.is_invisible(text, found.start())
        if any_script and not invisible:
            return found[0]
        counts["non_ascii"] += 1
        if found[0] in characters.ZERO_WIDTH:
            counts["zero_width"] += 1
        elif invisible:
            counts["invisible"] += 1
        return characters.marker(found[0])

    return characters.NOT_PLAIN.sub(escape, text)
