"""Words: how text is split for the index, how a query is read, and where it matched."""

import functools
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from watchbill.model.errors import InvalidInputError

LONGEST_QUERY = 1000
TOKENIZER = "unicode61 remove_diacritics 2"

# Scripts written without spaces. Each of their characters is indexed as a word, so that any run
# of them is a phrase.
_UNSPACED = (
    "\u0e00-\u0eff\u3005-\u3007\u3041-\u30fa\u30fc-\u31ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U0003ffff"
)
_EMOJI = "\U0001f000-\U0001faff"
# In UTF-8, those and the combining accents all start with one of a few bytes.
_PLAIN_BYTES = bytes(set(range(256)) - {0xCC, 0xCD, 0xE0, 0xEF, 0xF0, *range(0xE3, 0xEE)})
# Names are sought in a text's shape, where each byte is "A", "a" or a space: a scan for a literal
# is much faster than one for a class of letters.
_SHAPES = bytes(
    ord("A" if byte.isupper() else "a" if byte.islower() else " ")
    for byte in (bytes([number]) for number in range(256))
)
_NAME_END = re.compile(rb"Aaa(?<=[Aa]...)[Aa]*")
_PART = re.compile(rb"[A-Za-z][a-z]{2,}|[A-Z]{3,}(?![a-z])")
_COLOURS = r"\x1b\[[0-9;?]*[A-Za-z]"
_TERM = r'["“”]([^"“”]*)(?:["“”](\*)?|$)|([^\s"“”]+)'
_LEAD, _SNIPPET = 60, 240
_MATCHES_WEIGHED = 50


class Term(Struct, frozen=True):
    """Words that must stand together, in order."""

    words: tuple[str, ...]
    is_prefix: bool


def for_index(text: str) -> bytes:
    """The text as the tokenizer needs it, then the parts of each camelCase name in it."""
    data = _without_colours(text).encode()
    if not text.isascii() and data.translate(None, _PLAIN_BYTES):
        data = _spaced(_readable(text)).encode()
    shape = data.translate(_SHAPES)
    names = {
        data[shape.rfind(b" ", 0, found.start()) + 1 : found.end()]: None
        for found in _NAME_END.finditer(shape)
    }
    return b" ".join([data, *dict.fromkeys(_PART.findall(b" ".join(names)))]) if names else data


def parse_query(query: str, as_you_type: bool = False) -> list[Term]:
    """Every term must match. Quotes make a phrase and a final * a prefix. The rest is text."""
    if len(query) > LONGEST_QUERY:
        raise InvalidInputError(f"A query may have {LONGEST_QUERY} characters at most.")
    terms = []
    for found in re.finditer(_TERM, _readable(query.encode(errors="replace").decode())):
        spelled = found[3] or found[1] or ""
        words = tuple(re.findall(r"[^\W_]+", spelled if spelled.isascii() else _spaced(spelled)))
        if words:
            typing = as_you_type and found.end() == len(query) and query[-1].isalnum()
            is_prefix = found[0].endswith(("*", '*"')) or (typing and len(words[-1]) > 1)
            terms.append(Term(words, is_prefix))
    return terms


def match_expression(terms: list[Term]) -> str:
    return " ".join(f'"{" ".join(term.words)}"{"*" * term.is_prefix}' for term in terms)


def snippet(text: str, terms: list[Term]) -> tuple[str, list[tuple[int, int]]]:
    """One line from where most of the terms meet, and the places in it that match."""
    text = " ".join(_readable(text).split())
    folded = _fold(text)
    matches = sorted(
        (*span, number)
        for number, term in enumerate(terms)
        for span in islice(_matches(term, text, folded), _MATCHES_WEIGHED)
    )

    def terms_near(first: tuple[int, int, int]) -> int:
        return len({term for at, _, term in matches if 0 <= at - first[0] < _SNIPPET - 2 * _LEAD})

    anchor = max(matches, key=terms_near)[0] if matches else 0
    start = max(0, anchor - _LEAD)
    if start:
        start = text.find(" ", start, anchor) + 1 or start
    end = min(len(text), start + _SNIPPET)
    opening = "…" if start else ""
    shift = len(opening) - start
    highlights: list[tuple[int, int]] = []
    for at, until, _ in matches:
        if start <= at < end and (not highlights or at + shift >= highlights[-1][1]):
            highlights.append((at + shift, min(until, end) + shift))
    return opening + text[start:end] + ("…" if end < len(text) else ""), highlights


def _without_colours(text: str) -> str:
    return re.sub(_COLOURS, "", text) if "\x1b" in text else text


def _readable(text: str) -> str:
    return unicodedata.normalize("NFC", _without_colours(text))


def _spaced(text: str) -> str:
    # SQLite takes emoji that are newer than its tables for letters.
    one = f"[{_UNSPACED}{_EMOJI}]"
    # Spelled with +, this would be tried at every character instead of scanned for.
    return re.sub(f"{one}{one}*", lambda run: f" {' '.join(run[0])} ", text)


def _fold(text: str) -> str:
    """Lower case and without accents, character for character."""
    if text.isascii():
        return text.lower()
    for character in set(text):
        if not character.isascii() and (plain := _plain(character)) != character:
            text = text.replace(character, plain)
    return text.lower()


@functools.cache
def _plain(character: str) -> str:
    base = unicodedata.normalize("NFD", character)[0]
    return base if base.isascii() else character.lower()[0]


def _matches(term: Term, text: str, folded: str) -> Iterator[tuple[int, int]]:
    for found in re.finditer(r"[\W_]*".join(map(_fold, term.words)), folded):
        start, end = found.span()
        while term.is_prefix and not _is_edge(text, end):
            end += 1
        if _is_edge(text, start) and _is_edge(text, end):
            yield start, end


def _is_edge(text: str, at: int) -> bool:
    """Whether a word, or a part of a camelCase name, starts or ends here."""
    if not 0 < at < len(text):
        return True
    pair = text[at - 1 : at + 1]
    if not pair.isalnum() or (not pair.isascii() and _spaced(pair) != pair):
        return True
    return pair[1].isupper() and (pair[0].islower() or text[at + 1 : at + 2].islower())
