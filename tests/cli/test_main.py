import os
import re
import subprocess

from watchbill.cli.commands import COMMANDS


def test_help_version_and_wrong_usage(watchbill):
    listed = re.findall(r"^  ([a-z][a-z-]*)  ", watchbill.run("--help").stdout, re.MULTILINE)
    assert sorted(listed) == sorted(COMMANDS)
    assert re.fullmatch(r"watchbill \d\S+\n", watchbill.run("--version").stdout)
    for arguments, words in (
        (["explian"], "'explain'"),
        (["ls", "--all"], "--all"),
        (["rm"], "ID"),
    ):
        done = watchbill.run(*arguments, check=False)
        assert (done.returncode, done.stdout) == (2, "")
        assert words in done.stderr
    assert watchbill.daemon_pid() is None


def test_a_closed_pipe_is_quiet(watchbill):
    reading, writing = os.pipe()
    os.close(reading)
    for arguments in (["shutdown"], ["shutdown", "--json"]):
        command = [*watchbill.command, *arguments]
        done = subprocess.run(
            command, env=watchbill.environment, stdout=writing, stderr=subprocess.PIPE
        )
        assert done.stderr == b""
    os.close(writing)


def test_listing_imports_nothing_heavy(watchbill):
    watchbill.run("ls")
    timings = watchbill.run("ls", environment={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "typer" in imported
    assert not imported & {"asyncio", "http.client", "litestar", "psutil", "rich", "sqlite3"}


def test_an_unusable_state_folder_is_named(watchbill, sandbox):
    (sandbox.root / "file").touch()
    unusable = {"WATCHBILL_HOME": str(sandbox.root / "file/state")}
    done = watchbill.run("ls", environment=unusable, check=False)
    assert (done.returncode, "Cannot use the state folder" in done.stderr) == (1, True)
