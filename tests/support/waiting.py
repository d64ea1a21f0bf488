import time
from contextlib import suppress


def until(condition, timeout=60, describe=None):
    """Poll until `condition()` is true, and return its value. `describe()` explains a timeout."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            detail = describe() if describe else f"last value: {value!r}"
            raise AssertionError(f"Not true within {timeout:g} s; {detail}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def press_until(press, taken, describe=None):
    """Claude Code's dialogs ignore keys for a moment after they are drawn, and give no sign."""
    for _ in range(9):
        press()
        with suppress(AssertionError):
            return until(taken, timeout=4)
    press()
    return until(taken, timeout=4, describe=describe)
