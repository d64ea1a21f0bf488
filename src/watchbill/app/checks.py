"""Checks of what Watchbill relies on, each with a verdict and advice for a person."""

import os
import shutil
from collections.abc import Callable, Mapping
from enum import StrEnum

from msgspec import Struct

from watchbill.claude.binary import find_binary
from watchbill.claude.versions import check_version
from watchbill.model.errors import InvalidInputError, UnavailableError, WatchbillError
from watchbill.system import tmux
from watchbill.system.config import read_section, read_toml
from watchbill.system.daemon_files import daemon_pid
from watchbill.system.home import Home
from watchbill.system.logout import logout_danger

_LOW_DISK_BYTES = 200 * 2**20


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"
    WARNING = "warning"
    FAILED = "failed"


class Check(Struct, frozen=True):
    name: str
    verdict: Verdict
    detail: str


Finding = tuple[Verdict, str]


def run_check(name: str, examine: Callable[[], Finding]) -> Check:
    try:
        return Check(name, *examine())
    except (WatchbillError, OSError) as error:
        return Check(name, Verdict.FAILED, str(error))


def examine_claude(home: Home) -> Finding:
    binary = find_binary(os.environ)
    report = check_version(binary, os.environ, home)
    if report.warning:
        return Verdict.WARNING, f"{report.warning} ({binary})"
    return Verdict.OK, f"{report.installed}, {binary}"


def examine_tmux() -> Finding:
    return Verdict.OK, ".".join(map(str, tmux.installed_version()))


def examine_git() -> Finding:
    if program := shutil.which("git"):
        return Verdict.OK, program
    return Verdict.WARNING, "git is not installed, so nothing that needs a repository will work."


def examine_gh() -> Finding:
    if program := shutil.which("gh"):
        return Verdict.OK, program
    return Verdict.NOTE, (
        "gh is not installed. Only fetching issues for `triage` and `report --repo` need it: "
        "https://cli.github.com"
    )


def examine_config(home: Home, sections: Mapping[str, type[Struct]]) -> Finding:
    """Each feature reads only its own section, so nothing else would notice a misspelt one."""
    file = home.config_file
    if not file.exists():
        return Verdict.OK, f"{file} (not there, so the defaults apply)"
    faults = []
    if unknown := [name for name in read_toml(file) if name not in sections]:
        faults.append(
            f"Nothing reads {', '.join(map(repr, unknown))} in {file}. "
            f"The sections are {', '.join(sections)}."
        )
    for name, shape in sections.items():
        try:
            read_section(home, name, shape)
        except InvalidInputError as error:
            faults.append(f"{error}.")
    return (Verdict.FAILED, " ".join(faults)) if faults else (Verdict.OK, str(file))


def examine_logout(home: Home) -> Finding:
    """Sessions descend from the daemon, which a command like this one would start."""
    if danger := logout_danger(daemon_pid(home) or os.getpid(), os.getuid()):
        return Verdict.WARNING, f"Logging out would end your sessions: {danger}"
    return Verdict.OK, "sessions outlive a logout"


def examine_state(home: Home) -> Finding:
    folder = home.folder()
    if not os.access(folder, os.W_OK):
        raise UnavailableError(f"Cannot write to {folder}.")
    if (free := shutil.disk_usage(folder).free) < _LOW_DISK_BYTES:
        return Verdict.WARNING, f"{folder} has only {free // 2**20} MB free; events may be lost."
    return Verdict.OK, str(folder)
