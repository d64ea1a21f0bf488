"""Being told to stop, as an exception that runs every clean-up on its way out."""

import signal
import sys


def unwind_on_signals() -> None:
    """Our children have sessions of their own, so only our clean-up can end them."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
