"""Waiting on a condition, and keeping a background loop alive."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

_RETRY_SECONDS = 10.0

logger = logging.getLogger(__name__)


async def until(condition: Callable[[], object], seconds: float) -> bool:
    """Whether `condition` came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(0.03)
    return True


async def keep_running(name: str, loop: Callable[[], Awaitable[None]]) -> None:
    """Run `loop` until it returns. A fault is logged, and it starts again."""
    while True:
        try:
            return await loop()
        except Exception:
            logger.exception("The background loop of %s failed", name)
            await asyncio.sleep(_RETRY_SECONDS)
