"""Writes docs/cli.md from the commands' own help."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from watchbill.cli.main import build_application

PAGE = Path(__file__).parent.parent / "docs/cli.md"
INTRODUCTION = """\
# Command line

<!-- Written by scripts/cli_reference.py. -->

Results go to stdout, and progress and errors to stderr. Exit 0 is success, 1 failure and 2 wrong
usage; [`send` and `wait`](answering.md#sending-prompts) have two more. JSON keys are snake_case.
"""


def sections(command: Any, name: str, parent: Any = None) -> Iterator[str]:
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=100)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child_name, child in getattr(command, "commands", {}).items():
        yield from sections(child, child_name, context)


def render() -> str:
    root = typer.main.get_command(build_application())
    return "\n".join([INTRODUCTION, *sections(root, "watchbill")])


if __name__ == "__main__":
    PAGE.write_text(render())
