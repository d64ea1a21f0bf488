"""Hatch's build hook: puts a freshly built dashboard into the wheel."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DashboardHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        npm = shutil.which("npm")
        if npm is None:
            sys.exit(
                "Building Watchbill from source needs Node.js 18 or later, to build its dashboard, "
                "and npm is not on PATH. Install Node.js, or install Watchbill from a wheel."
            )
        # In a copy, so that a daemon or a dev server running from this checkout is undisturbed.
        self._scratch = tempfile.TemporaryDirectory()
        source, built = Path(self._scratch.name, "ui"), Path(self._scratch.name, "static")
        shutil.copytree(
            Path(self.root, "ui"), source, ignore=shutil.ignore_patterns("node_modules")
        )
        for arguments in (
            ["ci", "--include=dev", "--no-audit", "--no-fund"],
            ["run", "build", "--", "--outDir", str(built)],
        ):
            if subprocess.run([npm, *arguments], cwd=source, timeout=1800).returncode:
                sys.exit(f"Could not build Watchbill's dashboard: `npm {arguments[0]}` failed.")
        build_data["force_include"][str(built)] = "watchbill/server/static"
