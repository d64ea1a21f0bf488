"""The pytest plugin. It loads in every run, so it imports nothing until a test needs it."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from watchbill.testing.claude_code import ClaudeCode
    from watchbill.testing.live import LiveTests

_MARKER = "watchbill_live"
_FIXTURE: pytest.StashKey[ClaudeCode] = pytest.StashKey()
_LIVE: pytest.StashKey[LiveTests] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("watchbill", "testing Claude Code set-ups")
    group.addoption(
        "--watchbill-live",
        action="store_true",
        help=f"Run the tests marked {_MARKER}, on a real model. This costs money.",
    )
    group.addoption(
        "--watchbill-max-cost",
        type=float,
        default=1.0,
        metavar="USD",
        help="What all live tests together may spend (default: 1).",
    )
    parser.addini("watchbill_plugins", "Claude Code plugin folders to load.", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{_MARKER}(repeats=3, pass_rate=1.0): run on a real model, if --watchbill-live is given.",
    )
    if config.getoption("watchbill_live"):
        from watchbill.testing.live import LiveTests

        config.stash[_LIVE] = LiveTests(config, _MARKER, _FIXTURE)
        config.pluginmanager.register(config.stash[_LIVE])


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if _LIVE not in config.stash:
        for item in items:
            if item.get_closest_marker(_MARKER):
                item.add_marker(pytest.mark.skip(reason="needs --watchbill-live"))


@pytest.fixture
def claude_code(request: pytest.FixtureRequest) -> Iterator[ClaudeCode]:
    """The real Claude Code in a scratch home and workspace, on a model that you script."""
    from watchbill.model.errors import WatchbillError
    from watchbill.testing.claude_code import ClaudeCode

    live = request.config.stash[_LIVE] if request.node.get_closest_marker(_MARKER) else None
    try:
        budget = live.budget() if live else None
        made = ClaudeCode(request.config.getini("watchbill_plugins"), budget)
    except WatchbillError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    request.node.stash[_FIXTURE] = made
    yield made
    made._close()
    del request.node.stash[_FIXTURE]
    if live:
        live.charge(made.cost_usd)


# Last, and so only after a test that has otherwise passed.
@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    used = item.stash.get(_FIXTURE, None)
    if used and (problems := used._script_problems()):
        pytest.fail(f"The conversation did not go as scripted.\n{problems}", pytrace=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed and (used := item.stash.get(_FIXTURE, None)):
        parts = [used.transcript() or "No prompt was sent.", used._script_problems()]
        report.sections.append(("Claude Code conversation", "\n\n".join(filter(None, parts))))
