import pytest

from watchbill.model.errors import UnavailableError
from watchbill.system.files import write_atomically
from watchbill.system.home import Home


def test_the_same_content_is_left_in_place_unless_its_mode_is_wrong(tmp_path):
    path = tmp_path / ("n" * 255)
    path.write_bytes(b"same")
    path.chmod(0o644)
    write_atomically(path, b"same")
    written = path.stat()
    assert written.st_mode & 0o777 == 0o600
    write_atomically(path, b"same")
    assert path.stat().st_ino == written.st_ino


def test_a_failed_write_names_its_target_and_leaves_nothing(tmp_path):
    (tmp_path / "folder").mkdir()
    for path, kind in (("absent/a", FileNotFoundError), ("folder", IsADirectoryError)):
        with pytest.raises(kind) as raised:
            write_atomically(tmp_path / path, b"new")
        assert raised.value.filename == str(tmp_path / path)
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_a_folder_that_all_users_share_is_not_taken_for_the_state(tmp_path):
    shared = tmp_path / "tmp"
    shared.mkdir()
    shared.chmod(0o1777)
    with pytest.raises(UnavailableError, match="shared by all users"):
        Home.at(shared).folder()
    assert shared.stat().st_mode & 0o7777 == 0o1777
    assert Home.at(shared / "own").folder().stat().st_mode & 0o777 == 0o700


def test_a_tilde_that_names_no_user_is_an_ordinary_name():
    assert Home.locate({"WATCHBILL_HOME": "~no-such-user/a"}).state.parent.name == "~no-such-user"
