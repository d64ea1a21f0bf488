import os
import signal

import pytest

from watchbill.model.errors import UnavailableError
from watchbill.system.login_shell import inherited_environment, login_environment


def start(home):
    return inherited_environment({"HOME": str(home), "SHELL": "/bin/bash", "TOKEN": "secret"})


def test_the_profile_decides_however_noisy_it_is(tmp_path):
    (tmp_path / ".profile").write_text(
        "echo Welcome '{'; export NOTE='two\nlines é'; sleep 600 & export AGENT=$!\n"
    )
    environment = login_environment(start(tmp_path))
    os.kill(int(environment["AGENT"]), signal.SIGKILL)
    assert environment["NOTE"] == "two\nlines é"
    assert "TOKEN" not in environment


def test_a_profile_that_exits_is_named(tmp_path):
    (tmp_path / ".profile").write_text("exit 3\n")
    with pytest.raises(UnavailableError, match="profile"):
        login_environment(start(tmp_path))
