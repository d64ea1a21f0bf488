"""`watchbill ls` against `claude agents --json`: whole processes, in turns, on the same sessions.

python -m bench.list_sessions [--sessions N] [--runs N]
"""

import argparse
import statistics
import subprocess
import sys
import time

from bench.report import Report
from bench.scratch import scratch_watchbill, start_sessions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=5)
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    report = Report(f"Listing {options.sessions} sessions, median of {options.runs} runs")
    with scratch_watchbill() as watchbill:
        start_sessions(watchbill, options.sessions)
        workspace = watchbill.sandbox.workspace
        commands = {
            "watchbill ls": [*watchbill.command, "ls"],
            "claude agents --json": [watchbill.sandbox.binary, "agents", "--json"],
        }
        times: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(options.runs):
            for name, command in commands.items():
                started = time.perf_counter()
                listing = subprocess.check_output(
                    command, env=watchbill.environment, cwd=workspace, stdin=subprocess.DEVNULL
                )
                times[name].append((time.perf_counter() - started) * 1000)
                if listing.count(bytes(workspace)) < options.sessions:
                    sys.exit(f"`{name}` did not list every session.")
    ours, theirs = (statistics.median(samples) for samples in times.values())
    report.figure("claude agents --json", theirs, "ms")
    report.figure("watchbill ls", ours, "ms")
    report.figure("Ratio", ours / theirs, at_most=1.5)
    report.finish()


if __name__ == "__main__":
    main()
