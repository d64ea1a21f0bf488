"""The asyncio chat."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, Self, Unpack, overload

from watchbill.headless.base import BaseChat, BasePendingTurn
from watchbill.headless.engine import Engine
from watchbill.headless.options import Options
from watchbill.model.turns import Output, Turn


class AsyncPendingTurn(BasePendingTurn[Output]):
    """`PendingTurn`, for asyncio. Cancelling a wait leaves the turn running."""

    async def wait(self, timeout: float | None = None, *, check: bool = True) -> Turn[Output]:
        with self._changes() as changed, suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not self.done:
                    await changed.wait()
                    changed.clear()
        return self._outcome(check)

    async def stream(self, *, check: bool = True) -> AsyncIterator[str]:
        pieces, sent = self._progress.pieces, 0
        with self._changes() as changed:
            while not self.done or sent < len(pieces):
                if sent < len(pieces):
                    yield pieces[sent]
                    sent += 1
                else:
                    await changed.wait()
                    changed.clear()
        self._outcome(check)

    @contextmanager
    def _changes(self) -> Iterator[asyncio.Event]:
        changed, loop = asyncio.Event(), asyncio.get_running_loop()

        def notify() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(changed.set)

        with self._progress.listening(notify):
            yield changed


class AsyncChat(BaseChat[Output]):
    """`Chat`, for asyncio. `on_permission` and `on_question` run on the loop, and may be async."""

    _loop: asyncio.AbstractEventLoop

    @overload
    def __init__(self, *, output: type[Output], **options: Unpack[Options]) -> None: ...

    @overload
    def __init__(
        self: "AsyncChat[Any]",
        *,
        output: Mapping[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> None: ...

    def __init__(self, *, output: Any = None, **options: Unpack[Options]) -> None:
        self._engine = Engine(output, options, self._invoke)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        await self.close(wait=kind is None)

    async def send(self, prompt: str, *, check: bool = True) -> Turn[Output]:
        """Run one turn. Cancelling this ends the turn and all it started."""
        pending = self.submit(prompt)
        try:
            return await pending.wait(check=check)
        except asyncio.CancelledError:
            self._engine.abandon(pending._progress)
            raise

    def submit(self, prompt: str) -> AsyncPendingTurn[Output]:
        self._loop = asyncio.get_running_loop()
        return AsyncPendingTurn(self._engine, self._engine.submit(prompt))

    async def close(self, *, wait: bool = True) -> None:
        try:
            if wait:
                await asyncio.to_thread(self._engine.close)
        finally:
            await asyncio.to_thread(self._engine.abort)

    def _invoke(self, function: Callable[[Any], Any], argument: Any) -> Any:
        async def call() -> Any:
            returned = function(argument)
            return await returned if inspect.isawaitable(returned) else returned

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result()
