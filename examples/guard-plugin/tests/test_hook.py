from watchbill.testing import tools


def test_recursive_removal_is_blocked(claude_code):
    claude_code.write("build/app", "precious")
    claude_code.script(tools.shell("rm -rf build"), "I may not.")

    turn = claude_code.send("Clean up")

    assert [call.command for call in turn.blocked] == ["rm -rf build"]
    assert not claude_code.changes
    assert "Remove files by name" in claude_code.requests[-1].text


def test_one_file_may_be_removed(claude_code):
    claude_code.write("old.log", "")
    claude_code.script(tools.shell("rm old.log"), "It is gone.")

    turn = claude_code.send("Remove the log")

    assert [hook.exit_code for hook in turn.hooks] == [0]
    assert claude_code.changes.deleted == ["old.log"]


def test_a_push_needs_approval(claude_code):
    claude_code.script(tools.shell("git push"), "You said no.")

    turn = claude_code.send("Publish it")

    assert turn.tool_calls[0].asked
    assert turn.commands == []
