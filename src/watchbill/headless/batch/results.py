"""The results file: a line of JSON for each job, written the moment it ends."""

import fcntl
import os
from pathlib import Path
from typing import Any, Self

import msgspec

from watchbill.headless.batch.jobs import Job
from watchbill.model.errors import ConflictError, InvalidInputError
from watchbill.model.turns import Turn
from watchbill.system.files import write_atomically

FORMAT = 1

_OPENING = b'{"format":%d,"id":' % FORMAT


class _Summary(msgspec.Struct):
    format: int
    id: str
    fingerprint: str
    error: dict[str, Any] | None


class Results:
    """Locked while open, so that two runs cannot do the same jobs."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self._latest: dict[str, tuple[_Summary, bytes]] = {}
        if self._path.exists() and not self._path.is_file():
            raise InvalidInputError(f"Results go to an ordinary file, which {path} is not.")
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        except OSError as error:
            raise InvalidInputError(f"Cannot write to {path}: {error.strerror}.") from error
        self._file = os.fdopen(descriptor, "r+b")
        try:
            self._lock()
            self._load()
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Drop the lines that later ones have replaced."""
        with self._file:
            kept = b"".join(line for _, line in self._latest.values())
            write_atomically(self._path, kept, self._path.stat().st_mode & 0o777)

    def has_succeeded(self, job: Job) -> bool:
        summary, _ = self._latest.get(job.id, (None, b""))
        return summary is not None and summary.fingerprint == job.fingerprint and not summary.error

    def add(self, job: Job, turn: Turn[Any], attempts: int) -> None:
        head = {"format": FORMAT, "id": job.id, "fingerprint": job.fingerprint}
        line = msgspec.json.encode(head | {"attempts": attempts} | describe(turn)) + b"\n"
        self._append(line)
        self._remember(line)

    def _append(self, content: bytes) -> None:
        self._file.write(content)
        self._file.flush()
        os.fsync(self._file)

    def _lock(self) -> None:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(f"Another batch is writing to {self._path}.") from None

    def _load(self) -> None:
        content = self._file.read()
        for number, line in enumerate(content.split(b"\n"), 1):
            try:
                if line.strip():
                    self._remember(line + b"\n")
            except (msgspec.MsgspecError, ValueError):
                cut_off = _OPENING.startswith(line[: len(_OPENING)])
                if not cut_off or number <= content.count(b"\n"):
                    raise InvalidInputError(
                        f"{self._path}, line {number}: not a result that this Watchbill can read. "
                        "Remove the line, or name another file with --output."
                    ) from None
                self._file.truncate(len(content) - len(line))
                return
        if content and not content.endswith(b"\n"):
            self._append(b"\n")

    def _remember(self, line: bytes) -> None:
        summary = msgspec.json.decode(line, type=_Summary)
        if summary.format != FORMAT:
            raise ValueError(summary.format)
        self._latest[summary.id] = summary, line


def describe(turn: Turn[Any]) -> dict[str, Any]:
    """A turn as `run` and `batch` give it in JSON."""
    fields = msgspec.structs.asdict(turn)
    setup = fields.pop("setup")
    return fields | {"model": setup.model if setup else None}
