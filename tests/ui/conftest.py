import pytest


def is_fault(message):
    # A tab reads again when its session stops, and a removal can overtake that read.
    overtaken = "404" in message.text and "/api/sessions/" in message.location["url"]
    return message.type == "error" and not overtaken


@pytest.fixture(autouse=True)
def console_errors(page):
    """An error in the console, such as a policy violation, fails the test unless it is removed."""
    errors = []
    page.on("console", lambda message: is_fault(message) and errors.append(message.text))
    yield errors
    assert errors == []
