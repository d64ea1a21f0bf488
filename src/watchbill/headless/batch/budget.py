"""One cost cap, shared out among jobs that run at the same time."""

from dataclasses import dataclass

_HEADROOM = 1.5
_SMALLEST = 1e-6


@dataclass
class Budget:
    cap: float
    spent: float = 0.0
    reserved: float = 0.0
    dearest: float = 0.0

    def reserve(self, starting: int) -> float | None:
        """What the next of `starting` jobs may spend, or `None` if it may not start now.

        A job that is cut short wastes what it spent. So as money runs low, fewer run at once,
        each with enough for the dearest job so far.
        """
        free = round(self.cap - self.spent - self.reserved, 8)
        if free <= 0 or (free <= self.dearest and self.reserved):
            return None
        share = round(min(free, max(free / starting, self.dearest * _HEADROOM, _SMALLEST)), 8)
        self.reserved += share
        return share

    def settle(self, share: float, cost: float | None) -> None:
        """A job whose cost is unknown may have spent its whole share."""
        self.reserved = max(0.0, round(self.reserved - share, 8))
        self.spent += share if cost is None else cost
        self.dearest = max(self.dearest, cost or 0.0)
