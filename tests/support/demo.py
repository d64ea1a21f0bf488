import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.command_line import Watchbill
from tests.support.waiting import until
from watchbill.system import processes
from watchbill.system.home import Home


@contextmanager
def running_demo(watchbill):
    with subprocess.Popen(
        [*watchbill.command, "demo", "--no-open"],
        env=watchbill.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def enter(process, sandbox):
    """The demo's link, and a command line that reaches its daemon."""
    printed = ""
    while "Ctrl-C" not in printed:
        line = process.stdout.readline()
        assert line, printed
        printed += line
    assert "scripted" in printed
    words = printed.split()
    state = next(word for word in words if word.startswith("WATCHBILL_HOME=")).partition("=")[2]
    inside = Watchbill(sandbox)
    inside.environment = sandbox.environment | {"WATCHBILL_HOME": state}
    inside.home = Home.at(Path(state))
    return next(word for word in words if word.startswith("http")), inside


def assert_leaves_nothing(process, inside, number):
    server = psutil.Process(int(inside.tmux("display-message", "-p", "#{pid}").stdout))
    family = [server, *server.children(recursive=True), psutil.Process(inside.daemon_pid())]
    assert len(family) >= 7
    process.send_signal(number)
    assert process.wait(90) == 0, process.stdout.read()
    until(lambda: not any(map(processes.is_alive, family)), 10)
    assert not inside.home.state.parent.exists()
