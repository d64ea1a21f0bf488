"""Watchbill and the pinned Claude Code in a scratch home, for a benchmark to measure."""

import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.command_line import Watchbill
from watchbill.claude.sandbox import Sandbox
from watchbill.claude.scripted import ScriptedModel

_FETCH_CLAUDE = Path(__file__).parent.parent / "scripts/fetch-claude"


@contextmanager
def scratch_watchbill() -> Iterator[Watchbill]:
    binary = Path(subprocess.check_output([_FETCH_CLAUDE], text=True).strip())
    with (
        ScriptedModel() as model,
        Sandbox(binary, model.url) as sandbox,
        closing(Watchbill(sandbox)) as watchbill,
    ):
        model.always("Done.")
        yield watchbill


def start_sessions(watchbill: Watchbill, count: int) -> list[str]:
    """Real sessions, one after another, each idle after its first turn."""
    ids = []
    for number in range(count):
        ids.append(watchbill.json("new", "--prompt", f"Task {number}")["id"])
        watchbill.wait_for(ids[-1], "idle", unread=True)
    return ids
