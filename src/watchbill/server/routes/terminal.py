"""The terminal bridge: binary frames both ways, and a text frame to resize."""

import asyncio
import os
from contextlib import suppress

import msgspec
from litestar import get, websocket
from litestar.params import FromPath, FromQuery

from watchbill.model.errors import ConflictError, NotFoundError, UnavailableError
from watchbill.server.context import TheFleet
from watchbill.server.sockets import Socket, close, until_first_ends
from watchbill.sessions.fleet import Fleet
from watchbill.system.terminal import Terminal, open_terminal

NOT_RUNNING = 4001
_BAD_MESSAGE = 1003
_TRY_AGAIN = 1013

_ENDING_SECONDS = 1.5


class Resize(msgspec.Struct, frozen=True, tag="resize"):
    columns: int
    rows: int


@get("/api/sessions/{ref:str}/terminal-command")
async def terminal_command(fleet: TheFleet, ref: FromPath[str]) -> list[str]:
    """The command that shows the session in a terminal on the daemon's machine."""
    return fleet.terminal_command(ref)


@websocket("/api/sessions/{ref:str}/terminal")
async def terminal_bridge(
    socket: Socket,
    fleet: TheFleet,
    ref: FromPath[str],
    columns: FromQuery[int] = 80,
    rows: FromQuery[int] = 24,
) -> None:
    # Accepted first: a browser can read a close code, but not the status of a failed upgrade.
    await socket.accept()
    try:
        session_id = fleet.get(ref).id
        command = fleet.terminal_command(session_id)
        async with open_terminal(command, _environment(), *_clamp(columns, rows)) as terminal:
            await until_first_ends(_relay_output(terminal, socket), _relay_input(socket, terminal))
        if socket.connection_state != "disconnect":
            await _raise_if_ending(fleet, session_id)
            await close(socket, _TRY_AGAIN, "The terminal was detached.")
    except (ConflictError, NotFoundError) as error:
        await close(socket, NOT_RUNNING, str(error))
    except UnavailableError as error:
        await close(socket, _TRY_AGAIN, str(error))
    except msgspec.DecodeError:
        await close(socket, _BAD_MESSAGE, "A text frame must be a resize. Send keys as binary.")


async def _relay_output(terminal: Terminal, socket: Socket) -> None:
    while output := await terminal.read():
        await socket.send_bytes(output)


async def _relay_input(socket: Socket, terminal: Terminal) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        if (keys := message.get("bytes")) is not None:
            await terminal.write(keys)
        else:
            size = msgspec.json.decode(message.get("text") or "", type=Resize)
            terminal.resize(*_clamp(size.columns, size.rows))


async def _raise_if_ending(fleet: Fleet, session_id: str) -> None:
    """A session's terminal closes a moment before the fleet learns that it has ended."""
    with fleet.changes.subscribe() as changes, suppress(TimeoutError):
        async with asyncio.timeout(_ENDING_SECONDS):
            fleet.terminal_command(session_id)
            async for _ in changes:
                fleet.terminal_command(session_id)


def _clamp(columns: int, rows: int) -> tuple[int, int]:
    return min(max(columns, 20), 1000), min(max(rows, 5), 500)


def _environment() -> dict[str, str]:
    kept = {name: os.environ[name] for name in ("HOME", "PATH", "LANG") if name in os.environ}
    return kept | {"TERM": "xterm-256color"}


HANDLERS = [terminal_command, terminal_bridge]
MESSAGES = [Resize]
