"""Reading transcripts into trees, against bare `json.loads`, and against the length of a chain.

python -m bench.read_transcripts [FOLDER]
"""

import gc
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.report import Report
from tests.support.transcripts import call, chain, jsonl, prompt, reply, result
from watchbill.transcript import Transcript

CORPUS = Path(__file__).parent.parent.parent / "shared/corpus/real"
ROUNDS = 15
CHAIN_ROUNDS = 3


def cpu_time(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def fastest(measures: list[Callable[[], float]], rounds: int) -> list[float]:
    """The least of each measure. They take turns, so that a busy moment hits them alike."""
    taken = [[measure() for measure in measures] for _ in range(rounds)]
    return [min(times) for times in zip(*taken, strict=True)]


def chain_time(path: Path, times: int) -> float:
    return sum(cpu_time(lambda: Transcript.read(path).tree.branch()) for _ in range(times)) / times


def parse(paths: list[Path]) -> None:
    for path in paths:
        with path.open("rb") as file:
            for line in file:
                if not line.isspace():
                    json.loads(line)


def read(paths: list[Path]) -> None:
    for path in paths:
        _ = Transcript.read(path).tree


def write_chain(path: Path, length: int) -> Path:
    turns = (
        (
            prompt(f"p{n}"),
            call(f"c{n}", None, f"t{n}"),
            result(f"r{n}", None, f"t{n}"),
            reply(f"a{n}"),
        )
        for n in range(length // 4)
    )
    path.write_bytes(jsonl(*chain(*(record for turn in turns for record in turn))))
    return path


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else CORPUS
    paths = sorted(folder.rglob("*.jsonl"))
    if not paths:
        sys.exit(f"There are no transcripts in {folder}. Name a folder that has some.")
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    report = Report(f"Reading {len(paths)} transcripts ({megabytes:.1f} MB), in CPU time")
    bare, ours = fastest(
        [lambda: cpu_time(lambda: parse(paths)), lambda: cpu_time(lambda: read(paths))], ROUNDS
    )
    report.figure("json.loads on each line", megabytes / bare, "MB/s")
    report.figure("Reading, with the tree", megabytes / ours, "MB/s")
    report.figure("Our time, to that of json.loads", ours / bare, "times", at_most=1)

    with tempfile.TemporaryDirectory() as scratch:
        short, long = (write_chain(Path(scratch, str(n)), n) for n in (20_000, 200_000))
        # Ten short runs to one long, or a short one alone would more often catch a quiet moment.
        measures = [lambda: chain_time(short, 10), lambda: chain_time(long, 1)]
        short_time, long_time = fastest(measures, CHAIN_ROUNDS)
    report.figure("A chain of 20,000 lines", short_time * 1000, "ms")
    report.figure("A chain of 200,000 lines", long_time * 1000, "ms")
    report.figure("The longer, to the shorter", long_time / short_time, "times", at_most=13)
    report.finish()


if __name__ == "__main__":
    main()
