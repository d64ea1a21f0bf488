"""Claude Code's usage endpoint, which is undocumented, and the login token that it wants."""

import getpass
import math
import re
import sys
import urllib.request
from collections.abc import Iterator
from datetime import datetime
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from watchbill.claude.payload import Payload, decode, line, number, section, sections, text
from watchbill.model.errors import UnavailableError
from watchbill.model.quota import EndpointState, Reading
from watchbill.system import processes

ENDPOINT = "https://api.anthropic.com/api/oauth/usage"
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")

_WINDOWS = {"five_hour": "five_hours", "seven_day": "week"}
_KEYCHAIN_ITEM = "Claude Code-credentials"
_TIMEOUT = 5.0
_LARGEST_REPLY = 1024**2


class EndpointError(UnavailableError):
    """Its message never quotes the token or a reply."""

    def __init__(self, state: EndpointState, message: str) -> None:
        super().__init__(message)
        self.state = state


def read_token(config_directory: Path, credentials_file: Path | None) -> str:
    """Read afresh for every request, since Claude Code replaces it as it runs."""
    from_keychain = credentials_file is None and sys.platform == "darwin"
    path = credentials_file or config_directory / ".credentials.json"
    try:
        stored = _read_keychain() if from_keychain else path.read_bytes()
        token = text(section(decode(stored), "claudeAiOauth"), "accessToken")
    except (OSError, ValueError, UnavailableError):
        token = None
    # What cannot go in a header would be quoted in the error that says so.
    if token is None or not re.fullmatch(r"[!-~]+", token):
        raise EndpointError(
            EndpointState.NO_CREDENTIALS,
            f"No subscription login was found in {'the Keychain' if from_keychain else path}. "
            "Log in with Claude Code.",
        )
    return token


def fetch_usage(endpoint: str, token: str) -> list[Reading]:
    headers = {
        "Authorization": f"Bearer {token}",
        "anthropic-beta": "oauth-2025-04-20",
        "Content-Type": "application/json",
    }
    request = urllib.request.Request(endpoint, headers=headers)
    try:
        with _opener(endpoint).open(request, timeout=_TIMEOUT) as response:
            status, body = response.status, response.read(_LARGEST_REPLY)
    except (OSError, HTTPException, ValueError):
        raise EndpointError(EndpointState.UNREACHABLE, f"{endpoint} did not answer.") from None
    if status in (401, 403):
        raise EndpointError(
            EndpointState.REJECTED, "The login token was rejected. Use Claude Code, to renew it."
        )
    if status != 200:
        raise EndpointError(EndpointState.UNREACHABLE, f"{endpoint} answered with status {status}.")
    try:
        return list(_readings(decode(body)))
    except ValueError:
        raise EndpointError(EndpointState.UNREACHABLE, f"{endpoint} gave no JSON object.") from None


def _opener(endpoint: str) -> urllib.request.OpenerDirector:
    """One that follows no redirect, which would carry the token to another host."""
    opener = urllib.request.OpenerDirector()
    if urlsplit(endpoint).hostname not in LOOPBACK_HOSTS:
        opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())
    return opener


def _read_keychain() -> bytes:
    options = ("-a", getpass.getuser(), "-s", _KEYCHAIN_ITEM, "-w")
    return processes.run(["security", "find-generic-password", *options], timeout=2).stdout.encode()


def _readings(report: Payload) -> Iterator[Reading]:
    for key, window in _WINDOWS.items():
        if (percent := number(section(report, key), "utilization")) is not None:
            yield Reading(window, None, percent, _reset_time(section(report, key)))
    for limit in sections(report, "limits"):
        model = line(section(section(limit, "scope"), "model"), "display_name")
        percent, resets_at = number(limit, "percent"), _reset_time(limit)
        if limit.get("kind") == "weekly_scoped" and model and percent is not None and resets_at:
            yield Reading("week", model, percent, resets_at)


def _reset_time(limit: Payload) -> float | None:
    """Rounded up: it falls just short of the whole second that the status line gives."""
    try:
        seconds = (
            number(limit, "resets_at") or datetime.fromisoformat(limit["resets_at"]).timestamp()
        )
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return math.ceil(seconds)
