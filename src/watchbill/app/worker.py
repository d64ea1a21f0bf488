"""Runs heavy reading in another process, which leaves when it has been idle for a while.

A thread would not do: it shares the interpreter with the loop that carries keystrokes, and the
memory that a large transcript takes is never given back to the system.
"""

import asyncio
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import msgspec

from watchbill.model.errors import UnavailableError, WatchbillError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_LENGTH_BYTES = 8
_NICENESS = 5


class Worker:
    """One call at a time, in order of arrival. Module state lasts as long as the process."""

    def __init__(self, idle_seconds: float = 60, call_seconds: float = 180) -> None:
        self._call_seconds = call_seconds
        self._idle_seconds = idle_seconds
        self._turn = asyncio.Lock()
        self._process: asyncio.subprocess.Process | None = None
        self._stopped: asyncio.subprocess.Process | None = None
        self._timer: asyncio.TimerHandle | None = None

    async def run(
        self,
        function: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        call = pickle.dumps((function, arguments, keywords))
        async with self._turn:
            if self._timer:
                self._timer.cancel()
            try:
                answer = await self._ask(call)
            except BaseException:
                # Whatever it says next would be taken for the answer to another call.
                self._stop()
                raise
            self._timer = asyncio.get_running_loop().call_later(self._idle_seconds, self._stop)
        result, failure = pickle.loads(answer)
        if failure:
            raise failure
        return cast(Result, result)

    def _stop(self) -> None:
        """End the process, and with it all that it remembers. The next call starts another."""
        if process := self._process:
            self._process, self._stopped = None, process
            with suppress(ProcessLookupError):
                process.kill()

    async def stop_when_cancelled(self) -> None:
        try:
            await asyncio.Event().wait()
        finally:
            self._stop()
            if self._stopped:
                await self._stopped.communicate()

    async def _ask(self, call: bytes) -> bytes:
        try:
            async with asyncio.timeout(self._call_seconds):
                return await self._exchange(call)
        except TimeoutError:
            raise UnavailableError(
                f"Reading the history took more than {self._call_seconds:g} seconds, and was ended."
            ) from None
        except (asyncio.IncompleteReadError, ConnectionError) as error:
            raise UnavailableError(
                "The process that reads the history ended early. Try again."
            ) from error

    async def _exchange(self, call: bytes) -> bytes:
        if self._process is None or self._process.returncode is not None:
            pipe = asyncio.subprocess.PIPE
            self._process = await asyncio.create_subprocess_exec(
                sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, process_group=0
            )
        calls, answers = self._process.stdin, self._process.stdout
        assert calls
        assert answers
        calls.write(call)
        await calls.drain()
        return await answers.readexactly(int.from_bytes(await answers.readexactly(_LENGTH_BYTES)))


def as_json(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> bytes:
    return msgspec.json.encode(function(*arguments, **keywords))


def _serve() -> None:
    """Answer calls until the pipe closes, as it does when the daemon dies."""
    os.nice(_NICENESS)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError, BrokenPipeError):
        while True:
            answer = pickle.dumps(_outcome(*pickle.load(sys.stdin.buffer)))
            answers.write(len(answer).to_bytes(_LENGTH_BYTES))
            answers.write(answer)
            answers.flush()


def _outcome(
    function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> tuple[Any, Exception | None]:
    try:
        return function(*arguments, **keywords), None
    except (WatchbillError, OSError) as error:
        return None, error
    except Exception:
        return None, RuntimeError(traceback.format_exc())


if __name__ == "__main__":
    _serve()
