import json


def verdicts(report):
    return {check["name"]: check["verdict"] for check in report["checks"]}


def test_a_healthy_machine(watchbill):
    report = watchbill.json("doctor")
    assert report["ok"]
    assert {"claude": "ok", "tmux": "ok", "daemon": "ok"}.items() <= verdicts(report).items()
    assert watchbill.daemon_pid() is None
    watchbill.run("ls")
    assert f"pid {watchbill.daemon_pid()}" in watchbill.run("doctor").stdout


def test_missing_programs_are_named_by_doctor_and_by_new(watchbill, tmp_path):
    bare = {"PATH": str(tmp_path), "WATCHBILL_CLAUDE": None}
    done = watchbill.run("doctor", "--json", environment=bare, check=False)
    expected = {"claude": "failed", "tmux": "failed", "git": "warning"}
    assert done.returncode == 1
    assert expected.items() <= verdicts(json.loads(done.stdout)).items()

    done = watchbill.run("new", environment=bare, check=False)
    assert (done.returncode, "tmux is not installed" in done.stderr) == (1, True)
    watchbill.run("shutdown")

    done = watchbill.run("new", environment={"WATCHBILL_CLAUDE": "/no/claude"}, check=False)
    assert (done.returncode, "Claude Code was not found" in done.stderr) == (1, True)
    assert watchbill.json("ls") == []
