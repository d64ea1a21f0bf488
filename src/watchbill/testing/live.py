"""Tests on a real model: repeated, held to a budget, and reported as one result."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from watchbill.model.errors import ConflictError
from watchbill.model.turns import FailureKind
from watchbill.testing.claude_code import ClaudeCode

# A test can bring these about on purpose. Any other failure says nothing of the model's choices.
_DELIBERATE = (FailureKind.PROMPT_BLOCKED, FailureKind.INTERRUPTED)
_SUMMARY = "watchbill_live"

Reports = list[pytest.TestReport]


@dataclass(frozen=True)
class Sampling:
    repeats: int = 3
    pass_rate: float = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.repeats, int) or self.repeats < 1 or not 0 < self.pass_rate <= 1:
            raise ValueError("repeats must be 1 or more, and pass_rate above 0 and at most 1")


class LiveTests:
    def __init__(
        self, config: pytest.Config, marker: str, fixture: pytest.StashKey[ClaudeCode]
    ) -> None:
        self._cap: float = config.getoption("watchbill_max_cost")
        if not 0 < self._cap < 1e9:
            raise pytest.UsageError("--watchbill-max-cost must be a number above zero.")
        self._share: float = self._cap / getattr(config, "workerinput", {}).get("workercount", 1)
        self._marker = marker
        self._fixture = fixture
        self._spent = 0.0
        self._breakage: str | None = None
        self._summaries: list[str] = []

    def budget(self) -> float:
        if self._spent >= self._share:
            raise ConflictError(
                f"The live tests have spent their budget of ${self._cap:g}. "
                "Raise it with --watchbill-max-cost."
            )
        return self._share - self._spent

    def charge(self, cost_usd: float) -> None:
        self._spent += cost_usd

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        for item in items:
            try:
                self._sampling(item)
            except (TypeError, ValueError) as error:
                raise pytest.UsageError(f"{item.nodeid}: {self._marker}: {error}") from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> bool | None:
        if not (sampling := self._sampling(item)):
            return None
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        for report in self._repeat(item, nextitem, sampling):
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        if call.when == "call":
            self._breakage = self._find_breakage(item, call)
        yield

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # From the reports, since those are all that reaches the main process under xdist.
        if report.when == "teardown" and (summary := dict(report.user_properties).get(_SUMMARY)):
            self._summaries.append(f"{report.nodeid}: {summary}")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._summaries:
            terminalreporter.section("live tests")
            terminalreporter.write_line("\n".join(self._summaries))

    def _sampling(self, item: pytest.Item) -> Sampling | None:
        mark = item.get_closest_marker(self._marker)
        return Sampling(*mark.args, **mark.kwargs) if mark else None

    def _repeat(
        self, item: pytest.Item, nextitem: pytest.Item | None, sampling: Sampling
    ) -> Reports:
        """Run with fresh fixtures each time. One run's reports then stand for all."""
        passed: list[Reports] = []
        failed: list[Reports] = []
        spent_before = self._spent
        for _ in range(sampling.repeats):
            self._breakage = None
            reports = runtestprotocol(item, log=False, nextitem=nextitem)
            if self._breakage:
                return self._as_error(reports, self._breakage)
            if any(each.skipped or (each.failed and each.when != "call") for each in reports):
                return reports
            (failed if any(each.failed for each in reports) else passed).append(reports)
        enough = len(passed) / sampling.repeats >= sampling.pass_rate
        chosen = passed[-1] if enough else failed[-1]
        summary = (
            f"passed {len(passed)} of {sampling.repeats} runs, needing {sampling.pass_rate:.0%}, "
            f"for ${self._spent - spent_before:.4f}"
        )
        chosen[-1].user_properties.append((_SUMMARY, summary))
        return chosen

    def _find_breakage(self, item: pytest.Item, call: pytest.CallInfo[None]) -> str | None:
        used = item.stash.get(self._fixture, None)
        conversation = f"\n\n{used.transcript()}" if used else ""
        for turn in used.turns if used else ():
            if turn.error and turn.error.kind not in _DELIBERATE:
                return f"{turn.error.kind}: {turn.error.message}{conversation}"
        verdicts = (AssertionError, pytest.fail.Exception, pytest.skip.Exception)
        if call.excinfo and not call.excinfo.errisinstance(verdicts):
            return f"{call.excinfo.getrepr(style='short')}{conversation}"
        return None

    def _as_error(self, reports: Reports, reason: str) -> Reports:
        """pytest counts a failure as an error only outside the call phase."""
        setup, *_, teardown = reports
        setup.outcome = "failed"
        setup.longrepr = f"The live run broke, so it says nothing of the model.\n{reason}"
        return [setup, teardown]
