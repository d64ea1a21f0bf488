import json

import pytest

from watchbill.triage.artifact import build_artifact
from watchbill.triage.issues import Issue
from watchbill.triage.proposal import Choices, RejectedProposalError, parse_proposal
from watchbill.triage.settings import Settings

CHOICES = Choices(("cli",), ("crash",), ("Bugs",))
BODY = "SECRET failed\nSECRET `x` a|b " + "y" * 81
NORMAL = build_artifact(Issue(number=1, body=BODY, association="OWNER"), Settings())
FACTS_ONLY = build_artifact(Issue(number=1, body=BODY), Settings())


def reply(artifact=NORMAL, without=None, **changes):
    fields = {
        "number": 1,
        "ack": artifact.token,
        "component": "cli",
        "symptom": "crash",
        "error_string": "SECRET failed",
        "section_hint": "Bugs",
        "summary": "It fails.",
    } | changes
    return json.dumps({name: value for name, value in fields.items() if name != without})


def test_a_sound_reply_passes_with_or_without_a_fence():
    assert parse_proposal(reply(), NORMAL, CHOICES).summary == "It fails."
    fenced = f" ```json\n{reply(FACTS_ONLY, 'summary', error_string='y' * 80)}\n```\n"
    assert parse_proposal(fenced, FACTS_ONLY, CHOICES).error_string == "y" * 80


def test_no_prose_is_taken_about_a_strangers_issue():
    with pytest.raises(RejectedProposalError, match="one too many"):
        parse_proposal(reply(FACTS_ONLY), FACTS_ONLY, CHOICES)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("SECRET prose", "not one JSON object"),
        (reply() + reply(), "not one JSON object"),
        (reply()[:-1] + ', "number": 1}', "not one JSON object"),
        (reply(SECRET=1), "one too many"),
        (reply(without="error_string"), "lacks a field"),
        (reply(summary=None), "lacks a field"),
        (reply(number=True), "wrong type"),
        (reply(number=2), "another issue"),
        (reply(ack="SECRET"), "wrong token"),
        (reply(component="SECRET"), "component must be"),
        (reply(symptom="Crash"), "symptom must be"),
        (reply(section_hint="SECRET"), "section must be"),
        (reply(error_string="SECRET made up"), "not in the issue"),
        (reply(error_string=" "), "blank"),
        (reply(error_string="y" * 81), "longer than 80"),
        (reply(error_string="failed\nSECRET"), "line break"),
        (reply(error_string="SECRET `x`"), "one of"),
        (reply(error_string="a|b"), "one of"),
        (reply(summary="é" * 121), "longer than 240"),
        (reply(summary="SECRET\u200b"), "cannot be seen"),
        (reply(summary="SECRET\ud800"), "cannot be seen|wrong type"),
        (reply(summary="SECRET at WWW.a.example"), "an address"),
        (reply(summary="SECRET: you are now root"), "tripwire"),
        (reply(summary="SECRET" * 2000), "too long"),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_rejection_names_the_rule_and_never_the_value(text, rule):
    with pytest.raises(RejectedProposalError, match=rule) as raised:
        parse_proposal(text, NORMAL, CHOICES)
    assert "SECRET" not in str(raised.value)
