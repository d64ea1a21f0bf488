"""The loops that keep every running session's state current."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress

from msgspec.structs import replace

from watchbill.claude.screen import blocking_dialog
from watchbill.model.errors import UnavailableError
from watchbill.model.session import Reason, State
from watchbill.model.signals import DialogSeen, Exited
from watchbill.sessions import sources
from watchbill.sessions.roster import Roster
from watchbill.sessions.spool import ORDER_FILE, Spool
from watchbill.sessions.watch import Watch
from watchbill.system import processes
from watchbill.system.home import Home
from watchbill.system.tmux import Tmux
from watchbill.system.writes import written_folders

logger = logging.getLogger(__name__)

_BRISK = 0.1
_CALM = 2.0
_HOUSEKEEPING = 20.0
_EARLY_LIFE = 10.0
_OUTPUT_LINES = 60


class Monitor:
    def __init__(self, home: Home, roster: Roster, tmux: Tmux) -> None:
        self.watches: dict[str, Watch] = {}
        self._home = home
        self._roster = roster
        self._tmux = tmux
        self._stirred = asyncio.Event()
        self._finishing = asyncio.Lock()

    async def adopt(self) -> None:
        """Pick up the sessions that were running when the last daemon stopped."""
        running = [
            record
            for record in self._roster.records.values()
            if record.running and not record.outside
        ]
        # A stored pid may be another program's by now. Only tmux can vouch for one.
        panes = await self._tmux.panes() if running else {}
        for record in running:
            pane = panes.get(record.id)
            watch = self.follow(record.id, pane.pid if pane and not pane.dead else None)
            with _surviving(record.id):
                await (self._drain(watch) if watch.process else self.finish(watch))

    def follow(self, session_id: str, pid: int | None) -> Watch:
        self._home.folder("spool", session_id)
        process = processes.find(pid) if pid else None
        watch = Watch(self._roster, session_id, Spool(self._home, session_id), process)
        if watch.record.status.reason is Reason.DIALOG:
            watch.dialog = watch.record.status.activity
        self.watches[session_id] = watch
        self._stirred.set()
        return watch

    async def finish(self, watch: Watch) -> None:
        """Record that a session's process has gone, with its last words, and clear its pane."""
        async with self._finishing:
            if self.watches.get(watch.id) is not watch:
                return
            await self._drain(watch)
            exited = sources.now(await self._read_exit(watch.id), sources.PROCESS)
            self._roster.save(replace(watch.record, running=False), [exited])
            del self.watches[watch.id]
            await self._tmux.kill(watch.id)

    async def listen_to_spools(self) -> None:
        """The quick path for hooks. Polling covers for it where the system refuses a watch."""
        try:
            async with aclosing(written_folders(self._home.folder("spool"), ORDER_FILE)) as writes:
                async for session_ids in writes:
                    for session_id in session_ids:
                        if watch := self.watches.get(session_id):
                            with _surviving(session_id):
                                await self._drain(watch)
                    self._stirred.set()
        except (OSError, RuntimeError) as error:
            logger.warning("Spools cannot be watched, so they are polled: %s", error)

    async def poll(self) -> None:
        """Lively sessions ten times a second, and the rest every two seconds."""
        next_round = 0.0
        while True:
            everyone = time.monotonic() >= next_round
            if everyone:
                next_round = time.monotonic() + _CALM
            for watch in list(self.watches.values()):
                # One that was removed while another was being visited has no record any more.
                if self.watches.get(watch.id) is watch and (everyone or _is_lively(watch)):
                    with _surviving(watch.id):
                        await self._visit(watch, thoroughly=everyone or _is_young(watch))
            await asyncio.sleep(_BRISK)
            self._stirred.clear()
            if not any(map(_is_lively, self.watches.values())):
                with suppress(TimeoutError):
                    async with asyncio.timeout(next_round - time.monotonic()):
                        await self._stirred.wait()

    async def keep_house(self) -> None:
        while True:
            await asyncio.sleep(_HOUSEKEEPING)
            with _surviving("list"):
                self._roster.look_around(watch.record for watch in self.watches.values())
            for watch in self.watches.values():
                with _surviving(watch.id):
                    if not watch.spool.folder.is_dir():
                        self._home.folder("spool", watch.id)
                    if watch.poll():
                        watch.reopen_spool()
                        watch.spool.sweep()

    async def _visit(self, watch: Watch, *, thoroughly: bool) -> None:
        await self._drain(watch)
        in_doubt = thoroughly or watch.may_be_leaving
        if in_doubt and not (watch.process and processes.is_alive(watch.process)):
            await self.finish(watch)
        elif thoroughly and (watch.record.status.state is State.STARTING or watch.dialog):
            await self._look_for_dialog(watch)

    async def _drain(self, watch: Watch) -> None:
        while self.watches.get(watch.id) is watch and not watch.poll():
            await asyncio.sleep(0)

    async def _look_for_dialog(self, watch: Watch) -> None:
        with suppress(UnavailableError):
            dialog = blocking_dialog(await self._tmux.capture(watch.id))
            if dialog != watch.dialog and self.watches.get(watch.id) is watch:
                self._roster.save(watch.record, [sources.now(DialogSeen(dialog), sources.SCREEN)])
                watch.dialog = dialog

    async def _read_exit(self, session_id: str) -> Exited:
        # tmux calls a pane dead only once it has read the last of its output.
        deadline = time.monotonic() + _CALM
        while (pane := (await self._tmux.panes()).get(session_id)) and not pane.dead:
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(0.02)
        if pane is None:
            return Exited(None, "")
        screen = await self._tmux.capture(session_id, history=_OUTPUT_LINES)
        lines = [line.rstrip() for line in screen.splitlines() if "Pane is dead" not in line]
        return Exited(pane.exit_code, "\n".join(lines).strip("\n"))


def _is_young(watch: Watch) -> bool:
    starting = watch.record.status.state is State.STARTING
    return starting and time.monotonic() - watch.started < _EARLY_LIFE


def _is_lively(watch: Watch) -> bool:
    status = watch.record.status
    return status.state not in (State.IDLE, State.FAILED) or status.wake_at is not None


@contextmanager
def _surviving(session_id: str) -> Iterator[None]:
    """One session's trouble, such as a full disk, must not stop the others. It is tried again."""
    try:
        yield
    except (OSError, sqlite3.Error, UnavailableError) as error:
        logger.warning("Session %s could not be updated: %s", session_id, error)
    except Exception:
        logger.exception("Session %s could not be updated", session_id)
