"""Where an issue goes, given who wrote it and what was seen in it."""

from collections.abc import Iterable
from enum import StrEnum


class Route(StrEnum):
    NORMAL = "normal"
    FACTS_ONLY = "facts_only"
    HELD = "held"


class Policy(StrEnum):
    STRICT = "strict"
    PRACTICAL = "practical"


_HOLDING = {"bidi_override", "tag_characters", "tripwire"}
_DANGEROUS = {"zero_width", "invisible"}


def choose_route(flags: Iterable[str], *, trusted: bool, policy: Policy) -> Route:
    """A flag is a name, or `name:detail`. What the text does outranks who sent it."""
    names = {flag.partition(":")[0] for flag in flags}
    if names & _HOLDING:
        return Route.HELD
    demoting = names if policy is Policy.STRICT else names & _DANGEROUS
    return Route.NORMAL if trusted and not demoting else Route.FACTS_ONLY
