"""What can be done to live sessions. Routes, and through them commands, call these."""

import asyncio
import json
import os
import secrets
import shutil
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from watchbill.claude import launch as claude
from watchbill.model.errors import ConflictError
from watchbill.model.session import Explanation, Launch, Session, State, urgency
from watchbill.model.signals import Launched, Seen, Stopping
from watchbill.model.status import Status
from watchbill.sessions import preparation, sources
from watchbill.sessions.handoff import hand_off
from watchbill.sessions.monitor import Monitor
from watchbill.sessions.preparation import Prepared
from watchbill.sessions.record import Record
from watchbill.sessions.roster import Roster
from watchbill.sessions.spool import Spool
from watchbill.system import processes
from watchbill.system.files import write_atomically
from watchbill.system.home import Home
from watchbill.system.tmux import Tmux

_START_UP_WAIT = 10.0
_NOTHING_TO_RESUME = "No saved conversation was found, so this is a new one."


class Fleet:
    def __init__(self, home: Home, roster: Roster, monitor: Monitor, tmux: Tmux) -> None:
        self.changes = roster.changes
        self.home = home
        self.roster = roster
        self.monitor = monitor
        self.tmux = tmux
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def sessions(self) -> list[Session]:
        return sorted(self.roster.sessions.values(), key=urgency)

    def get(self, reference: str) -> Session:
        return self.roster.sessions[self.roster.find(reference).id]

    def explain(self, reference: str) -> Explanation:
        record = self.roster.find(reference)
        evidence = self.roster.store.evidence(record.id)
        return Explanation(self.get(record.id), record.status.cause, evidence)

    def recent_directories(self) -> list[str]:
        return [path for path in self.roster.store.recent_directories() if os.path.isdir(path)]

    def terminal_command(self, reference: str) -> list[str]:
        record = self.roster.find(reference)
        if not record.running:
            raise ConflictError(f"Session {record.id} is not running. Resume it first.")
        return self.tmux.attach_command(record.id)

    def rename(self, reference: str, title: str) -> Session:
        record = self.roster.find(reference)
        return self.roster.save(replace(record, title=preparation.clean_title(title)))

    def mark_seen(self, reference: str) -> Session:
        record = self.roster.find(reference)
        if record.status.unread:
            self.roster.save(record, [sources.now(Seen())])
        return self.get(record.id)

    async def launch(self, request: Launch) -> Session:
        """Returns once Claude Code is up, is at a dialog, has died, or has taken too long."""
        preparation.check_launch(request)
        title = preparation.clean_title(request.title) if request.title else None
        environment = await asyncio.to_thread(preparation.launch_environment, request.environment)
        setup = preparation.first_setup(request, environment)
        record = Record(
            id=self._new_id(), created=time.time(), setup=setup, status=Status(), title=title
        )
        options = claude.Options(
            mode=setup.mode,
            model=setup.model,
            title=title,
            effort=setup.effort,
            prompt=request.prompt,
            arguments=setup.arguments,
        )
        async with self._locks[record.id]:
            prepared = await self._prepare(record, environment)
            try:
                await self._start(record, prepared, options)
            except Exception:
                self._erase(record.id)
                raise
        self.roster.store.note_directory(setup.directory)
        return await self._started(record.id)

    async def resume(self, reference: str, environment: Mapping[str, str] | None = None) -> Session:
        session_id = self.roster.find(reference).id
        async with self._locks[session_id]:
            self._require_resumable(self.roster.find(session_id))
            given = await asyncio.to_thread(preparation.launch_environment, environment)
            prepared = await self._prepare(self.roster.find(session_id), given)
            record = self.roster.find(session_id)
            self._require_resumable(record)
            options = _resume_options(record)
            if options.resume is None and record.status.cost_usd:
                prepared = replace(prepared, warnings=(*prepared.warnings, _NOTHING_TO_RESUME))
            await self._start(record, prepared, options)
        return await self._started(session_id)

    async def stop(self, reference: str) -> Session:
        """End the session's processes. Its row and its conversation stay."""
        session_id = self.roster.find(reference).id
        async with self._locks[session_id]:
            await self._stop(session_id)
            return self.get(session_id)

    async def remove(self, reference: str, force: bool = False) -> None:
        session_id = self.roster.find(reference).id
        async with self._locks[session_id]:
            if self.roster.find(session_id).running and not force:
                raise ConflictError(
                    f"Session {session_id} is still running. Stop it first, or use --force."
                )
            await self._stop(session_id)
            self._erase(session_id)

    def _new_id(self) -> str:
        while (candidate := secrets.token_hex(4)) in self.roster.records:
            pass
        return candidate

    def _require_resumable(self, record: Record) -> None:
        if record.running:
            raise ConflictError(f"Session {record.id} is already running.")
        conversation = record.status.conversation_id
        for other in self.roster.records.values():
            if conversation and other.running and other.status.conversation_id == conversation:
                raise ConflictError(f"That conversation is already open in session {other.id}.")

    async def _prepare(self, record: Record, environment: Mapping[str, str]) -> Prepared:
        return await asyncio.to_thread(
            preparation.prepare, self.home, record.id, record.setup, environment
        )

    async def _start(self, record: Record, prepared: Prepared, options: claude.Options) -> None:
        settings_file = self.home.folder("spool", record.id) / "settings.json"
        write_atomically(settings_file, json.dumps(prepared.settings, indent=2).encode())
        command = claude.build_command(prepared.binary, settings_file, options)
        # Stored before the pane exists, so that a crash in between leaves no unknown process.
        record = replace(record, running=True, warnings=prepared.warnings, session_file_stamp=0)
        self.roster.save(record, [sources.now(Launched(options.mode, options.starts_turn))])
        directory = Path(record.setup.directory)
        try:
            async with hand_off(self.home, command, directory, prepared.environment) as receiver:
                pid = await self.tmux.start(record.id, receiver)
        except Exception:
            await self.monitor.finish(self.monitor.follow(record.id, None))
            raise
        self.monitor.follow(record.id, pid)

    async def _started(self, session_id: str) -> Session:
        with self.changes.subscribe() as changes, suppress(TimeoutError):
            async with asyncio.timeout(_START_UP_WAIT):
                while self.get(session_id).state is State.STARTING:
                    await anext(changes)
        return self.get(session_id)

    async def _stop(self, session_id: str) -> None:
        if watch := self.monitor.watches.get(session_id):
            self.roster.save(watch.record, [sources.now(Stopping())])
            if watch.process:
                await asyncio.to_thread(processes.end_tree, watch.process)
            await self.monitor.finish(watch)

    def _erase(self, session_id: str) -> None:
        self.monitor.watches.pop(session_id, None)
        if session_id in self.roster.records:
            self.roster.remove(session_id)
        shutil.rmtree(Spool(self.home, session_id).folder, ignore_errors=True)


def _resume_options(record: Record) -> claude.Options:
    setup, status = record.setup, record.status
    conversation = status.conversation_id
    if conversation and not claude.has_transcript(Path(setup.config_directory), conversation):
        conversation = None
    # A resumed conversation brings back its own model, but not plan mode or the effort.
    return claude.Options(
        mode=status.mode or setup.mode,
        model=None if conversation else setup.model,
        title=record.title or status.chosen_title,
        effort=setup.effort and (status.effort or setup.effort),
        resume=conversation,
        arguments=claude.for_later_starts(setup.arguments) if conversation else setup.arguments,
    )
