"""How every benchmark prints a figure, its target and the verdict."""

import math
import sys
from collections.abc import Sequence
from typing import NoReturn


class Report:
    def __init__(self, title: str) -> None:
        self._missed = False
        print(title, flush=True)

    def figure(
        self,
        name: str,
        value: float,
        unit: str = "",
        *,
        at_most: float | None = None,
        at_least: float | None = None,
    ) -> None:
        """Print one line. A figure with no target is there for comparison."""
        line = f"  {name:<48}{_number(value):>10} {unit:<6}"
        targets, met = [], True
        if at_least is not None:
            targets.append(f"at least {_number(at_least)}")
            met &= value >= at_least
        if at_most is not None:
            targets.append(f"at most {_number(at_most)}")
            met &= value <= at_most
        if targets:
            line += f" {', '.join(targets):<16} {'met' if met else 'MISSED'}"
        self._missed |= not met
        print(line.rstrip(), flush=True)

    def finish(self) -> NoReturn:
        """Exit, with 1 if any target was missed."""
        sys.exit(1 if self._missed else 0)


def percentile(samples: Sequence[float], percent: float) -> float:
    """By nearest rank, so always a value that was measured."""
    return sorted(samples)[max(0, math.ceil(len(samples) * percent / 100) - 1)]


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
