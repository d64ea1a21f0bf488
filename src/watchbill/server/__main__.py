"""The daemon as a client starts it in the background: `-m watchbill.server STATE CONFIG_FILE`.

Until it is serving, whatever it prints is what the client will give as the reason it failed.
"""

import os
import sys
from pathlib import Path

from watchbill.model.errors import WatchbillError
from watchbill.server.daemon import run_daemon
from watchbill.system.daemon_files import EXIT_ALREADY_RUNNING, AlreadyRunningError, log_path
from watchbill.system.home import Home


def main(state: str, config_file: str) -> None:
    home = Home(Path(state), Path(config_file))
    try:
        run_daemon(home, on_ready=lambda link: _send_stderr_to(log_path(home)))
    except AlreadyRunningError:
        sys.exit(EXIT_ALREADY_RUNNING)
    except (WatchbillError, OSError) as error:
        sys.exit(str(error))


def _send_stderr_to(path: Path) -> None:
    with path.open("ab") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())


if __name__ == "__main__":
    main(*sys.argv[1:])
