"""Counting each request once, however many transcripts repeat it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from watchbill.claude.prices import TIER_STEP
from watchbill.model.usage import Charge, Spending

# Every time zone's midnight falls on a quarter of an hour.
_SLOT_SECONDS = 15 * 60


class Tally(Struct, array_like=True, gc=False):
    """The sum of the charges that share a quarter of an hour and a price."""

    at: int
    model: str
    tier: int
    """How many whole `TIER_STEP`s each prompt exceeded."""
    fast: bool
    regional: bool
    responses: int = 0
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0
    cache_read: int = 0
    web_searches: int = 0
    unfinished: bool = False


def tally(charges: Iterable[Charge]) -> list[Tally]:
    tallies: dict[tuple[int, str, int, bool, bool], Tally] = {}
    for charge in charges:
        prompt = charge.input + charge.cache_write + charge.cache_read
        if not (charge.responses or prompt or charge.output or charge.web_searches):
            continue
        tier = (prompt - 1) // TIER_STEP if prompt else 0
        slot = charge.at - charge.at % _SLOT_SECONDS
        key = (slot, charge.model, tier, charge.fast, charge.regional)
        total = tallies.get(key) or tallies.setdefault(key, Tally(*key))
        total.responses += charge.responses
        total.input += charge.input
        total.output += charge.output
        total.cache_write += charge.cache_write
        total.cache_write_1h += charge.cache_write_1h
        total.cache_read += charge.cache_read
        total.web_searches += charge.web_searches
        total.unfinished |= charge.unfinished
    return list(tallies.values())


def settle(spendings: Mapping[str, Spending]) -> dict[str, list[Charge]]:
    """Each file's own charges, by path. A shared one goes to the earliest main transcript."""
    copies: defaultdict[str, list[tuple[str, Charge]]] = defaultdict(list)
    for path in sorted(spendings, key=lambda path: (*_seniority(spendings[path]), path)):
        for charge in spendings[path].charges:
            copies[charge.key].append((path, charge))
    owned: dict[str, list[Charge]] = {path: [] for path in spendings}
    for rivals in copies.values():
        if len(rivals) == 1:
            owned[rivals[0][0]].append(rivals[0][1])
            continue
        real = [copy for copy in rivals if not copy[1].stand_in] or rivals
        for request in _requests(real, spendings):
            path, first = min(request, key=lambda copy: copy[1].secondhand)
            fullest = max((c for _, c in request), key=lambda c: (c.output, not c.unfinished))
            owned[path].append(replace(fullest, at=first.at))
    return owned


def _seniority(spending: Spending) -> tuple[int, int, int]:
    # A fork copies its original's times, so what tells it apart is that it goes on later.
    ended = max((charge.at for charge in spending.charges), default=0)
    return spending.started, ended, len(spending.charges)


def _requests(
    copies: list[tuple[str, Charge]], spendings: Mapping[str, Spending]
) -> Iterator[list[tuple[str, Charge]]]:
    """Gateways reuse ids: another conversation's copy with other input is another request."""
    by_input: defaultdict[tuple[int, int, int], list[tuple[str, Charge]]] = defaultdict(list)
    first_input: dict[str, tuple[int, int, int]] = {}
    for path, charge in copies:
        counts = (charge.input, charge.cache_write, charge.cache_read)
        by_input[first_input.setdefault(spendings[path].conversation, counts)].append(
            (path, charge)
        )
    yield from by_input.values()
