"""What WebSocket handlers have in common."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from litestar import WebSocket
from litestar.exceptions import WebSocketDisconnect

Socket = WebSocket[Any, Any, Any]


async def until_first_ends(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run the directions of a socket together. The peer going away is an ordinary end."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in ended:
        with suppress(WebSocketDisconnect, OSError):
            task.result()


async def wait_for_disconnect(socket: Socket) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass


async def close(socket: Socket, code: int, reason: str = "") -> None:
    """Say why the socket ends, if the peer is still there to hear it."""
    # A close frame has room for 123 bytes of reason.
    with suppress(WebSocketDisconnect, OSError):
        await socket.close(code, reason.encode()[:123].decode(errors="ignore"))
