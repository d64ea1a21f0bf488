import pytest


@pytest.fixture(autouse=True)
def console_errors(page):
    """An error in the console, such as a policy violation, fails the test unless it is removed."""
    errors, deleted = [], []

    def note_request(request):
        if request.method == "DELETE":
            deleted.append(request.url.partition("?")[0] + "/")

    def note_message(message):
        # A tab reads again when its session stops, and the removal can overtake that read.
        overtaken = "404" in message.text and message.location["url"].startswith(tuple(deleted))
        if message.type == "error" and not overtaken:
            errors.append(message.text)

    page.on("request", note_request)
    page.on("console", note_message)
    yield errors
    assert errors == []
