"""`watchbill doctor`. It looks, and starts nothing."""

import typer
from msgspec import Struct

from watchbill import __version__
from watchbill.app import checks
from watchbill.app.checks import Finding, Verdict, run_check
from watchbill.app.notifying import NotifySettings
from watchbill.cli.output import JsonOption, print_json, say
from watchbill.client.connection import Client
from watchbill.history.pricing import UsageSettings
from watchbill.history.settings import HistorySettings
from watchbill.model.api import DaemonStatus
from watchbill.server.build import NOT_BUILT, PAGE
from watchbill.server.settings import ServerSettings
from watchbill.sessions.quota import QuotaSettings
from watchbill.sessions.settings import SessionSettings
from watchbill.system.daemon_files import daemon_pid, log_path
from watchbill.system.home import Home
from watchbill.triage.settings import Settings as TriageSettings

CONFIG_SECTIONS: dict[str, type[Struct]] = {
    "history": HistorySettings,
    "notify": NotifySettings,
    "quota": QuotaSettings,
    "server": ServerSettings,
    "sessions": SessionSettings,
    "triage": TriageSettings,
    "usage": UsageSettings,
}


def doctor(as_json: JsonOption = False) -> None:
    """Check that everything Watchbill needs is in place."""
    home = Home.locate()
    results = [
        run_check("claude", lambda: checks.examine_claude(home)),
        run_check("tmux", checks.examine_tmux),
        run_check("git", checks.examine_git),
        run_check("gh", checks.examine_gh),
        run_check("state", lambda: checks.examine_state(home)),
        run_check("config", lambda: checks.examine_config(home, CONFIG_SECTIONS)),
        run_check("dashboard", _examine_dashboard),
        run_check("daemon", lambda: _examine_daemon(home)),
        run_check("logout", lambda: checks.examine_logout(home)),
    ]
    healthy = all(check.verdict is not Verdict.FAILED for check in results)
    if as_json:
        print_json({"ok": healthy, "version": __version__, "checks": results})
    else:
        # Not a table, which would cut the advice short.
        for check in results:
            say(f"{check.verdict:<8} {check.name:<10} {check.detail}")
    if not healthy:
        raise typer.Exit(1)


def _examine_dashboard() -> Finding:
    return (Verdict.OK, "built") if PAGE.exists() else (Verdict.WARNING, NOT_BUILT)


def _examine_daemon(home: Home) -> Finding:
    log = f"Its log is {log_path(home)}"
    if daemon_pid(home) is None:
        return Verdict.OK, f"not running; it starts when needed. {log}"
    status = Client(home, start=False).call("GET", "/api/daemon", DaemonStatus, timeout=10)
    if status.version != __version__:
        advice = "Run `watchbill shutdown`; sessions keep running."
        return Verdict.WARNING, f"It is {status.version}, and this is {__version__}. {advice}"
    return Verdict.OK, f"pid {status.pid}, port {status.port}. {log}"
