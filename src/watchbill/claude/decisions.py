"""A person's answer, as the PermissionRequest hook must print it."""

from collections.abc import Iterator

import msgspec

from watchbill.claude.payload import Payload, decode, one_line, section, sections, text
from watchbill.model.inbox import Allow, Answer, Choose, Deny

REQUEST_EVENT = "PermissionRequest"
PLAN_TOOL = "ExitPlanMode"

_ACCEPT_EDITS = {"type": "setMode", "mode": "acceptEdits"}
_ASK_AS_USUAL = {"type": "setMode", "mode": "default"}


def session_grants(event: Payload) -> list[tuple[str, Payload]]:
    """What allowing for the session would give: each in words, and as Claude Code's update."""
    if event.get("tool_name") == PLAN_TOOL:
        return list(_describe(_ACCEPT_EDITS))
    suggestions = sections(event, "permission_suggestions")
    return [grant for suggestion in suggestions for grant in _describe(suggestion)]


def hook_reply(request_event: bytes, answer: Answer) -> bytes:
    decision = _decision(decode(request_event), answer)
    output = {"hookEventName": REQUEST_EVENT, "decision": decision}
    return msgspec.json.encode({"hookSpecificOutput": output})


def _decision(event: Payload, answer: Answer) -> Payload:
    given = section(event, "tool_input")
    match answer:
        case Deny(message):
            said = (message or "").strip()
            return {"behavior": "deny", "message": said or "Denied.", "interrupt": not said}
        case Choose(answers):
            asked = [text(question, "question") for question in sections(given, "questions")]
            chosen = dict(zip(asked, answers, strict=True))
            return {"behavior": "allow", "updatedInput": given | {"answers": chosen}}
        case Allow(for_session):
            decision: Payload = {"behavior": "allow"}
            updates = [update for _, update in session_grants(event)] if for_session else []
            if event.get("tool_name") == PLAN_TOOL:
                # A plan, like a question, ignores an approval that does not echo its input.
                decision["updatedInput"] = given
                updates = updates or [_ASK_AS_USUAL]
            # Any other destination is one of the user's settings files.
            scoped = [update | {"destination": "session"} for update in updates]
            return decision | ({"updatedPermissions": scoped} if scoped else {})


def _describe(suggestion: Payload) -> Iterator[tuple[str, Payload]]:
    """A suggestion that cannot be put in words is never granted."""
    match suggestion:
        case {"type": "setMode", "mode": "acceptEdits"}:
            yield "file edits", _ACCEPT_EDITS
        case {"type": "addDirectories", "directories": list(folders)}:
            for folder in folders:
                yield one_line(f"access to {folder}"), suggestion | {"directories": [folder]}
        case {"type": "addRules", "behavior": "allow"}:
            for rule in sections(suggestion, "rules"):
                tool, content = text(rule, "toolName"), text(rule, "ruleContent")
                words = f"{tool}({content})" if content else f"every use of {tool}"
                yield one_line(words), suggestion | {"rules": [rule]}
