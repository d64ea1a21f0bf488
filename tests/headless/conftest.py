import pytest

from watchbill.headless import Chat


@pytest.fixture
def options(sandbox):
    return {
        "directory": sandbox.workspace,
        "environment": sandbox.environment,
        "inherit_environment": False,
        "timeout": 90,
    }


@pytest.fixture
def start(options):
    """Makes chats in the sandbox, and closes them."""
    chats = []

    def start(**given):
        chats.append(Chat(**options | given))
        return chats[-1]

    yield start
    for chat in chats:
        chat.close(wait=False)
