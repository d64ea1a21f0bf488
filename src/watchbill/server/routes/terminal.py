"""The terminal bridge: binary frames both ways, and text frames for size and focus."""

import asyncio
import os
from contextlib import suppress

import msgspec
from litestar import get, websocket
from litestar.params import FromPath, FromQuery

from watchbill.model.errors import ConflictError, NotFoundError, UnavailableError
from watchbill.server.context import TheDaemon, TheFleet
from watchbill.server.routes.inbox import inbox_of
from watchbill.server.sockets import Socket, close, until_first_ends
from watchbill.sessions.fleet import Fleet
from watchbill.sessions.viewers import Viewers
from watchbill.system.terminal import Terminal, open_terminal

NOT_RUNNING = 4001
_BAD_MESSAGE = 1003
_TRY_AGAIN = 1013

_ENDING_SECONDS = 1.5
_FOLLOW_SECONDS = 1.0


class Resize(msgspec.Struct, frozen=True, tag="resize"):
    columns: int
    rows: int


class Focus(msgspec.Struct, frozen=True, tag="focus"):
    focused: bool


_controls: msgspec.json.Decoder[Resize | Focus] = msgspec.json.Decoder(Resize | Focus)


@get("/api/sessions/{ref:str}/terminal-command")
async def terminal_command(fleet: TheFleet, ref: FromPath[str]) -> list[str]:
    """The command that shows the session in a terminal on the daemon's machine."""
    return fleet.terminal_command(ref)


@websocket("/api/sessions/{ref:str}/terminal")
async def terminal_bridge(
    socket: Socket,
    daemon: TheDaemon,
    ref: FromPath[str],
    columns: FromQuery[int] = 80,
    rows: FromQuery[int] = 24,
    focused: FromQuery[bool] = True,
    follow: FromQuery[bool] = False,
) -> None:
    """With `follow`, the session keeps its size, and the daemon sends that as a resize."""
    fleet, viewers = daemon.fleet, daemon.part(inbox_of).viewers
    # Accepted first: a browser can read a close code, but not the status of a failed upgrade.
    await socket.accept()
    try:
        session_id = fleet.get(ref).id
        command = fleet.terminal_command(session_id)
        size = _clamp(columns, rows)
        if follow:
            command = fleet.tmux.attach_command(session_id, sets_size=False)
            size = await fleet.tmux.size(session_id)
            await socket.send_json(Resize(*size))
        async with open_terminal(command, _environment(), *size) as terminal:
            jobs = [_relay_output(terminal, socket), _relay_input(socket, terminal, viewers)]
            if follow:
                jobs.append(_follow_size(fleet, session_id, size, terminal, socket))
            with viewers.in_browser(terminal.pid, focused):
                await until_first_ends(*jobs)
        if socket.connection_state != "disconnect":
            await _raise_if_ending(fleet, session_id)
            await close(socket, _TRY_AGAIN, "The terminal was detached.")
    except (ConflictError, NotFoundError) as error:
        await close(socket, NOT_RUNNING, str(error))
    except UnavailableError as error:
        await close(socket, _TRY_AGAIN, str(error))
    except msgspec.DecodeError:
        await close(
            socket, _BAD_MESSAGE, "A text frame must be a resize or a focus. Send keys as binary."
        )


async def _relay_output(terminal: Terminal, socket: Socket) -> None:
    while output := await terminal.read():
        await socket.send_bytes(output)


async def _relay_input(socket: Socket, terminal: Terminal, viewers: Viewers) -> None:
    while (message := await socket.receive())["type"] == "websocket.receive":
        if (keys := message.get("bytes")) is not None:
            await terminal.write(keys)
            continue
        match _controls.decode(message.get("text") or ""):
            case Resize(columns, rows):
                terminal.resize(*_clamp(columns, rows))
            case Focus(focused):
                viewers.set_focus(terminal.pid, focused)


async def _follow_size(
    fleet: Fleet, session_id: str, size: tuple[int, int], terminal: Terminal, socket: Socket
) -> None:
    # Failing to ask means that the session has gone, which ends the bridge anyway.
    with suppress(UnavailableError):
        while True:
            await asyncio.sleep(_FOLLOW_SECONDS)
            if (now := await fleet.tmux.size(session_id)) != size:
                size = now
                await socket.send_json(Resize(*size))
                terminal.resize(*size)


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
MESSAGES = [Resize, Focus]
