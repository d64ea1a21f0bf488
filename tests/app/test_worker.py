import asyncio
import os
import signal

import pytest

from watchbill.app.references import resolve
from watchbill.app.worker import Worker
from watchbill.model.errors import InvalidInputError, UnavailableError
from watchbill.system import processes


def with_worker(scenario, **options):
    async def run():
        worker = Worker(**options)
        ending = asyncio.create_task(worker.stop_when_cancelled())
        try:
            async with asyncio.timeout(120):
                await scenario(worker)
        finally:
            ending.cancel()
            await asyncio.gather(ending, return_exceptions=True)

    asyncio.run(run())


def test_calls_run_in_one_other_process_and_each_gets_its_own_answer():
    async def scenario(worker):
        sizes = [3_000_000, 0, 5]
        answers = await asyncio.gather(*(worker.run(bytes, size) for size in sizes))
        assert [len(answer) for answer in answers] == sizes
        assert await worker.run(print, "stray output") is None
        assert await worker.run(os.getpid) == await worker.run(os.getpid) != os.getpid()

    with_worker(scenario)


def test_errors_cross_over_and_a_death_is_survived():
    async def scenario(worker):
        with pytest.raises(InvalidInputError, match="Name a transcript"):
            await worker.run(resolve, "")
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            await worker.run(divmod, 1, 0)
        with pytest.raises(UnavailableError, match="ended early"):
            await worker.run(signal.raise_signal, signal.SIGKILL)
        assert await worker.run(divmod, 7, 2) == (3, 1)

    with_worker(scenario)


def test_an_idle_worker_leaves_and_comes_back_when_needed():
    async def scenario(worker):
        first = await worker.run(os.getpid)
        while processes.find(first):
            await asyncio.sleep(0.02)
        assert await worker.run(os.getpid) != first

    with_worker(scenario, idle_seconds=0.05)


def test_a_call_that_hangs_is_ended():
    async def scenario(worker):
        with pytest.raises(UnavailableError, match=r"more than 0\.2 seconds"):
            await worker.run(signal.pause)

    with_worker(scenario, call_seconds=0.2)
