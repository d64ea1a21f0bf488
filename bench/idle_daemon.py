"""What the daemon costs while its sessions are idle and one dashboard is listening.

python -m bench.idle_daemon [--sessions N] [--seconds S]
"""

import argparse
import json
import sys
import time

import psutil

from bench.report import Report
from bench.scratch import SETTLING_SECONDS, scratch_watchbill, start_sessions
from tests.support.api import Api


def cpu_seconds(process: psutil.Process) -> float:
    """Its own, and that of the commands it has run."""
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    report = Report(f"Idle daemon, {options.sessions} sessions, {options.seconds:g} s")
    with scratch_watchbill() as watchbill:
        start_sessions(watchbill, options.sessions)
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
