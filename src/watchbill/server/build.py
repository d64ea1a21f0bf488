"""The installed Watchbill: its version and its built dashboard."""

import zlib
from pathlib import Path

from watchbill import __version__

STATIC_FOLDER = Path(__file__).with_name("static")
PAGE = STATIC_FOLDER / "index.html"
NOT_BUILT = "This Watchbill was installed without its dashboard. Install Node, then reinstall it."


def build_id() -> str:
    """The page names its assets by their hashes, so it changes when any of them does."""
    page = PAGE.read_bytes() if PAGE.exists() else b""
    return f"{__version__}+{zlib.crc32(page):08x}"
