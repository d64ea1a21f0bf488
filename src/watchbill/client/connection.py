"""Calls to the daemon over its private socket.

HTTP/1.0 is spoken by hand: its reply simply runs to the end of the connection, and importing
an HTTP library would take longer than everything else that `watchbill ls` does.
"""

import socket
from contextlib import suppress
from typing import Any, TypeVar, cast
from urllib.parse import urlencode

import msgspec

from watchbill.model.api import ERROR_STATUSES, Failure
from watchbill.model.errors import InvalidInputError, UnavailableError, WatchbillError
from watchbill.model.session import Session
from watchbill.system import daemon_files
from watchbill.system.home import Home

Reply = TypeVar("Reply")

_TIMEOUT = 120.0
_RESTART = "Run `watchbill shutdown` and try again; sessions keep running."


class Client:
    def __init__(self, home: Home | None = None, *, start: bool = True) -> None:
        """With `start`, a call that finds the daemon down or outdated starts a new one."""
        self._home = home or Home.locate()
        self._start = start

    def get(self, path: str, shape: type[Reply], **query: str) -> Reply:
        return self.call("GET", path, shape, query=query)

    def post(self, path: str, shape: type[Reply], body: Any = None) -> Reply:
        return self.call("POST", path, shape, body=body)

    def session(self, ref: str) -> Session:
        """The session with this id, unique prefix or title. Paths are built from its id."""
        return self.get("/api/sessions", list[Session], ref=ref)[0]

    def token(self) -> str:
        identity = daemon_files.read_identity(self._home)
        if identity is None:
            raise UnavailableError(f"The daemon's token is missing. {_RESTART}")
        return identity.token

    def call(
        self,
        method: str,
        path: str,
        shape: type[Reply],
        *,
        body: Any = None,
        query: dict[str, str] | None = None,
        timeout: float | None = _TIMEOUT,
    ) -> Reply:
        """The daemon's errors are raised again here, as the classes that they were."""
        try:
            target = f"{path}?{urlencode(query)}" if query else path
            content = b"" if body is None else msgspec.json.encode(body)
        except UnicodeEncodeError as error:
            raise InvalidInputError(f"{error.object[:80]!r} is not valid UTF-8.") from error
        status, reply = self._exchange(f"{method} {target}", content, timeout)
        try:
            if status >= 400:
                raise _error_for(status, msgspec.json.decode(reply, type=Failure))
            return cast(Reply, msgspec.json.decode(reply or b"null", type=cast(Any, shape)))
        except msgspec.DecodeError as error:
            raise UnavailableError(f"The daemon's reply makes no sense. {_RESTART}") from error

    def _exchange(self, request: str, content: bytes, timeout: float | None) -> tuple[int, bytes]:
        with self._connect() as connection:
            head = (
                f"{request} HTTP/1.0\r\nHost: localhost\r\n"
                f"Authorization: Bearer {self.token()}\r\n"
                f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
            )
            connection.settimeout(timeout)
            try:
                reply = _send_and_read(connection, head.encode() + content)
            except TimeoutError as error:
                raise UnavailableError(f"The daemon does not answer. {_RESTART}") from error
        reply_head, separator, reply_body = reply.partition(b"\r\n\r\n")
        if not separator:
            raise UnavailableError("The daemon stopped before it answered. Try again.")
        return int(reply_head.split()[1]), reply_body

    def _connect(self) -> socket.socket:
        outdated = self._start and daemon_files.daemon_is_outdated(self._home)
        if not outdated and (connection := _try_to_connect(self._home)):
            return connection
        if not self._start:
            raise UnavailableError("The daemon is not running.")
        from watchbill.client.lifecycle import start_daemon

        return start_daemon(self._home, _try_to_connect)


def _try_to_connect(home: Home) -> socket.socket | None:
    path = daemon_files.socket_path(home)
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(path))
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        return None
    return connection


def _send_and_read(connection: socket.socket, request: bytes) -> bytes:
    # The daemon may refuse a request, and hang up, before all of it is sent.
    with suppress(ConnectionError):
        connection.sendall(request)
    reply = bytearray()
    with suppress(ConnectionError):
        while received := connection.recv(1 << 16):
            reply += received
    return bytes(reply)


def _error_for(status: int, failure: Failure) -> WatchbillError:
    kinds = {status: kind for kind, status in ERROR_STATUSES.items()} | {413: InvalidInputError}
    return kinds.get(status, UnavailableError)(failure.error.message)
