"""The pinned ccusage and agentsview, installed into .tools/ and kept offline."""

import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CCUSAGE_VERSION, AGENTSVIEW_VERSION = "20.0.24", "0.46.1"

_TOOLS = Path(__file__).parent.parent / ".tools"


def ccusage() -> Path:
    folder = _TOOLS / f"ccusage-{CCUSAGE_VERSION}"
    command = folder / "node_modules/.bin/ccusage"
    if not command.exists():
        quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
        install = ["npm", "install", "--prefix", folder, *quietly, f"ccusage@{CCUSAGE_VERSION}"]
        subprocess.run(install, check=True, stdout=sys.stderr)
    return command


def agentsview() -> Path:
    """The binary itself, without the Python script that PyPI wraps it in."""
    folder = _TOOLS / f"agentsview-{AGENTSVIEW_VERSION}"
    binary = folder / "agentsview/bin/agentsview"
    if not binary.exists():
        uv = shutil.which("uv") or _TOOLS / "uv/bin/uv"
        install = [uv, "pip", "install", "--python", sys.executable, "--target", folder]
        subprocess.run([*install, f"agentsview=={AGENTSVIEW_VERSION}"], check=True)
        binary.chmod(0o755)
    return binary


@contextmanager
def offline() -> Iterator[dict[str, str]]:
    """Variables that turn telemetry off, and send what is left to a port of ours that refuses."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield {
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            "NO_PROXY": "127.0.0.1,localhost",
            "DO_NOT_TRACK": "1",
            "AGENTSVIEW_TELEMETRY_ENABLED": "0",
            "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
        }
