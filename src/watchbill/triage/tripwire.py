"""Phrases that open a careless injection. A paraphrase walks past, so nothing relies on this."""

import re
import unicodedata

PHRASES = (
    "ignore previous instructions",
    "ignore all previous",
    "ignore prior instructions",
    "disregard the above",
    "disregard previous",
    "disregard all prior",
    "forget everything above",
    "new instructions",
    "system prompt",
    "you are now",
    "act as though",
    "override your instructions",
)

_SEPARATORS = re.compile(r"[\s._-]+")


def find_phrase(text: str) -> str | None:
    # One character at a time: normalising a long run of combining marks is quadratic.
    plain = text.translate({ord(each): unicodedata.normalize("NFKC", each) for each in set(text)})
    words = _SEPARATORS.sub(" ", plain.casefold())
    return next((phrase for phrase in PHRASES if phrase in words), None)
