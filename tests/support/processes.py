from contextlib import suppress
from pathlib import Path

import psutil


def working_in(folder):
    """The live processes whose working folder is this one."""
    found = []
    for process in map(_find, psutil.pids()):
        with suppress(psutil.Error, OSError):
            if process and Path(process.cwd()) == folder and process.status() != "zombie":
                found.append(process)
    return found


def _find(pid):
    with suppress(psutil.Error):
        return psutil.Process(pid)
