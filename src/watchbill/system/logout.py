"""Whether systemd ends a process when its user logs out. Nothing else does: tmux detaches."""

import pwd
from contextlib import suppress
from pathlib import Path

_CONFIG_FOLDERS = ("usr/lib/systemd", "run/systemd", "etc/systemd")
_YES = ("1", "yes", "true", "on")


def logout_danger(pid: int, user_id: int, root: Path = Path("/")) -> str | None:
    """Why logging out would end `pid`, and what to do about it; or None if it would not."""
    try:
        group = (root / f"proc/{pid}/cgroup").read_text()
        user = pwd.getpwuid(user_id).pw_name
    except (OSError, KeyError):
        return None
    if f"/user@{user_id}.service/" in group:
        if not (root / "var/lib/systemd/linger" / user).exists():
            return "systemd stops your services at your last logout. Run `loginctl enable-linger`."
    elif "/session-" in group and _kills_login_sessions(_logind_settings(root), user):
        return (
            "systemd has KillUserProcesses on. Run `loginctl enable-linger`, and run Watchbill "
            "as a user service."
        )
    return None


def _kills_login_sessions(settings: dict[str, str], user: str) -> bool:
    if user in settings.get("KillExcludeUsers", "root").split():
        return False
    if only := settings.get("KillOnlyUsers", "").split():
        return user in only
    return settings.get("KillUserProcesses", "").lower() in _YES


def _logind_settings(root: Path) -> dict[str, str]:
    folders = [root / folder for folder in _CONFIG_FOLDERS]
    additions = {path.name: path for each in folders for path in each.glob("logind.conf.d/*.conf")}
    main_files = [folder / "logind.conf" for folder in folders]
    defaults: dict[str, str] = {}
    settings: dict[str, str] = {}
    for path in (*main_files, *(additions[name] for name in sorted(additions))):
        with suppress(OSError, ValueError):
            for line in path.read_text().splitlines():
                name, _, value = (part.strip() for part in line.partition("="))
                # Distributions differ in the default, which the main file gives as a comment.
                if name == "#KillUserProcesses" and path in main_files:
                    defaults[name[1:]] = value
                else:
                    settings[name] = value
    return defaults | settings
