"""The search index's file. All of it is derived, so the cure for any damage is to make it again."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from watchbill.history.storage import connected, history_path, remove_database
from watchbill.history.words import TOKENIZER
from watchbill.system.database import DamagedDatabaseError
from watchbill.system.home import Home

INDEX_FILE = "search.db"

_CONDEMNED_FILE = "search.condemned"
# `words` keeps no text, and before SQLite 3.43 such a table cannot drop a row. The words of a
# dropped passage stay, but lead nowhere, as its id is never used again.
_MIGRATIONS = (
    f"""
    CREATE TABLE files (
        id INTEGER PRIMARY KEY,
        path TEXT NOT NULL UNIQUE,
        size INTEGER NOT NULL,
        stamp INTEGER NOT NULL,
        is_finished INTEGER NOT NULL,
        read_to INTEGER NOT NULL,
        checksum INTEGER NOT NULL,
        root TEXT NOT NULL,
        role TEXT NOT NULL,
        conversation TEXT NOT NULL,
        outline TEXT NOT NULL
    );
    CREATE INDEX files_by_conversation ON files (conversation);
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
        offset INTEGER NOT NULL,
        length INTEGER NOT NULL,
        part INTEGER NOT NULL,
        message TEXT,
        agent TEXT,
        kind TEXT NOT NULL,
        tool TEXT,
        model TEXT,
        branch TEXT,
        at INTEGER,
        stored_result TEXT
    );
    CREATE INDEX passages_by_file ON passages (file);
    CREATE INDEX stored_results ON passages (stored_result) WHERE stored_result IS NOT NULL;
    CREATE TABLE labels (
        file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
        kind TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (file, kind, value)
    ) WITHOUT ROWID;
    CREATE TABLE summaries (
        file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
        leaf TEXT NOT NULL,
        summary TEXT NOT NULL,
        PRIMARY KEY (file, leaf)
    ) WITHOUT ROWID;
    CREATE INDEX summaries_by_leaf ON summaries (leaf);
    CREATE VIEW conversations AS SELECT
        conversation, root, path, role = 'main' AS is_main,
        coalesce(
            outline ->> 'chosen_title',
            outline ->> 'generated_title',
            (SELECT min(summary) FROM summaries WHERE leaf = outline ->> 'leaf'),
            outline ->> 'first_prompt',
            'Untitled'
        ) AS title,
        outline ->> 'directory' AS directory,
        outline ->> 'updated' AS updated,
        outline
    FROM files WHERE role IN ('main', 'agent');
    CREATE VIRTUAL TABLE words USING fts5(text, content = '', tokenize = '{TOKENIZER}');
    INSERT INTO words (words, rank) VALUES ('hashsize', 67108864);
    INSERT INTO words (words, rank) VALUES ('automerge', 16);
    INSERT INTO words (words, rank) VALUES ('crisismerge', 32);
    """,
)


@contextmanager
def open_index(home: Home) -> Iterator[sqlite3.Connection]:
    try:
        with connected(history_path(home, INDEX_FILE), _MIGRATIONS) as connection:
            yield connection
    except DamagedDatabaseError as error:
        if INDEX_FILE not in str(error):
            raise
        with suppress(OSError):
            condemn_index(home)
        raise DamagedIndexError(
            "The search index is damaged. The daemon or `watchbill index` will rebuild it."
        ) from error


class DamagedIndexError(DamagedDatabaseError):
    """The next pass of indexing will cure it."""


def condemn_index(home: Home) -> None:
    """Have the next pass of indexing start afresh."""
    history_path(home, _CONDEMNED_FILE).touch(0o600)


def is_condemned(home: Home) -> bool:
    return history_path(home, _CONDEMNED_FILE).exists()


def discard_index(home: Home) -> None:
    """Only for the holder of the indexing lock."""
    remove_database(history_path(home, INDEX_FILE))
    history_path(home, _CONDEMNED_FILE).unlink(missing_ok=True)
