"""A conversation made light enough for a browser to hold whole, and to follow as it grows."""

from msgspec import Struct

from watchbill.model.conversation import Conversation


class Outline(Struct, frozen=True, kw_only=True):
    version: str
    """Give this back as `since` to be sent only what has changed."""
    kept: int
    """How many messages of that earlier version still stand. They are not sent again."""
    conversation: Conversation
    """Without tool inputs and results, media data and context. Ask for a message to get those."""
    found: str | None
    """The message that was asked for, or that holds the line that was. None if there is none."""
