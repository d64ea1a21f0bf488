from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.api import configure
from tests.support.waiting import until


def test_racing_commands_start_one_daemon_that_keeps_nothing_of_theirs(watchbill):
    def ask(_):
        return watchbill.json("token", environment={"DEPLOY_KEY": "hunter2"})

    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(ask, range(5)))
    assert answers == [answers[0]] * 5
    assert (watchbill.home.state / "daemon.log").read_text().count("is serving") == 1

    daemon = psutil.Process(watchbill.daemon_pid())
    assert (daemon.cwd(), daemon.terminal()) == ("/", None)
    assert not {"DEPLOY_KEY", "ANTHROPIC_API_KEY"} & daemon.environ().keys()

    daemon.kill()
    until(lambda: watchbill.daemon_pid() is None)
    assert watchbill.json("shutdown") == {"stopped": False, "pid": None}
    assert watchbill.json("ls") == []
    successor = watchbill.daemon_pid()
    assert watchbill.json("shutdown") == {"stopped": True, "pid": successor}
    assert watchbill.daemon_pid() is None


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        ("[server", "Cannot read"),
        ("[server]\nprot = 1", "unknown field `prot`"),
        ('[server]\npublic_url = "https://desk.example/path"', "public_url must have no path"),
    ],
)
def test_the_reason_for_a_failed_start_is_relayed(watchbill, setting, reason):
    configure(watchbill, setting)
    done = watchbill.run("ls", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert reason in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_damaged_identity_is_replaced_and_a_newer_one_is_left_alone(watchbill):
    identity = watchbill.home.folder() / "access.json"
    identity.write_text('{"format": 99}')
    assert "newer Watchbill" in watchbill.run("ls", check=False).stderr
    assert identity.read_text() == '{"format": 99}'
    identity.write_text('{"form')
    assert watchbill.json("ls") == []
