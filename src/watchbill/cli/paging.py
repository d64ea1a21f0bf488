"""Long output, through the person's pager."""

import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress


def page(lines: Iterable[str], *, use_pager: bool) -> None:
    """Print `lines` as they are. Without a pager that starts, they go straight to stdout."""
    text = (f"{line}\n" for line in lines)
    pager = _start_pager() if use_pager else None
    if pager is None or pager.stdin is None:
        sys.stdout.writelines(text)
        return
    # Ctrl-C belongs to the pager, which would otherwise outlive us and keep the terminal.
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with suppress(BrokenPipeError), pager.stdin:
            pager.stdin.writelines(text)
    finally:
        pager.wait()
        signal.signal(signal.SIGINT, previous)


def _start_pager() -> subprocess.Popen[str] | None:
    # As git has it: show colours, and leave at once if everything fits on the screen.
    environment = {"LESS": "FRX", **os.environ}
    with suppress(OSError, ValueError):
        if command := shlex.split(os.environ.get("PAGER", "less -R")):
            return subprocess.Popen(
                command, stdin=subprocess.PIPE, env=environment, text=True, errors="replace"
            )
    return None
