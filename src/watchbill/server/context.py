"""What routes and background loops are given to work with."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from litestar.di import NamedDependency
from litestar.params import SkipValidation

from watchbill.server.access import Access
from watchbill.sessions.fleet import Fleet
from watchbill.system.home import Home

Part = TypeVar("Part")


@dataclass
class Daemon:
    home: Home
    fleet: Fleet
    access: Access
    notice: str | None
    stopping: asyncio.Event
    _parts: dict[Callable[..., Any], Any] = field(default_factory=dict)

    def part(self, build: Callable[["Daemon"], Part]) -> Part:
        """This daemon's one `build(daemon)`: state that a feature's routes and loop share."""
        if build not in self._parts:
            self._parts[build] = build(self)
        return cast(Part, self._parts[build])


# A handler asks for these with a parameter named `daemon` or `fleet`.
TheDaemon = NamedDependency[SkipValidation[Daemon]]
TheFleet = NamedDependency[SkipValidation[Fleet]]
