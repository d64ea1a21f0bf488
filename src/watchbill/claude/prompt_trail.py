"""Following one prompt through the transcript: queued, taken up, answered."""

from pathlib import Path

from watchbill.claude.input_box import skeleton
from watchbill.claude.payload import Payload, decode, section, sections, text

_NOT_TYPED = ("<task-notification>", "<agent-message", "<system-reminder>")


class PromptTrail:
    """Make it just before the prompt is sent: only what is written later counts."""

    def __init__(self, transcript: Path | None, prompt: str) -> None:
        self.queued = False
        self.taken = False
        self.reply: str | None = None
        self.answered = False
        """The last message ends a turn. Hooks tell of that before the transcript does."""
        self.overtaken = False
        """A later prompt has begun a turn of its own."""
        self._wanted = skeleton(prompt)
        self._path = transcript
        self._offset = transcript.stat().st_size if transcript and transcript.exists() else 0
        self._message_id: str | None = None

    def read(self, transcript: Path | None) -> None:
        """Take in what is new. The path may have become known, or changed, since the last time."""
        if transcript != self._path:
            self.overtaken |= self.taken
            self._path, self._offset = transcript, 0
        if transcript is None or not transcript.exists():
            return
        with transcript.open("rb") as file:
            file.seek(self._offset)
            while not self.overtaken and (line := file.readline()).endswith(b"\n"):
                self._offset += len(line)
                try:
                    record = decode(line)
                except ValueError:
                    continue
                if not record.get("isSidechain"):
                    self._take(record)

    def _take(self, record: Payload) -> None:
        message = section(record, "message")
        match record:
            case {"type": "queue-operation", "operation": "enqueue"}:
                if self._is_ours(_words(record, "content")) and not self.queued:
                    # Whatever was taken up before this was an earlier prompt with the same words.
                    self.queued, self.taken, self.reply, self.answered = True, False, None, False
            case {"type": "attachment", "attachment": {"type": "queued_command"}}:
                self.taken |= self._is_ours(_words(record["attachment"], "prompt"))
            case {"type": "user"} if not (record.get("isMeta") or record.get("isCompactSummary")):
                words = _words(message, "content")
                if words and not words.startswith(_NOT_TYPED):
                    self.overtaken = self.taken and self.answered
                    self.taken |= self._is_ours(words)
                if not self.overtaken:
                    self.answered = False
            case {"type": "assistant"} if self.taken:
                # Each block of a message is a record of its own.
                earlier = self.reply if text(message, "id") == self._message_id else None
                if words := _words(message, "content"):
                    self.reply = f"{earlier}\n\n{words}" if earlier else words
                    self._message_id = text(message, "id")
                self.answered = bool(words) and message.get("stop_reason") not in (None, "tool_use")

    def _is_ours(self, words: str) -> bool:
        # Prompts that were queued together may be joined into one.
        return bool(words) and not words.startswith(_NOT_TYPED) and self._wanted in skeleton(words)


def _words(holder: Payload, key: str) -> str:
    blocks = (text(block, "text") for block in sections(holder, key))
    return text(holder, key) or "\n".join(filter(None, blocks))
