"""The blocking chat."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self, Unpack, overload

from watchbill.headless.base import BaseChat, BasePendingTurn
from watchbill.headless.engine import Engine
from watchbill.headless.options import Options
from watchbill.model.turns import Output, Turn


class PendingTurn(BasePendingTurn[Output]):
    """A turn that was submitted, and may still be queued or running."""

    def wait(self, timeout: float | None = None, *, check: bool = True) -> Turn[Output]:
        """Raises TurnError if the turn failed, unless `check` is false.

        Raises TimeoutError after `timeout` seconds. The turn then goes on.
        """
        __tracebackhide__ = True
        deadline = time.monotonic() + (threading.TIMEOUT_MAX / 2 if timeout is None else timeout)
        with self._changes() as changed:
            while not self.done and changed.wait(deadline - time.monotonic()):
                changed.clear()
        return self._outcome(check)

    def stream(self, *, check: bool = True) -> Iterator[str]:
        """The agent's text, piece by piece as it is written. Ends as `wait` does."""
        pieces, sent = self._progress.pieces, 0
        with self._changes() as changed:
            while not self.done or sent < len(pieces):
                if sent < len(pieces):
                    yield pieces[sent]
                    sent += 1
                else:
                    changed.wait()
                    changed.clear()
        self._outcome(check)

    @contextmanager
    def _changes(self) -> Iterator[threading.Event]:
        changed = threading.Event()
        try:
            with self._progress.listening(changed.set):
                yield changed
        except KeyboardInterrupt:
            self._engine.abandon(self._progress)
            raise


class Chat(BaseChat[Output]):
    """A conversation with Claude Code. Its process starts with the first prompt.

    With `output`, a type or a JSON Schema, every turn must end in a value of that shape.
    """

    @overload
    def __init__(self, *, output: type[Output], **options: Unpack[Options]) -> None: ...

    @overload
    def __init__(
        self: "Chat[Any]", *, output: Mapping[str, Any] | None = None, **options: Unpack[Options]
    ) -> None: ...

    def __init__(self, *, output: Any = None, **options: Unpack[Options]) -> None:
        self._engine = Engine(output, options, lambda function, argument: function(argument))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.close(wait=kind is None)

    def send(self, prompt: str, *, check: bool = True) -> Turn[Output]:
        """Run one turn. Raises TurnError if it fails, unless `check` is false."""
        __tracebackhide__ = True
        return self.submit(prompt).wait(check=check)

    def submit(self, prompt: str) -> PendingTurn[Output]:
        """Queue a turn and return at once."""
        return PendingTurn(self._engine, self._engine.submit(prompt))

    def close(self, *, wait: bool = True) -> None:
        """Wait for submitted turns. Or, without `wait`, end them and all they started."""
        try:
            if wait:
                self._engine.close()
        finally:
            self._engine.abort()
