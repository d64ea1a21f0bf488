import json
import sys

import pytest

pytestmark = pytest.mark.timeout(600)

# The real binary under a later version number, with `sed` applied to what its hooks are sent.
LATER_RELEASE = """\
#!{python} -IS
import json, os, sys
if sys.argv[1:] == ["--version"]:
    sys.exit(print("2.9.0 (Claude Code)"))
for path in [word[11:] for word in sys.argv if word.startswith("--settings=/")]:
    settings = json.load(open(path))
    for hook in [hook for group in settings["hooks"]["PreToolUse"] for hook in group["hooks"]]:
        hook["command"] = "sed '{edit}' | (" + hook["command"] + ")"
    json.dump(settings, open(path, "w"))
os.execv({binary!r}, [{binary!r}, *sys.argv[1:]])
"""


def install_later_release(sandbox, edit):
    program = sandbox.root / "later-claude"
    binary = str(sandbox.binary)
    program.write_text(LATER_RELEASE.format(python=sys.executable, binary=binary, edit=edit))
    program.chmod(0o755)
    sandbox.export(WATCHBILL_CLAUDE=str(program))


def doctors_verdict(watchbill):
    return watchbill.json("doctor")["checks"][0]["verdict"]


def test_a_green_run_extends_the_verified_range(watchbill, sandbox, model):
    install_later_release(sandbox, edit="")
    assert doctors_verdict(watchbill) == "warning"
    report = watchbill.json("canary", timeout=500)
    assert (report["version"], report["ok"], len(report["facts"])) == ("2.9.0", True, 16)
    assert doctors_verdict(watchbill) == "ok"
    assert watchbill.json("new")["warnings"] == []
    assert model.requests == []


def test_one_broken_fact_is_named_and_nothing_is_recorded(watchbill, sandbox):
    install_later_release(sandbox, edit="s/permission_mode/approval_mode/")
    done = watchbill.run("canary", "--json", check=False, timeout=500)
    changed = [fact for fact in json.loads(done.stdout)["facts"] if not fact["holds"]]
    assert done.returncode == 1
    assert changed == [
        {"name": "hook fields", "holds": False, "change": "PreToolUse has no permission_mode"}
    ]
    assert doctors_verdict(watchbill) == "warning"
