import pytest

from watchbill.testing import tools


def test_the_skill_is_offered_and_then_loaded(claude_code):
    claude_code.script(
        tools.skill("guard:release-notes", "2.0"),
        tools.write(claude_code.workspace / "NOTES.md", "# 2.0\n"),
        "The notes are written.",
    )

    claude_code.send("Prepare the release")

    before, after, _ = claude_code.requests
    assert "Use when asked for release notes" in before.text
    assert "Write the notes for version 2.0" in after.text
    assert claude_code.changes.added == ["NOTES.md"]


@pytest.mark.watchbill_live(repeats=5, pass_rate=0.8)
def test_a_real_model_chooses_the_skill(claude_code):
    claude_code.configure(model="haiku")

    turn = claude_code.send("Write release notes for 2.0, which drops Python 3.10.")

    assert "guard:release-notes" in turn.skills
