import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("node", "complaint"),
    [
        ("echo v12.22.9", "Node.js 18 or later, and PATH has v12.22.9."),
        ("exit 127", "Node.js 18 or later, and PATH has none."),
        ("echo v18.19.0", "Installing Python packages"),
    ],
)
def test_too_old_a_node_is_named_before_anything_is_installed(tmp_path, node, complaint):
    shutil.copytree(Path(__file__).parent.parent / "scripts", tmp_path / "scripts")
    (tmp_path / "bin").mkdir()
    # Every installer fails, so that the script goes no further than its first.
    programs = {"node": node} | dict.fromkeys(["uv", "npm", "tmux", "git", "curl"], "exit 1")
    for name, body in programs.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path / 'bin'}:{os.defpath}"}
    done = subprocess.run(
        [tmp_path / "scripts/setup"], env=environment, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert complaint in done.stderr
    assert ("Installing" in done.stderr) == ("Installing" in complaint)
