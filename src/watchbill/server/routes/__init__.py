"""The API, one module a feature. Every module here is found and served behind the guard.

A module lists its route handlers in `HANDLERS`. It may also define
`async def background(daemon: Daemon) -> None`, which runs for as long as the daemon does and is
started again if it fails, and `MESSAGES`, the types that its WebSockets send.
"""

import importlib
import pkgutil
from types import ModuleType


def route_modules() -> list[ModuleType]:
    names = sorted(found.name for found in pkgutil.iter_modules(__path__))
    return [importlib.import_module(f"{__name__}.{name}") for name in names]
