"""Reads the Markdown that models write, for the page and for Markdown documents alike."""

from typing import Any

import pyromark

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)


def events(text: str) -> list[Any]:
    return list(pyromark.events(text, options=_OPTIONS))


def placed_events(text: str) -> list[tuple[Any, int]]:
    """Each event, with the offset in UTF-8 bytes at which its source starts."""
    found = pyromark.events_with_range(text, options=_OPTIONS)
    return [(event, place["start"]) for event, place in found]


def definition_places(text: str) -> list[int]:
    """The offset in UTF-8 bytes of each definition of a link's label."""
    found = pyromark.reference_definitions(text, options=_OPTIONS)
    return [definition["span"]["start"] for definition in found.values()]
