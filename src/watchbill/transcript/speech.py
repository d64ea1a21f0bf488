"""Who is speaking in a line. Most `user` lines are not the person."""

import re

from watchbill.transcript.lines import Line
from watchbill.transcript.shapes import Block, as_blocks

_INTERRUPT = "[Request interrupted by user"
_MACHINE = re.compile(
    r"\s*(<(command-(name|message|args)|local-command-\w+|bash-(input|stdout|stderr)"
    r"|task-notification|teammate-message|user-prompt-submit-hook)[ >]"
    r"|Caveat: The messages below|\[Request interrupted by user[\w ]*\]\s*$)"
)
_WRAPPER = re.compile(r"\s*<(ide_\w+|system-reminder)>.*?</\1>\s*", re.DOTALL)
_PASTE_MARK = re.compile(r'</?pasted_content id="\w+">\n?')
_PEOPLE = (None, "human", "cli")


def user_blocks(line: Line) -> list[Block]:
    """What a line says in the user's turn. A prompt typed mid-turn is an attachment."""
    if line.attachment and line.attachment.type == "queued_command":
        return as_blocks(line.attachment.prompt)
    if line.type == "user":
        return [block for block in line.blocks if block.type != "tool_result"]
    return []


def own_words(line: Line) -> str | None:
    """What the person wrote, or `None` if the line is not theirs. An image alone gives ""."""
    return None if line.is_sidechain else prompt_text(line)


def prompt_text(line: Line) -> str | None:
    """Like `own_words`, but what a subagent was told counts too."""
    said = line.attachment or line
    speaker = said.origin.kind if said.origin else None
    if said.is_meta or line.is_compact_summary or speaker not in _PEOPLE:
        return None
    if speaker != "human" and line.tool_results:
        return None
    if line.attachment and line.attachment.command_mode not in (None, "prompt"):
        return None
    blocks = user_blocks(line)
    texts = [text for block in blocks if (text := _unwrapped(block.text or ""))]
    if texts and _MACHINE.match(texts[0]):
        return None
    if texts or any(block.source for block in blocks):
        return "\n\n".join(texts)
    return None


def is_interrupt(line: Line) -> bool:
    # A typed prompt is a plain string, so it cannot pass for the marker.
    return (
        line.type == "user"
        and line.message is not None
        and isinstance(line.message.content, list)
        and any((block.text or "").startswith(_INTERRUPT) for block in line.blocks)
    )


def _unwrapped(text: str) -> str:
    position = 0
    while wrapper := _WRAPPER.match(text, position):
        position = wrapper.end()
    return _PASTE_MARK.sub("", text[position:]).strip()
