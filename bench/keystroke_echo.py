"""How long a key takes to come back through the terminal bridge, beside a bare `tmux attach`.

    python -m bench.keystroke_echo [--keys N] [--megabytes N]

The target is for the path that is ours, so its pane runs `cat`. Claude Code's figures add the time
that it takes to redraw. The browser's own painting is in neither. Last, `cat` is timed for as long
as the daemon takes over the first indexing of a history.
"""

import argparse
import os
import select
import subprocess
import sys
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from bench.report import Report, percentile
from bench.scratch import make_history, scratch_watchbill, start_sessions
from tests.support.api import Api
from tests.support.command_line import Watchbill
from tests.support.waiting import until

# Found in no escape sequence, and nowhere on Claude Code's screen.
KEY = "ж".encode()
BACKSPACE = b"\x7f"
QUIET_SECONDS = 0.04
FEWEST_KEYS = 20
TARGET_MILLISECONDS = 10


@dataclass
class Viewer:
    send: Callable[[bytes], object]
    receive: Callable[[float], bytes]
    """Raises TimeoutError after that many seconds."""

    def drain(self, quiet: float = QUIET_SECONDS) -> None:
        with suppress(TimeoutError):
            while True:
                self.receive(quiet)

    def settle(self) -> None:
        self.receive(30)
        self.drain(quiet=1)

    def time_key(self) -> float:
        started, output = time.perf_counter(), b""
        self.send(KEY)
        while KEY not in output:
            output += self.receive(30)
        milliseconds = (time.perf_counter() - started) * 1000
        self.drain()
        self.send(BACKSPACE)
        self.receive(30)
        self.drain()
        return milliseconds


@contextmanager
def through_bridge(watchbill: Watchbill, session_id: str) -> Iterator[Viewer]:
    with Api(watchbill).socket(f"/api/sessions/{session_id}/terminal?columns=80&rows=24") as socket:
        yield Viewer(socket.send, socket.recv)


@contextmanager
def through_tmux(watchbill: Watchbill, session_id: str) -> Iterator[Viewer]:
    command = Api(watchbill).get(f"/api/sessions/{session_id}/terminal-command").json()
    ours, theirs = os.openpty()
    tty.setraw(theirs)

    def receive(seconds: float) -> bytes:
        if not select.select([ours], [], [], seconds)[0]:
            raise TimeoutError
        return os.read(ours, 65536)

    environment = watchbill.environment | {"TERM": "xterm-256color"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=environment) as client:
        try:
            yield Viewer(lambda keys: os.write(ours, keys), receive)
        finally:
            client.kill()
            os.close(ours)
            os.close(theirs)


def time_while_indexing(watchbill: Watchbill, session_id: str, megabytes: int) -> list[float]:
    api, made = Api(watchbill), watchbill.sandbox.root / "history"

    def is_indexing() -> bool:
        return api.get("/api/history/index").json()["progress"] is not None

    make_history(made, megabytes)
    with through_bridge(watchbill, session_id) as viewer:
        viewer.settle()
        until(lambda: not is_indexing())
        for project in (made / "projects").iterdir():
            project.rename(watchbill.sandbox.config_directory / "projects" / project.name)
        api.post("/api/history/index")
        until(is_indexing)
        times = []
        while is_indexing():
            times.append(viewer.time_key())
    if len(times) < FEWEST_KEYS:
        sys.exit(f"Indexing ended after {len(times)} keys. Give it more --megabytes.")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=200)
    parser.add_argument("--megabytes", type=int, default=500)
    options = parser.parse_args()
    report = Report(f"Keystroke echo, {options.keys} keys each")
    with scratch_watchbill() as watchbill:
        (session_id,) = start_sessions(watchbill, 1)
        for program, target in (("Claude Code", None), ("cat", TARGET_MILLISECONDS)):
            if program == "cat":
                watchbill.tmux("new-window", "-t", f"={session_id}:", "cat")
            for route, attach, limit in (
                ("bare tmux attach", through_tmux, None),
                ("bridge", through_bridge, target),
            ):
                with attach(watchbill, session_id) as viewer:
                    viewer.settle()
                    times = [viewer.time_key() for _ in range(options.keys)]
                summarise(report, f"{program}, {route}", times, limit)
        times = time_while_indexing(watchbill, session_id, options.megabytes)
        summarise(report, f"cat, bridge, indexing ({len(times)} keys)", times, TARGET_MILLISECONDS)
    report.finish()


def summarise(report: Report, name: str, times: list[float], limit: float | None) -> None:
    report.figure(f"{name}, median", percentile(times, 50), "ms")
    report.figure(f"{name}, p95", percentile(times, 95), "ms", at_most=limit)


if __name__ == "__main__":
    main()
