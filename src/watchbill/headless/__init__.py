"""Conversations with Claude Code, without a terminal.

with Chat(directory=".") as chat:
    print(chat.send("What does this project do?").text)
"""

from watchbill.headless.async_chat import AsyncChat, AsyncPendingTurn
from watchbill.headless.base import TurnError
from watchbill.headless.chat import Chat, PendingTurn
from watchbill.headless.options import Options
from watchbill.model.request import Question
from watchbill.model.turns import (
    Allow,
    Deny,
    Entry,
    EntryKind,
    Failure,
    FailureKind,
    HookRun,
    Outcome,
    Setup,
    Tokens,
    ToolCall,
    Turn,
)

__all__ = [
    "Allow",
    "AsyncChat",
    "AsyncPendingTurn",
    "Chat",
    "Deny",
    "Entry",
    "EntryKind",
    "Failure",
    "FailureKind",
    "HookRun",
    "Options",
    "Outcome",
    "PendingTurn",
    "Question",
    "Setup",
    "Tokens",
    "ToolCall",
    "Turn",
    "TurnError",
]
