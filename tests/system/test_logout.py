import pwd

import pytest

from watchbill.system.logout import logout_danger

USER = pwd.getpwnam("nobody").pw_uid
LOGIN = f"0::/user.slice/user-{USER}.slice/session-4.scope\n"
SERVICE = f"0::/user.slice/user-{USER}.slice/user@{USER}.service/app.slice/watchbill.service\n"
MAIN = "etc/systemd/logind.conf"
ADDED = "etc/systemd/logind.conf.d/10.conf"
LINGER = "var/lib/systemd/linger/nobody"


@pytest.mark.parametrize(
    ("group", "files", "advice"),
    [
        (LOGIN, {MAIN: "[Login]\n#KillUserProcesses=no"}, None),
        (LOGIN, {MAIN: "[Login]\n#KillUserProcesses=yes"}, "KillUserProcesses"),
        (LOGIN, {MAIN: "KillUserProcesses = true", LINGER: ""}, "user service"),
        (LOGIN, {MAIN: "KillUserProcesses=yes", ADDED: "KillUserProcesses=no"}, None),
        (LOGIN, {MAIN: "KillUserProcesses=yes\nKillExcludeUsers=root nobody"}, None),
        (LOGIN, {ADDED: "KillOnlyUsers=nobody"}, "KillUserProcesses"),
        (SERVICE, {}, "enable-linger"),
        (SERVICE, {MAIN: "KillUserProcesses=yes", LINGER: ""}, None),
        ("0::/\n", {MAIN: "KillUserProcesses=yes"}, None),
        (None, {}, None),
    ],
)
def test_what_a_logout_would_do(tmp_path, group, files, advice):
    for name, text in (files | ({"proc/7/cgroup": group} if group else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    danger = logout_danger(7, USER, tmp_path)
    assert advice in danger if advice else danger is None
