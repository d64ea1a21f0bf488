"""The daemon's two listening sockets."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from watchbill.model.errors import UnavailableError

DEFAULT_PORT = 7419
_ANY_PORT = 0


def listen_on_loopback(asked: int | None, remembered: int | None) -> socket.socket:
    """Listen on the port asked for, or else the last one used, so that open pages reconnect."""
    preferred = [remembered, DEFAULT_PORT if asked is None else None]
    for port in [] if asked else filter(None, preferred):
        with suppress(UnavailableError):
            return _listen(port)
    return _listen(asked or _ANY_PORT)


def _listen(port: int) -> socket.socket:
    # asyncio turns off Nagle's delay, 40 ms on a keystroke, only if the protocol is named.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", port))
        listener.listen()
    except OSError as error:
        listener.close()
        taken = error.errno == errno.EADDRINUSE
        cause = "is in use by another program" if taken else f"cannot be used: {error.strerror}"
        raise UnavailableError(
            f"Port {port} {cause}. Choose another with `watchbill serve --port N`."
        ) from error
    return listener


@contextmanager
def listen_privately(path: Path) -> Iterator[socket.socket]:
    """Only for the holder of the daemon's lock, which makes any socket at `path` a stale one."""
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        path.chmod(0o600)
        listener.listen(socket.SOMAXCONN)
        try:
            yield listener
        finally:
            path.unlink(missing_ok=True)
