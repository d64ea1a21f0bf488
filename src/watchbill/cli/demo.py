"""The command that shows Watchbill to someone with no account."""

import os
import signal
import time
from typing import Annotated

import typer

from watchbill.cli.browser import present_link
from watchbill.cli.output import note
from watchbill.model.errors import UnavailableError
from watchbill.system.home import HOME_VARIABLE


def demo(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port on 127.0.0.1; 0 for any.")
    ] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Do not open a browser.")] = False,
) -> None:
    """Try Watchbill with no account: five real sessions on a scripted model.

    It runs in a scratch home, which is deleted when you press Ctrl-C.
    """
    from watchbill.claude.binary import find_binary
    from watchbill.demo.stage import open_stage

    binary = find_binary(os.environ)
    # Noted, not raised: an exception could land half way through setting up or clearing up.
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, frame: stops.append(received))

    note("Starting five real Claude Code sessions. The model is scripted, so nothing is billed.")
    with open_stage(binary, port) as stage:
        if stops:
            return
        present_link(stage.new_link(), open_browser=not no_open)
        note(f"For a new link: {HOME_VARIABLE}={stage.home.state} watchbill open")
        note("Ctrl-C ends the demo and deletes all that it made.")
        while not stops:
            if not stage.is_running():
                raise UnavailableError("The demo's daemon stopped, so the demo has ended.")
            time.sleep(0.2)
