"""The daemon itself."""

import os

from litestar import get, post

from watchbill import __version__
from watchbill.model.api import DaemonStatus, Link
from watchbill.server.context import TheDaemon


@get("/api/daemon")
async def daemon_status(daemon: TheDaemon) -> DaemonStatus:
    return DaemonStatus(os.getpid(), daemon.access.port, __version__)


@post("/api/links")
async def create_link(daemon: TheDaemon) -> Link:
    return daemon.access.new_link()


HANDLERS = [daemon_status, create_link]
