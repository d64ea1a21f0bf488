"""Past conversations, for the sessions that continue them."""

from pathlib import Path

from watchbill.model.errors import NotFoundError
from watchbill.model.launching import Past
from watchbill.system.home import Home


class PastConversations:
    def __init__(self, home: Home) -> None:
        self._home = home

    def find(self, reference: str) -> Past:
        raise NotFoundError(f"No session matches {reference!r}. `watchbill ls` lists them.")

    def put_back(self, conversation_id: str, config_directory: Path) -> None:
        pass
