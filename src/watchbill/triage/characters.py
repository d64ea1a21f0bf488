"""Which characters a reader cannot see, and the visible markers that stand in for them."""

import re
import unicodedata

BIDI_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")
# A copy of ASCII that no font draws and that models can read.
TAG_CHARACTERS = re.compile("[\U000e0000-\U000e007f]")
ZERO_WIDTH = frozenset("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff")
NOT_PLAIN = re.compile("[^\n\t -~]")
MARKER = re.compile(r"<U\+[0-9A-F]{4,6}>")

_UNSEEN_CATEGORIES = {"Cc", "Cf", "Cn", "Co", "Cs", "Zl", "Zp"}
# Letters and marks by category, yet blank: fillers and variation selectors.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_JOINERS = "\u200c\u200d"
_EMOJI_STYLE = "\ufe0f"


def marker(character: str) -> str:
    return f"<U+{ord(character):04X}>"


def is_invisible(text: str, position: int) -> bool:
    """Persian, Indic scripts and emoji are spelled with a lone joiner or style selector."""
    character = text[position]
    if not _is_blank(character):
        return False
    before, after = text[position - 1 : position], text[position + 1 : position + 2]
    if character == _EMOJI_STYLE:
        return not (_is_drawn(before) and unicodedata.category(before)[0] in "SP")
    if character in _JOINERS:
        return not ((_is_drawn(before) or before == _EMOJI_STYLE) and _is_drawn(after))
    return True


def reveal(text: str) -> str:
    """`text` in any script, with a marker for each character that cannot be seen."""
    return NOT_PLAIN.sub(
        lambda found: marker(found[0]) if is_invisible(text, found.start()) else found[0], text
    )


def _is_blank(character: str) -> bool:
    return unicodedata.category(character) in _UNSEEN_CATEGORIES or bool(_BLANKS.match(character))


def _is_drawn(character: str) -> bool:
    return not character.isascii() and not _is_blank(character)
