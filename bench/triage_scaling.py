"""Whether triage takes linear time on text built to make a pattern backtrack.

Each stage runs on a repeated fragment, and on ten times as much, with the size limits off.
Linear time gives a ratio near 10, and quadratic time one near 100.
"""

import gc
import time
from collections.abc import Callable

from bench.report import Report
from watchbill.triage.artifact import build_artifact
from watchbill.triage.issues import Issue
from watchbill.triage.review import split_passages
from watchbill.triage.sanitiser import Limits, sanitise
from watchbill.triage.schema import REPORT_ROWS
from watchbill.triage.settings import Settings
from watchbill.triage.snapshot import extract_snapshot
from watchbill.triage.tripwire import find_phrase

SIZE = 16_384
ROUNDS = 5
UNLIMITED = Limits(2**40, 2**40)
FRAGMENTS = [
    *("[", "![", "[a](", "[a]((", "[a](()", "[a][", "](", "[a]: ", "[a]:\n", "[\n", "[\\", "- "),
    *("<", "<a", "<ab:", "<a b=", "<!--", "<details>", "<sub>", "&", "http:", "www.", " ", "\n"),
    *("a@", "a@1.", "a@b.c", "1."),
    *("`", "```json\n", "```a ", "|\n", "ignore all ", "\u200b", "é", "\u0301\u0323"),
]
SNAPSHOT = '\n```json\n{"scope": "session"}\n```\n'
STAGES: dict[str, Callable[[str], object]] = {
    "sanitiser": lambda text: sanitise(text, UNLIMITED),
    "snapshot": lambda text: extract_snapshot(text + SNAPSHOT + text, REPORT_ROWS),
    "tripwire": find_phrase,
    "review": split_passages,
}


def seconds(stage: Callable[[str], object], text: str) -> float:
    times = []
    for _ in range(ROUNDS):
        started = time.process_time()
        stage(text)
        times.append(time.process_time() - started)
    return min(times)


def repeated(fragment: str, size: int) -> str:
    return fragment * (size // len(fragment))


def main() -> None:
    gc.disable()
    report = Report(f"Triage on {len(FRAGMENTS)} repetitive inputs, CPU time, best of {ROUNDS}")
    for name, stage in STAGES.items():
        ratio, worst = max(
            (seconds(stage, repeated(each, SIZE * 10)) / seconds(stage, repeated(each, SIZE)), each)
            for each in FRAGMENTS
        )
        report.figure(f"{name}, 10x the size, worst ({worst!a})", ratio, "x", at_most=20)

    def whole(body: str) -> object:
        return build_artifact(Issue(number=1, body=body), Settings())

    slowest = max(seconds(whole, repeated(each, 65_536)) for each in FRAGMENTS)
    report.figure("a whole issue of GitHub's largest size, worst", slowest * 1000, "ms")
    report.finish()


if __name__ == "__main__":
    main()
