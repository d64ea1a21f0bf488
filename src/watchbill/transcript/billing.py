"""Counting each response once, though a forked agent's transcript copies its parent's."""

from collections.abc import Iterable
from typing import NamedTuple

from watchbill.transcript.lines import Line
from watchbill.transcript.shapes import Usage
from watchbill.transcript.tree import Tree
from watchbill.transcript.units import Response


class Bill(NamedTuple):
    usage: Usage
    line: Line
    """Where that usage is written."""


def bills(trees: Iterable[Tree]) -> dict[Response, Bill]:
    """Each response's usage, given to its first copy and taken from its fullest."""
    first: dict[object, Response] = {}
    found: dict[Response, Bill] = {}
    for unit in (unit for tree in trees for unit in tree.units if unit not in tree.sidechains):
        if (
            (response := unit.response)
            and (usage := response.usage)
            and not unit.start.is_synthetic
        ):
            # Responses that share an id but not their input are not copies.
            key = response.message_id or unit, usage.input_tokens, usage.cache_read_input_tokens
            payer = first.setdefault(key, response)
            if payer not in found or usage.output_tokens >= found[payer].usage.output_tokens:
                lines = (
                    line for line in response.lines if line.message and line.message.usage is usage
                )
                found[payer] = Bill(usage, next(lines))
    return found
