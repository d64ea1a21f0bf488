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
CHAIN_ROUNDS = 5


def fastest(works: list[Callable[[], object]], rounds: int) -> list[float]:
    """Each work's least CPU time. They take turns, so that a busy moment hits them alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            gc.collect()
            start = time.process_time()
            work()
            taken.append(time.process_time() - start)
    return [min(taken) for taken in times]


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
    bare, ours = fastest([lambda: parse(paths), lambda: read(paths)], ROUNDS)
    report.figure("json.loads on each line", megabytes / bare, "MB/s")
    report.figure("Reading, with the tree", megabytes / ours, "MB/s")
    report.figure("Our time, to that of json.loads", ours / bare, "times", at_most=1)

    with tempfile.TemporaryDirectory() as scratch:
        short, long = (write_chain(Path(scratch, str(n)), n) for n in (20_000, 200_000))
        works = [
            lambda: Transcript.read(short).tree.branch(),
            lambda: Transcript.read(long).tree.branch(),
        ]
        short_time, long_time = fastest(works, CHAIN_ROUNDS)
    report.figure("A chain of 20,000 lines", short_time * 1000, "ms")
    report.figure("A chain of 200,000 lines", long_time * 1000, "ms")
    report.figure("The longer, to the shorter", long_time / short_time, "times", at_most=13)
    report.finish()


if __name__ == "__main__":
    main()
