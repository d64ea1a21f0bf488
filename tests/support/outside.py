import subprocess
from contextlib import contextmanager

from tests.support.waiting import until


class OwnTerminal:
    """Claude Code as a user starts it without Watchbill, in a tmux server of the sandbox's."""

    def __init__(self, sandbox):
        self.sandbox = sandbox

    def tmux(self, *arguments):
        return subprocess.run(
            ["tmux", "-u", "-S", self.sandbox.root / "own-tmux", "-f", "/dev/null", *arguments],
            env=self.sandbox.environment,
            cwd=self.sandbox.workspace,
            capture_output=True,
            text=True,
            timeout=30,
        ).stdout

    def shows(self, text):
        until(
            lambda: text in self.tmux("capture-pane", "-p"),
            60,
            lambda: self.tmux("capture-pane", "-p"),
        )

    def submit(self, text):
        self.tmux("send-keys", text)
        self.shows(text)
        self.tmux("send-keys", "Enter")


@contextmanager
def own_terminal(sandbox, *arguments):
    terminal = OwnTerminal(sandbox)
    terminal.tmux("new-session", "-d", "-x", "120", "-y", "40", "--", sandbox.binary, *arguments)
    try:
        terminal.shows("❯")
        yield terminal
    finally:
        terminal.tmux("kill-server")


def outside_row(watchbill):
    return until(lambda: [row for row in watchbill.json("ls") if row["outside"]])[0]
