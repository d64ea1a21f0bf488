"""Where jobs run: in threads here, or on the workers of a Dask cluster."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from watchbill.headless import Chat, Failure, FailureKind, Options, Turn
from watchbill.model.errors import UnavailableError, WatchbillError

Schema = Mapping[str, Any] | None
Submit = Callable[[str, Schema, Options], Future[Turn[Any]]]

_CONNECT_SECONDS = 10

# By batch, in whichever process runs the jobs.
_running: dict[Chat[Any], str] = {}
_stopped: set[str] = set()


@contextmanager
def local_workers(count: int) -> Iterator[Submit]:
    batch = uuid4().hex
    with ThreadPoolExecutor(count) as executor:
        try:
            yield lambda *job: executor.submit(run_job, batch, *job)
        finally:
            stop_jobs(batch)


@contextmanager
def cluster_workers(address: str) -> Iterator[Submit]:
    """Each worker uses its own Claude Code, login and files."""
    try:
        from distributed import Client
    except ImportError:
        raise UnavailableError(
            "A cluster needs Dask. Reinstall Watchbill with its `cluster` extra."
        ) from None
    connect: Any = Client
    try:
        client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    batch = uuid4().hex
    with client:
        try:
            yield partial(client.get_executor(pure=False).submit, run_job, batch)
        except BaseException:
            # Cancelling a task does not stop one that has begun.
            with suppress(Exception):
                client.run(stop_jobs, batch, on_error="ignore")
            raise


def run_job(batch: str, prompt: str, schema: Schema, options: Options) -> Turn[Any]:
    try:
        chat = Chat(output=schema, **options)
        _running[chat] = batch
        try:
            with chat:
                if batch in _stopped:
                    chat.close()
                return chat.send(prompt, check=False)
        finally:
            del _running[chat]
    except WatchbillError as error:
        return Turn(prompt=prompt, error=Failure(FailureKind.EXECUTION, str(error)), cost_usd=0.0)


def stop_jobs(batch: str) -> None:
    _stopped.add(batch)
    chats = [chat for chat, owner in _running.copy().items() if owner == batch]
    with ThreadPoolExecutor(len(chats) or 1) as executor:
        executor.map(partial(Chat.close, wait=False), chats)
