"""The store of what every transcript cost. It holds no text, and outlives the transcripts."""

import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import msgspec
from msgspec import Struct

from watchbill.claude.history_files import HistoryFile, Role, place
from watchbill.history.counting import Tally, settle, tally
from watchbill.history.sources import Source
from watchbill.history.storage import connected, history_path
from watchbill.history.workers import Observer, Stage
from watchbill.model.usage import Spending
from watchbill.system.database import transaction
from watchbill.system.home import Home

LEDGER_FILE = "usage.db"

_MIGRATIONS = (
    """
    CREATE TABLE files (
        id INTEGER PRIMARY KEY,
        path TEXT NOT NULL UNIQUE,
        size INTEGER NOT NULL,
        stamp INTEGER NOT NULL,
        is_main INTEGER NOT NULL,
        conversation TEXT NOT NULL,
        directory TEXT,
        tallies BLOB NOT NULL
    );
    CREATE TABLE spendings (file INTEGER PRIMARY KEY, spending BLOB NOT NULL);
    CREATE TABLE claims (key INTEGER, file INTEGER, PRIMARY KEY (key, file)) WITHOUT ROWID;
    """,
)
_MOST_FILES = 2**30
_BILLED = (Role.MAIN, Role.AGENT, Role.SET_ASIDE)

_encode = msgspec.msgpack.encode
_decode_tallies = msgspec.msgpack.Decoder(list[Tally]).decode
_decode_spending = msgspec.msgpack.Decoder(Spending).decode


class Account(Struct):
    conversation: str
    directory: str | None
    tallies: list[Tally]


class _Counted(Struct):
    columns: tuple[bool, str, str | None, bytes]
    """Its tallies are as if no other file repeated any of it."""
    spending: bytes
    keys: set[int]


@contextmanager
def open_ledger(home: Home) -> Iterator["Ledger"]:
    with connected(history_path(home, LEDGER_FILE), _MIGRATIONS) as connection:
        yield Ledger(connection)


class Ledger:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        self._connection = connection

    def is_empty(self) -> bool:
        return self._execute("SELECT 1 FROM files").fetchone() is None

    def accounts(self, conversations: Collection[str] | None = None) -> list[Account]:
        """One for each conversation, in the folder where its main transcript began."""
        accounts: dict[str, Account] = {}
        rows = self._execute("SELECT conversation, directory, is_main, tallies FROM files")
        for conversation, directory, is_main, tallies in rows:
            if conversations is not None and conversation not in conversations:
                continue
            account = accounts.setdefault(conversation, Account(conversation, directory, []))
            account.tallies += _decode_tallies(tallies)
            if directory and (is_main or not account.directory):
                account.directory = directory
        return list(accounts.values())

    def outdated(self, files: Iterable[HistoryFile]) -> list[HistoryFile]:
        known = set(self._execute("SELECT path, size, stamp FROM files"))
        unknown = (file for file in files if (file.path, file.size, file.stamp) not in known)
        return [file for file in unknown if place(file).role in _BILLED]

    def count(
        self,
        files: Sequence[HistoryFile],
        source: Callable[[HistoryFile], Source],
        observer: Observer,
        meanwhile: Callable[[], object] | None = None,
    ) -> None:
        """Read these files afresh, all or none."""
        if not files:
            return
        # Imported before the workers fork, so that they need not each do it.
        import watchbill.claude.charges  # noqa: F401

        self._execute("PRAGMA cache_size = -32000")
        with transaction(self._connection):
            numbers = dict(self._execute("SELECT path, id FROM files"))
            former_rivals: set[int] = set()
            changed, claims = set(), []
            for batch in Stage("counting", source, _count).run(files, observer, meanwhile):
                for file, counted in batch:
                    if file.path in numbers:
                        former_rivals |= self._withdraw(numbers[file.path])
                    number = numbers.setdefault(file.path, len(numbers) + 1)
                    changed.add(number)
                    claims += [key * _MOST_FILES + number for key in counted.keys]
                self._enter([(numbers[file.path], file, counted) for file, counted in batch])
            # One statement of sorted numbers is far faster than a row at a time.
            self._execute(
                "INSERT INTO claims SELECT value / ?1, value % ?1 FROM json_each(?2)",
                (_MOST_FILES, msgspec.json.encode(sorted(claims)).decode()),
            )
            self._settle(changed, former_rivals)

    def _withdraw(self, number: int) -> set[int]:
        """Take back a file's claims. Returns the files that shared any of them."""
        rivals: set[int] = set()
        for key in _keys(self._spending(number)[1]):
            self._execute("DELETE FROM claims WHERE key = ? AND file = ?", (key, number))
            others = self._execute("SELECT file FROM claims WHERE key = ?", (key,))
            rivals.update(other for (other,) in others)
        return rivals

    def _enter(self, batch: list[tuple[int, HistoryFile, _Counted]]) -> None:
        self._connection.executemany(
            "REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [(number, f.path, f.size, f.stamp, *counted.columns) for number, f, counted in batch],
        )
        self._connection.executemany(
            "REPLACE INTO spendings VALUES (?, ?)",
            [(number, counted.spending) for number, _, counted in batch],
        )

    def _settle(self, changed: set[int], former_rivals: set[int]) -> None:
        """Tally again the files that share, or shared, a charge with one that changed."""
        rows = self._execute(
            "SELECT group_concat(file) FROM claims GROUP BY key HAVING count() > 1"
        )
        groups = [set(map(int, files.split(","))) for (files,) in set(rows)]
        affected = former_rivals.union(*(group for group in groups if group & changed))
        consulted = affected.union(*(group for group in groups if group & affected))
        spendings = {number: self._spending(number) for number in consulted}
        owned = settle(dict(spendings.values()))
        for number in affected:
            tallies = _encode(tally(owned[spendings[number][0]]))
            self._execute("UPDATE files SET tallies = ? WHERE id = ?", (tallies, number))

    def _spending(self, number: int) -> tuple[str, Spending]:
        path, spending = self._execute(
            "SELECT path, spending FROM files JOIN spendings ON file = id WHERE id = ?", (number,)
        ).fetchone()
        return path, _decode_spending(spending)


def _count(source: Source) -> _Counted:
    from watchbill.claude.charges import read_spending

    spending = read_spending(source.file, source.blocks())
    is_main = place(source.file).role is Role.MAIN
    tallies = _encode(tally(spending.charges))
    columns = (is_main, spending.conversation, spending.directory, tallies)
    return _Counted(columns, _encode(spending), _keys(spending))


def _keys(spending: Spending) -> set[int]:
    """Checksums will do: they only say which files to compare."""
    return {zlib.crc32(charge.key.encode()) for charge in spending.charges}
