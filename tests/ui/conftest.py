import pytest


@pytest.fixture(autouse=True)
def console_errors(page):
    """An error in the console, such as a policy violation, fails the test unless it is removed."""
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield errors
    assert errors == []
