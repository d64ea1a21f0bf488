from pathlib import Path

import pytest

from watchbill.app.folders import complete_folder


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        ("", ["code", "Cold één"]),
        ("~", ["code", "Cold één"]),
        ("~/col", ["Cold één"]),
        ("~/.", [".hidden"]),
        ("~/code/", ["code/app"]),
        ("code/a", ["code/app"]),
        ("~/missing/", []),
        ("~/cat.txt/", []),
        ("/\0/", []),
    ],
)
def test_completion(prefix, expected):
    home = Path.home()
    for name in ("code/app", "Cold één", ".hidden"):
        (home / name).mkdir(parents=True)
    (home / "cat.txt").touch()
    assert complete_folder(prefix) == [str(home / name) for name in expected]
