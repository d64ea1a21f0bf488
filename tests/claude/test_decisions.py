import json

from watchbill.claude.decisions import hook_reply, session_grants
from watchbill.model.inbox import Allow


def test_only_what_was_put_in_words_is_granted_and_only_for_the_session():
    rule = {"type": "addRules", "behavior": "allow", "rules": [{"toolName": "WebSearch"}]}
    suggestions = [
        rule | {"destination": "localSettings"},
        {"type": "setMode", "mode": "bypassPermissions", "destination": "session"},
        {"type": "somethingNew", "destination": "userSettings"},
    ]
    event = {"tool_name": "WebSearch", "permission_suggestions": suggestions}
    assert [words for words, _ in session_grants(event)] == ["every use of WebSearch"]

    def decision(answer):
        reply = hook_reply(json.dumps(event).encode(), answer)
        return json.loads(reply)["hookSpecificOutput"]["decision"]

    assert decision(Allow()) == {"behavior": "allow"}
    assert decision(Allow(True))["updatedPermissions"] == [rule | {"destination": "session"}]
