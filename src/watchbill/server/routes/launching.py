"""What the launch dialog offers."""

from pathlib import Path

from litestar import get
from litestar.params import FromQuery

from watchbill.app.folders import complete_folder
from watchbill.claude.launch import EFFORTS, MODES
from watchbill.model.launching import LaunchOptions
from watchbill.server.context import TheFleet


@get("/api/launch-options")
async def launch_options(fleet: TheFleet) -> LaunchOptions:
    return LaunchOptions(list(MODES), list(EFFORTS), fleet.recent_directories(), str(Path.home()))


@get("/api/folders", sync_to_thread=True)
def folders(prefix: FromQuery[str] = "") -> list[str]:
    return complete_folder(prefix)


HANDLERS = [launch_options, folders]
