"""The nodes of the tree: a line alone, or a response with the results of its calls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal

from watchbill.transcript.lines import Line
from watchbill.transcript.shapes import Block, Usage

in_file_order = attrgetter("offset")


@dataclass(slots=True, eq=False)
class Call:
    use: Block
    line: Line
    result: Line | None = None
    """`None` when the call was never answered."""
    result_block: Block | None = None


@dataclass(slots=True, eq=False)
class Unplaced:
    """A result, on a line that belongs to a response, which answers none of its open calls."""

    line: Line
    block: Block
    why: Literal["duplicate", "other-response", "no-call"]


@dataclass(slots=True, eq=False)
class Response:
    message_id: str | None
    request_id: str | None
    lines: list[Line]
    """Its assistant lines, in block order."""
    calls: list[Call] = field(default_factory=list)
    extra: tuple[Line, ...] = ()
    """Result lines that carry more than its results."""
    between: tuple[Line, ...] = ()
    """Other lines on the chain from one of its blocks to the next."""

    @property
    def last(self) -> Line:
        return self.lines[-1]

    @property
    def model(self) -> str | None:
        return self.last.message.model if self.last.message else None

    @property
    def usage(self) -> Usage | None:
        """Each line repeats the usage so far, so the one with the most output is final."""
        found = (line.message.usage for line in self.lines if line.message and line.message.usage)
        return max(found, key=attrgetter("output_tokens"), default=None)


@dataclass(slots=True, eq=False, repr=False)
class Unit:
    start: Line
    """Its line, or the first block of its response."""
    response: Response | None = None
    parent: Unit | None = None
    logical: bool = False
    """Whether `parent` is the point at which the conversation was compacted."""
    children: list[Unit] = field(default_factory=list)
    side: Sequence[Line] = ()
    """The side records written after its lines and before the next line of the tree."""
    repeats: tuple[Line, ...] = ()
    """Later lines that have the uuid of one of its own."""

    def __repr__(self) -> str:
        return f"<Unit at {self.start!r}>"

    @property
    def line(self) -> Line | None:
        return None if self.response else self.start

    @property
    def lines(self) -> list[Line]:
        """In file order, without `side` and `repeats`."""
        if not (response := self.response):
            return [self.start]
        results = (call.result for call in response.calls if call.result)
        return sorted(
            {*response.lines, *results, *response.extra, *response.between}, key=in_file_order
        )
