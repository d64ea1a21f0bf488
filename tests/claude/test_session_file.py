import pytest

from watchbill.claude.session_file import interpret_session_file
from watchbill.model.signals import Phase, SelfReport


def test_the_time_is_when_the_status_last_changed():
    payload = b'{"sessionId": "a", "status": "busy", "statusUpdatedAt": 1500, "updatedAt": 9000}'
    assert interpret_session_file(payload) == (SelfReport(Phase.BUSY, conversation_id="a"), 1.5)


def test_a_status_from_a_later_version_is_not_guessed_at():
    payload = b'{"status": "dreaming", "updatedAt": 2000}'
    assert interpret_session_file(payload) == (SelfReport(Phase.UNKNOWN), 2.0)


def test_a_file_with_no_status_yet_says_nothing():
    assert interpret_session_file(b'{"pid": 7, "sessionId": "a"}') is None


def test_a_torn_file_is_refused():
    with pytest.raises(ValueError, match="not valid JSON"):
        interpret_session_file(b'{"status": "bu')
