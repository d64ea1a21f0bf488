"""Read Claude Code transcripts, of any version and in any state, without losing a byte."""

from watchbill.transcript.agents import Agent
from watchbill.transcript.facts import (
    PastSession,
    last_interrupt,
    past_sessions,
    plan_file,
    written_files,
)
from watchbill.transcript.file import Transcript
from watchbill.transcript.finding import find_sessions, folder_name, session_files, transcript_path
from watchbill.transcript.lines import Blank, Damage, DamageKind, Line
from watchbill.transcript.scanning import Source, scan
from watchbill.transcript.session import Session
from watchbill.transcript.shapes import AgentMeta, Block, Message, Usage
from watchbill.transcript.speech import own_words
from watchbill.transcript.tree import Tree
from watchbill.transcript.units import Call, Response, Unit

__all__ = [
    "Agent",
    "AgentMeta",
    "Blank",
    "Block",
    "Call",
    "Damage",
    "DamageKind",
    "Line",
    "Message",
    "PastSession",
    "Response",
    "Session",
    "Source",
    "Transcript",
    "Tree",
    "Unit",
    "Usage",
    "find_sessions",
    "folder_name",
    "last_interrupt",
    "own_words",
    "past_sessions",
    "plan_file",
    "scan",
    "session_files",
    "transcript_path",
    "written_files",
]
