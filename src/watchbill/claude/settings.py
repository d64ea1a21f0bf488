"""The settings handed to a session with `--settings`: the user's own, plus our reporting."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from watchbill.claude.decisions import REQUEST_EVENT
from watchbill.claude.launch import option_value
from watchbill.model.errors import InvalidInputError

Settings = dict[str, Any]

# Claude Code waits for hooks. Ours takes milliseconds; this bounds a hung file system.
_HOOK_TIMEOUT = 10
_REQUEST_TIMEOUT = 7 * 24 * 60 * 60


def given_settings(arguments: Sequence[str], directory: Path) -> Settings:
    """What the user's own `--settings` holds, as a file or inline. Claude Code takes only one."""
    given = option_value(arguments, "--settings")
    if given is None:
        return {}
    inline = given.lstrip().startswith("{")
    try:
        settings = json.loads(given if inline else (directory / given).read_bytes())
    except OSError as error:
        raise InvalidInputError(f"Cannot read --settings {given}: {error.strerror}.") from error
    except ValueError as error:
        raise InvalidInputError(f"--settings is not valid JSON: {error}.") from error
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict) or not all(isinstance(each, list) for each in hooks.values()):
        raise InvalidInputError("--settings must be an object whose hooks are lists by event.")
    return dict(settings)


def stored_settings(arguments: Sequence[str], directory: Path, config_directory: Path) -> Settings:
    """The top-level values of the user's settings files, the nearest one winning."""
    files = {
        "user": config_directory / "settings.json",
        "project": directory / ".claude" / "settings.json",
        "local": directory / ".claude" / "settings.local.json",
    }
    sources = option_value(arguments, "--setting-sources")
    settings: Settings = {}
    for source, path in files.items():
        if sources is None or source in sources.replace(" ", "").split(","):
            try:
                settings |= json.loads(path.read_bytes())
            except (OSError, ValueError, TypeError):
                continue  # Claude Code reports a broken file itself.
    return settings


def session_settings(
    given: Settings,
    stored: Settings,
    events: Sequence[str],
    hook_command: str,
    status_command: str,
    request_command: str | None = None,
) -> Settings:
    """Hooks from `--settings` run beside the user's others, but a status line replaces theirs.

    `request_command` takes the place of `hook_command` for requests, and may wait for an answer.
    """
    hooks = dict(given.get("hooks", {}))
    for event in events:
        ours = {"type": "command", "command": hook_command, "timeout": _HOOK_TIMEOUT}
        if event == REQUEST_EVENT and request_command:
            ours |= {"command": request_command, "timeout": _REQUEST_TIMEOUT}
        hooks[event] = [*hooks.get(event, []), {"hooks": [ours]}]
    theirs = (stored | given).get("statusLine")
    return given | {"hooks": hooks, "statusLine": _chain_status_line(status_command, theirs)}


def silenced_hooks_warning(given: Settings, stored: Settings) -> str | None:
    if (stored | given).get("disableAllHooks") is True:
        return "disableAllHooks is set, so failures, cost and context cannot be shown."
    return None


def _chain_status_line(ours: str, theirs: object) -> Settings:
    if not isinstance(theirs, dict) or not isinstance(theirs.get("command"), str):
        return {"type": "command", "command": ours}
    # Ours goes first: Claude Code kills a status command that is still running at the next update.
    feed = "printf '%s\\n' \"$payload\" |"
    command = f"payload=$(cat); {feed} ({ours}); {feed} /bin/sh -c {shlex.quote(theirs['command'])}"
    return theirs | {"command": command}
