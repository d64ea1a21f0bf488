import sqlite3
from contextlib import closing

import pytest

from watchbill.model.errors import UnavailableError
from watchbill.system.database import open_database

FIRST = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('a;b');"
SECOND = "ALTER TABLE notes ADD COLUMN done DEFAULT 0"


def test_each_migration_runs_once_and_every_file_is_private(tmp_path):
    open_database(tmp_path / "db", [FIRST]).close()
    with closing(open_database(tmp_path / "db", [FIRST, SECOND])) as connection:
        assert connection.execute("SELECT * FROM notes").fetchall() == [("a;b", 0)]
        modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes == {"db": 0o600, "db-wal": 0o600, "db-shm": 0o600}


def test_a_failed_migration_changes_nothing(tmp_path):
    open_database(tmp_path / "db", [FIRST]).close()
    with pytest.raises(UnavailableError):
        open_database(tmp_path / "db", [FIRST, "DELETE FROM notes; NONSENSE"])
    with closing(sqlite3.connect(tmp_path / "db")) as connection:
        assert connection.execute("SELECT * FROM notes").fetchall() == [("a;b",)]


def test_a_newer_or_damaged_file_is_refused_untouched(tmp_path):
    open_database(tmp_path / "newer", [FIRST, SECOND]).close()
    (tmp_path / "damaged").write_bytes(b"not a database" * 100)
    for name in ("newer", "damaged"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(UnavailableError, match=f"{name} .*{name}"):
            open_database(tmp_path / name, [FIRST])
        assert (tmp_path / name).read_bytes() == before
