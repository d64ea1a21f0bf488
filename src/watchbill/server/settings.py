"""The [server] section of the configuration file."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from watchbill.system.config import read_section
from watchbill.system.home import Home

_ADDRESS = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?/?", re.IGNORECASE)


class ServerSettings(Struct, frozen=True, forbid_unknown_fields=True):
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
    """0 means any free port."""
    public_url: str | None = None
    """The address of the user's own tunnel to the daemon."""

    def __post_init__(self) -> None:
        if self.public_url is not None and not _ADDRESS.fullmatch(self.public_url):
            raise ValueError('public_url must have no path, like "https://desk.example.net"')

    @property
    def public_origin(self) -> str | None:
        """`public_url` as a browser spells it in an Origin header."""
        if self.public_url is None:
            return None
        origin = self.public_url.lower().rstrip("/")
        return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


def read_settings(home: Home) -> ServerSettings:
    return read_section(home, "server", ServerSettings)
