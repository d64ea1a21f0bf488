"""The waiting hook in a real shell, against a bell that the test holds."""

import subprocess
from contextlib import closing

import psutil
import pytest

from tests.support.waiting import until
from watchbill.sessions.holds import Bell
from watchbill.sessions.spool import Channel, Spool, install_script
from watchbill.system.home import Home


@pytest.fixture
def home(tmp_path):
    home = Home.at(tmp_path / "it's a #home")
    install_script(home)
    home.folder("spool", "peas")
    return home


@pytest.mark.parametrize("shell", [["sh"], ["bash", "--posix"]])
def test_a_hook_waits_only_for_its_own_reply_from_a_live_daemon(home, shell):
    spool = Spool(home, "peas")

    def start():
        known = len(spool.read(0).entries)
        command = [*shell, "-c", spool.command(Channel.REQUEST)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        hook = subprocess.Popen(command, **pipes)
        hook.stdin.write(b"{}\n")
        hook.stdin.close()
        hook.stdin = None
        return hook, until(lambda: spool.read(0).entries[known:])[0].name

    def printed(hook):
        output, errors = hook.communicate(timeout=60)
        assert (hook.returncode, errors) == (0, b"")
        return output

    assert printed(start()[0]) == b""
    with closing(Bell(home)) as bell:
        bell.ring()
        (first, _), (second, name) = start(), start()
        spool.holds.reply(name, b"allow")
        bell.ring()
        assert printed(second) == b"allow"
        waiting = psutil.Process(first.pid)
        until(lambda: waiting.status() == psutil.STATUS_SLEEPING and not waiting.children())
    assert printed(first) == b""
    assert printed(start()[0]) == b""
