"""The daemon's private log. It holds no requests, payloads or tokens."""

import logging
import os
import sqlite3
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

# Any other exception's message may quote the value that caused it.
_QUOTABLE = (AttributeError, ImportError, NameError, OSError, TypeError, sqlite3.Error)


class _DiscreetFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # Another handler may have cached its own, fuller text.
        return super().format(record)

    def formatException(self, exception_info: Any) -> str:
        return _describe(exception_info[1])


class _PrivateHandler(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return open(descriptor, "a", encoding="utf-8")


def _describe(error: BaseException) -> str:
    text = "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
    if isinstance(error, _QUOTABLE):
        text += f": {error}"
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    return "\ncaused by\n".join([text, *(_describe(cause) for cause in inner if cause)])


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    """Libraries get to log only warnings: below that, they print URLs and frames."""
    handler = _PrivateHandler(path, maxBytes=1_000_000, backupCount=1)
    handler.setFormatter(_DiscreetFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.getLogger("watchbill").setLevel(logging.INFO)
    logging.getLogger().addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger().removeHandler(handler)
        handler.close()
