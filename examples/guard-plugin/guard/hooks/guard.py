"""Catches accidents. A determined agent has other ways to delete a folder."""

import json
import re
import sys

command = json.load(sys.stdin)["tool_input"]["command"]

if re.search(r"\brm\s+(-\S+\s+)*(-[a-zA-Z]*[rR]|--recursive)", command):
    print("Recursive removal is not allowed here. Remove files by name.", file=sys.stderr)
    sys.exit(2)

if re.search(r"\bgit\s+push\b", command):
    verdict = {
        "hookEventName": "PreToolUse",
        "permissionDecision": "ask",
        "permissionDecisionReason": "A push cannot be taken back.",
    }
    print(json.dumps({"hookSpecificOutput": verdict}))
