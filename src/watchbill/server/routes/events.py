"""The event stream: a snapshot, then whole sessions as they change."""

from litestar import websocket

from watchbill.model.stream import Changed, Snapshot
from watchbill.server.build import build_id
from watchbill.server.context import Daemon, TheDaemon
from watchbill.server.sockets import Socket, until_first_ends, wait_for_disconnect


@websocket("/api/events")
async def events(socket: Socket, daemon: TheDaemon) -> None:
    await socket.accept()
    await until_first_ends(_send_changes(socket, daemon), wait_for_disconnect(socket))


async def _send_changes(socket: Socket, daemon: Daemon) -> None:
    # Subscribed first, so that nothing falls between the snapshot and the changes.
    with daemon.fleet.changes.subscribe() as changes:
        await socket.send_json(Snapshot(build_id(), daemon.notice, daemon.fleet.sessions()))
        async for changed in changes:
            await socket.send_json(changed)


HANDLERS = [events]
MESSAGES = [Snapshot, Changed]
