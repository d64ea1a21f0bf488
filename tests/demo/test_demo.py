import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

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


def test_a_visit(watchbill, sandbox, page):
    with running_demo(watchbill) as process:
        link, inside = enter(process, sandbox)
        ids = {row["branch"]: row["id"] for row in inside.json("ls")}
        working, permission = ids["flaky-checkout"], ids["invoice-currency"]
        question, failed, idle = ids["search-paging"], ids["webhook-retries"], ids["main"]
        inside.wait_for(permission, "needs_input", "permission")
        inside.wait_for(question, "needs_input", "question")
        inside.wait_for(failed, "failed")
        inside.wait_for(idle, "idle", unread=True)
        inside.wait_for(working, "working")

        page.goto(link)
        expect(page.get_by_text("the model is scripted")).to_be_visible()
        expect(page.get_by_text("Page the search results").first).to_be_visible()

        inside.choose(permission, "Do you want to proceed?", "1")
        inside.choose(question, "Infinite scroll", "2")
        inside.submit(failed, "try again")
        inside.submit(idle, "write me a poem")
        inside.wait_for_text(permission, "Migrated.")
        inside.wait_for_text(question, "records your choice: Page numbers.")
        inside.wait_for_text(failed, "tried five times")
        inside.wait_for_text(idle, "cannot take on new work")
        assert Path(inside.session(permission)["directory"], "billing.db").exists()

        inside.submit(idle, "now a permission please")
        inside.submit(failed, "show an error")
        inside.submit(question, "start a subagent")
        inside.submit(working, "how is it going?")
        inside.wait_for(idle, "needs_input", "permission")
        inside.wait_for(failed, "failed")
        inside.wait_for_text(question, "The subagent is back")
        inside.wait_for_text(working, "I will keep going")
        inside.wait_for(working, "working")

        assert_leaves_nothing(process, inside, signal.SIGINT)
    assert not watchbill.home.state.exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_any_way_of_ending_it_leaves_nothing(watchbill, sandbox, number):
    with running_demo(watchbill) as process:
        assert_leaves_nothing(process, enter(process, sandbox)[1], number)


def test_a_taken_port_or_no_claude_code_is_named(watchbill):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        refused = watchbill.run("demo", "--port", port, check=False)
    assert refused.returncode == 1
    assert port in refused.stderr

    refused = watchbill.run("demo", environment={"WATCHBILL_CLAUDE": "/absent"}, check=False)
    assert refused.returncode == 1
    assert "Claude Code was not found" in refused.stderr
