"""Jobs, from the rows of a JSONL or CSV file."""

import hashlib
import json
from collections import Counter
from pathlib import Path

from msgspec import Struct

from watchbill.headless.batch.rows import Row, read_rows
from watchbill.model.errors import InvalidInputError

FIELDS = ("id", "prompt", "directory", "model")


class Job(Struct, frozen=True, kw_only=True):
    id: str
    prompt: str
    directory: str | None = None
    """As written: relative to the jobs file."""
    model: str | None = None

    @property
    def fingerprint(self) -> str:
        """Changes when the job does, so that an old result is not taken for the new job's."""
        content = json.dumps([self.prompt, self.directory, self.model])
        return hashlib.sha256(content.encode()).hexdigest()[:12]


def read_jobs(file: Path) -> tuple[list[Job], list[str]]:
    """The jobs, and the names of any columns that mean nothing here."""
    rows = read_rows(file)
    if not rows:
        raise InvalidInputError(f"{file} has no jobs.")
    jobs, places = [], dict[str, str]()
    repeats: Counter[str] = Counter()
    for row in rows:
        job = _job(row, file, repeats)
        if job.id in places:
            raise InvalidInputError(
                f"{file}, {row.place}: the id {job.id!r} is already that of {places[job.id]}."
            )
        places[job.id] = row.place
        jobs.append(job)
    return jobs, sorted({name for row in rows for name in row.cells} - set(FIELDS))


def _job(row: Row, file: Path, repeats: Counter[str]) -> Job:
    job_id, prompt, directory, model = (_text(row, name, file) for name in FIELDS)
    if not prompt:
        raise InvalidInputError(f"{file}, {row.place}: there is no prompt.")
    job = Job(id=job_id or "", prompt=prompt, directory=directory, model=model)
    if job_id:
        return job
    # Not the row's number, which would change when a row is added above it.
    repeats[job.fingerprint] += 1
    suffix = f"-{count}" if (count := repeats[job.fingerprint]) > 1 else ""
    return Job(id=job.fingerprint + suffix, prompt=prompt, directory=directory, model=model)


def _text(row: Row, name: str, file: Path) -> str | None:
    value = row.cells.get(name)
    if name == "id" and type(value) is int:
        return str(value)
    if value is not None and not isinstance(value, str):
        raise InvalidInputError(f"{file}, {row.place}: {name} must be text.")
    text = (value or "").strip()
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in set(text)):
        raise InvalidInputError(f"{file}, {row.place}: {name} holds a character that is not text.")
    return text or None
