"""Sending prompts to sessions, one at a time each, and seeing that they arrive."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from watchbill.claude import keys
from watchbill.claude.input_box import skeleton
from watchbill.claude.prompt_trail import PromptTrail
from watchbill.model.errors import (
    ConflictError,
    InvalidInputError,
    UnavailableError,
    WatchbillError,
)
from watchbill.model.prompt import Delivery, Prompt
from watchbill.model.session import Session, State
from watchbill.sessions.fleet import Fleet
from watchbill.sessions.images import store_image
from watchbill.sessions.record import Record
from watchbill.sessions.typist import Typist, waiting_error
from watchbill.sessions.waiting import AT_WORK, wait_until
from watchbill.sessions.watch import Watch
from watchbill.system.keyboard import Keyboard
from watchbill.system.loops import until

logger = logging.getLogger(__name__)

LONGEST_TEXT = 100_000
MOST_IMAGES = 10

_START_UP_SECONDS = 30.0
_CONFIRM_SECONDS = 20.0
_INTERRUPT_SECONDS = 10.0
# How long the transcript may trail the hooks.
_TRANSCRIPT_LAG_SECONDS = 3.0


class Courier:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._unfinished: dict[str, Typist] = {}
        self._tidying: set[asyncio.Task[None]] = set()

    async def send(self, reference: str, prompt: Prompt) -> Delivery:
        """Returns once Claude Code has taken or queued the prompt, or with its reply if asked."""
        wording, session_id = _check(prompt), self._fleet.managed(reference).id
        self._watch(session_id)
        images = [store_image(self._fleet.home, session_id, each) for each in prompt.images]
        await wait_until(
            self._fleet, session_id, lambda now: now.state is not State.STARTING, _START_UP_SECONDS
        )
        async with self._locks[session_id]:
            trail = await self._deliver(session_id, wording, images)
        timed_out = prompt.wait
        if prompt.wait:
            with suppress(TimeoutError):
                async with asyncio.timeout(prompt.timeout):
                    await self._await_reply(session_id, trail)
                    timed_out = False
        return Delivery(
            session_id=session_id,
            state=self._fleet.get(session_id).state,
            changes=wording.changes,
            reply=trail.reply if prompt.wait and not timed_out else None,
            timed_out=timed_out,
        )

    async def interrupt(self, reference: str) -> Session:
        """Stop the turn. At rest no key is pressed: a second Esc there opens a menu."""
        session_id = self._fleet.managed(reference).id
        async with self._locks[session_id]:
            watch = self._watch(session_id)
            watch.poll()
            before = watch.record.status
            if before.state in (State.IDLE, State.FAILED):
                return self._fleet.get(session_id)
            if not before.ready:
                raise ConflictError(f"Session {session_id} is still starting. Stop it instead.")
            if before.agents and not before.turn_open:
                raise ConflictError(
                    "Only background subagents are at work, and an interrupt does not reach them."
                )
            await Keyboard(self._fleet.tmux, session_id).press(keys.INTERRUPT)

            def stopped(now: Session) -> bool:
                at_rest = now.state not in (*AT_WORK, State.NEEDS_INPUT)
                return at_rest or (now.subagents > 0 and not watch.record.status.turn_open)

            waited = await wait_until(self._fleet, session_id, stopped, _INTERRUPT_SECONDS)
        # A queued prompt begins its turn as soon as the last one is interrupted.
        if waited.timed_out and watch.record.status.turn_at == before.turn_at:
            raise UnavailableError(f"Session {session_id} did not stop. Look at its terminal.")
        return waited.session

    async def _deliver(
        self, session_id: str, wording: keys.Wording, images: Sequence[Path]
    ) -> PromptTrail:
        watch = self._watch(session_id)
        if watch.record.status.state is State.NEEDS_INPUT:
            raise waiting_error(session_id, watch.record.status.activity)
        await self._tidy(session_id)
        typist = Typist(watch, Keyboard(self._fleet.tmux, session_id))
        try:
            await typist.fill(wording.text, images)
            trail, typed_at = PromptTrail(_transcript(watch.record), wording.text), time.time()
            await typist.submit(wording.text)
            # No hook tells of a command, and the user's settings can switch hooks off.
            unheard = wording.is_command or not watch.record.status.hooks_heard
            if not (await typist.see_sent(wording.text) and unheard):
                await _confirm(watch, trail, wording.text, typed_at)
        except WatchbillError:
            if typist.left_traces:
                self._unfinished[session_id] = typist
                task = asyncio.create_task(self._tidy_once_answered(session_id))
                self._tidying.add(task)
                task.add_done_callback(self._tidying.discard)
            raise
        return trail

    async def _await_reply(self, session_id: str, trail: PromptTrail) -> None:
        worked_at = time.monotonic()
        while True:
            record = self._fleet.roster.find(session_id)
            trail.read(_transcript(record))
            if trail.overtaken or record.status.state is State.NEEDS_INPUT:
                return
            if record.status.state in AT_WORK:
                worked_at = time.monotonic()
            elif trail.answered or time.monotonic() - worked_at > _TRANSCRIPT_LAG_SECONDS:
                return
            await asyncio.sleep(0.1)

    async def _tidy_once_answered(self, session_id: str) -> None:
        """A dialog came between the paste and the Enter, and hides the box until it is answered."""
        with suppress(WatchbillError):
            while session_id in self._unfinished:
                await wait_until(
                    self._fleet, session_id, lambda now: now.state is not State.NEEDS_INPUT, None
                )
                async with self._locks[session_id]:
                    await self._tidy(session_id)

    async def _tidy(self, session_id: str) -> None:
        if (typist := self._unfinished.pop(session_id, None)) is None:
            return
        try:
            await typist.undo()
        except WatchbillError as error:
            if self._fleet.get(session_id).state is State.NEEDS_INPUT:
                self._unfinished[session_id] = typist
            else:
                logger.warning("An unsent text stays in session %s: %s", session_id, error)

    def _watch(self, session_id: str) -> Watch:
        if watch := self._fleet.monitor.watches.get(session_id):
            return watch
        raise ConflictError(f"Session {session_id} is not running. Resume it first.")


async def _confirm(watch: Watch, trail: PromptTrail, text: str, typed_at: float) -> None:
    """Older versions fire no hook for a prompt that they queue, but the transcript has it."""

    def confirmed() -> bool:
        if watch.record.running:
            watch.poll()
        trail.read(_transcript(watch.record))
        opening, at = watch.last_prompt
        heard = at > typed_at and skeleton(text).startswith(skeleton(opening))
        return heard or trail.queued or trail.taken

    await until(lambda: confirmed() or not watch.record.running, _CONFIRM_SECONDS)
    if not confirmed():
        raise UnavailableError(
            f"Session {watch.id} did not confirm the prompt. Look at it before you send that again."
        )


def preview(text: str) -> keys.Wording:
    if len(text.encode()) > LONGEST_TEXT:
        raise InvalidInputError(
            f"A prompt may be {LONGEST_TEXT:,} bytes. Put it in a file and name that."
        )
    return keys.word(text)


def _check(prompt: Prompt) -> keys.Wording:
    if len(prompt.images) > MOST_IMAGES:
        raise InvalidInputError(f"A prompt may have {MOST_IMAGES} images.")
    wording = preview(prompt.text)
    if not wording.text and not prompt.images:
        raise InvalidInputError("The prompt is empty.")
    if wording.changes and not prompt.accept_changes:
        raise InvalidInputError(f"It would not arrive as written. {' '.join(wording.changes)}")
    return wording


def _transcript(record: Record) -> Path | None:
    return Path(record.status.transcript_path) if record.status.transcript_path else None
