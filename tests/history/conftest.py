import pytest

from tests.support.history import History


@pytest.fixture
def history(tmp_path, monkeypatch):
    history = History(tmp_path)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(history.config))
    monkeypatch.setenv("WATCHBILL_HOME", str(history.home.state))
    return history
