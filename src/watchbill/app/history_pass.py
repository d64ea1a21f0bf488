"""One pass of indexing on the daemon's behalf, in a process of its own.

Arguments: the state folder, the configuration file, and perhaps a conversation to forget instead.
Each line of output is a `Progress`. A failure is a message on stderr and exit code 1.
"""

import os
import sys
from pathlib import Path

import msgspec

from watchbill.app.history import history_files
from watchbill.history.indexing import forget, update_all
from watchbill.history.workers import Observer
from watchbill.model.errors import WatchbillError
from watchbill.model.history import Progress
from watchbill.system.home import Home

_NICENESS = 15


def main(state: str, config_file: str, unwanted: str | None = None) -> None:
    os.nice(_NICENESS)
    home = Home(Path(state), Path(config_file))
    try:
        if unwanted:
            forget(home, unwanted)
        else:
            update_all(home, Observer(_print), history_files(home))
    except (WatchbillError, OSError) as error:
        sys.exit(str(error))


def _print(progress: Progress) -> None:
    print(msgspec.json.encode(progress).decode(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
