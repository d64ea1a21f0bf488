"""The store of what every transcript cost. It holds no text, and outlives the transcripts."""

import sqlite3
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
    CREATE TABLE copies (key TEXT, file INTEGER, PRIMARY KEY (key, file)) WITHOUT ROWID;
    """,
)
_BILLED = (Role.MAIN, Role.AGENT, Role.SET_ASIDE)

_encode = msgspec.msgpack.encode
_decode_tallies = msgspec.msgpack.Decoder(list[Tally]).decode
_decode_spending = msgspec.msgpack.Decoder(Spending).decode


class Account(Struct):
    conversation: str
    directory: str | None
    tallies: list[Tally]


class _Counted(Struct):
    conversation: str
    directory: str | None
    keys: list[str]
    spending: bytes
    tallies: bytes
    """As if no other file repeated any of it."""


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

    def paths(self) -> set[str]:
        return {path for (path,) in self._execute("SELECT path FROM files")}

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
            changed: set[int] = set()
            former_rivals: set[int] = set()
            for batch in Stage("counting", source, _count).run(files, observer, meanwhile):
                for file, counted in batch:
                    former_rivals |= self._withdraw(file)
                    changed.add(self._enter(file, counted))
            self._settle(changed, former_rivals)

    def _withdraw(self, file: HistoryFile) -> set[int]:
        """Take back a file's claims. Returns the files that shared any of them."""
        row = self._execute("SELECT id FROM files WHERE path = ?", (file.path,)).fetchone()
        rivals: set[int] = set()
        for charge in self._spending(row[0])[1].charges if row else ():
            self._execute("DELETE FROM copies WHERE key = ? AND file = ?", (charge.key, row[0]))
            others = self._execute("SELECT file FROM copies WHERE key = ?", (charge.key,))
            rivals.update(other for (other,) in others)
        return rivals

    def _enter(self, file: HistoryFile, counted: _Counted) -> int:
        number = self._execute(
            "REPLACE INTO files VALUES"
            " ((SELECT id FROM files WHERE path = ?1), ?1, ?2, ?3, ?4, ?5, ?6, ?7)",
            (
                file.path,
                file.size,
                file.stamp,
                place(file).role is Role.MAIN,
                counted.conversation,
                counted.directory,
                counted.tallies,
            ),
        ).lastrowid
        assert number is not None
        self._execute("REPLACE INTO spendings VALUES (?, ?)", (number, counted.spending))
        self._connection.executemany(
            "INSERT INTO copies VALUES (?, ?)", [(key, number) for key in counted.keys]
        )
        return number

    def _settle(self, changed: set[int], former_rivals: set[int]) -> None:
        """Tally again the files that share, or shared, a charge with one that changed."""
        rows = self._execute(
            "SELECT group_concat(file) FROM copies GROUP BY key HAVING count() > 1"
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

    spending = read_spending(source.file, source.lines())
    return _Counted(
        spending.conversation,
        spending.directory,
        [charge.key for charge in spending.charges],
        _encode(spending),
        _encode(tally(spending.charges)),
    )
