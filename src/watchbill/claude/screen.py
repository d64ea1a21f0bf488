"""The dialogs that block Claude Code's start-up, which only its screen reveals."""

import re

_DIALOGS = {
    r"trust this folder|trust the files in this folder": "Trust this folder?",
    r"settings (warning|error)": "Settings need attention",
    r"use this api key": "Use this API key?",
    r"bypass permissions mode": "Accept bypass mode?",
    r"new mcp servers? found": "Use this project's MCP servers?",
    r"choose the text style": "First run: choose a theme",
    r"select login method|paste code here": "Sign in",
    r"enter to (confirm|continue)": "A start-up dialog is waiting",
}


def blocking_dialog(screen: str) -> str | None:
    """Name the dialog on the screen of a session that has not yet reached its prompt."""
    # A narrow pane wraps phrases anywhere between words.
    words = " ".join(screen.lower().split())
    return next((name for pattern, name in _DIALOGS.items() if re.search(pattern, words)), None)
