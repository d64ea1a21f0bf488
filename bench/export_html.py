"""HTML export against claude-code-log, each run as a whole command on the same sessions.

The sessions are every real one in ../shared/corpus that holds a reply, or the largest COUNT.
Usage: python -m bench.export_html [COUNT]
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.report import Report
from watchbill.transcript import Transcript, find_sessions

PEER = "claude-code-log==1.7.0"
REPOSITORY = Path(__file__).parent.parent
CORPUS = REPOSITORY.parent / "shared/corpus/real/projects"


def install_peer() -> Path:
    folder = REPOSITORY / ".tools" / PEER.replace("==", "-")
    if not (command := folder / "bin/claude-code-log").exists():
        uv = shutil.which("uv") or REPOSITORY / ".tools/uv/bin/uv"
        subprocess.run([uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run([uv, "pip", "install", "--python", folder / "bin/python", PEER], check=True)
    return command


def cost(command: list[str | Path], page: Path, home: Path) -> tuple[float, float]:
    """Seconds on the clock, and on a processor."""
    page.unlink(missing_ok=True)
    environment = {"HOME": str(home), "TMPDIR": str(home), "PATH": os.defpath}
    started, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([*command, "-o", page], env=environment, check=True, capture_output=True)
    elapsed = time.perf_counter() - started
    if b"</html>" not in page.read_bytes():
        sys.exit(f"{command} wrote no page.")
    return elapsed, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def has_a_reply(path: Path) -> bool:
    return any(unit.response for unit in Transcript.read(path).tree.units)


def main() -> None:
    if not CORPUS.is_dir():
        print("Skipped: the corpus in ../shared is not here.")
        return
    commands = {
        "Watchbill": [Path(sys.executable).with_name("watchbill"), "export", "--format", "html"],
        "claude-code-log": [install_peer(), "convert", "--no-cache"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        home, page = Path(scratch), Path(scratch, "page.html")
        projects = shutil.copytree(CORPUS, home / "projects", copy_function=shutil.copyfile)
        sessions = sorted(filter(has_a_reply, find_sessions(projects)), key=os.path.getsize)
        sessions = sessions[-int(sys.argv[1]) if sys.argv[1:] else 0 :]
        # The first run of each compiles its modules.
        for command in commands.values():
            cost([*command, sessions[-1]], page, home)
        rounds = [
            [cost([*command, session], page, home) for command in commands.values()]
            for session in sessions
        ]
        megabytes = sum(map(os.path.getsize, sessions)) / 1e6
    report = Report(f"HTML export of {len(sessions)} sessions, {megabytes:.1f} MB, a command each")
    clock, processor = (
        [sum(costs[tool][measure] for costs in rounds) for tool in (0, 1)] for measure in (0, 1)
    )
    for name, seconds in zip(commands, clock, strict=True):
        report.figure(f"{name}, mean", seconds / len(sessions) * 1000, "ms")
    report.figure("times as fast", clock[1] / clock[0], "x", at_least=5)
    report.figure("times as fast, in processor time", processor[1] / processor[0], "x")
    report.finish()


if __name__ == "__main__":
    main()
