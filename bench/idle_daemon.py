"""What the daemon costs while its sessions are idle and one dashboard is listening.

    python -m bench.idle_daemon [--sessions N] [--seconds S] [--real]

Fifty real Claude Codes need more memory than a small machine has, so all but one of the sessions
run a program that reports its start through the real hook and then sleeps. `--real` runs them all.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import psutil

from bench.report import Report
from bench.scratch import scratch_watchbill, start_sessions
from tests.support.api import Api
from tests.support.command_line import Watchbill

SETTLING_SECONDS = 5

# Questions about the build, which come with no session's variable, go to the real binary.
SLEEPER = """\
#!{python} -IS
import json, os, subprocess, sys, uuid
if "WATCHBILL_SESSION" not in os.environ:
    os.execv({binary!r}, [{binary!r}, *sys.argv[1:]])
settings = next(word[11:] for word in sys.argv if word.startswith("--settings="))
hook = json.load(open(settings))["hooks"]["SessionStart"][-1]["hooks"][0]
event = dict(hook_event_name="SessionStart", source="startup", session_id=str(uuid.uuid4()))
subprocess.run(hook["command"], shell=True, input=json.dumps(event).encode(),
               env=os.environ | dict(CLAUDE_PID=str(os.getpid())))
os.execvp("sleep", ["sleep", "3600"])
"""


def start_sleepers(watchbill: Watchbill, count: int) -> None:
    program = Path(watchbill.sandbox.root, "sleeper")
    program.write_text(SLEEPER.format(python=sys.executable, binary=str(watchbill.sandbox.binary)))
    program.chmod(0o700)
    for _ in range(count):
        session = watchbill.json("new", environment={"WATCHBILL_CLAUDE": str(program)})
        watchbill.wait_for(session["id"], "idle")


def cpu_seconds(process: psutil.Process) -> float:
    """Its own, and that of the commands it has run."""
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--real", action="store_true")
    options = parser.parse_args()
    real = options.sessions if options.real else 1
    report = Report(
        f"Idle daemon, {options.sessions} sessions ({real} real), {options.seconds:g} s"
    )
    with scratch_watchbill() as watchbill:
        start_sessions(watchbill, real)
        start_sleepers(watchbill, options.sessions - real)
        daemon = psutil.Process(watchbill.daemon_pid())
        with Api(watchbill).socket("/api/events") as events:
            states = [session["state"] for session in json.loads(events.recv(60))["sessions"]]
            if states != ["idle"] * options.sessions:
                sys.exit(f"Not every session is idle: {states}")
            time.sleep(SETTLING_SECONDS)
            before = cpu_seconds(daemon)
            time.sleep(options.seconds)
            share = (cpu_seconds(daemon) - before) / options.seconds
            report.figure("CPU, of one core", share * 100, "%", at_most=1)
            report.figure("Resident memory", daemon.memory_info().rss / 1e6, "MB", at_most=120)
    report.finish()


if __name__ == "__main__":
    main()
