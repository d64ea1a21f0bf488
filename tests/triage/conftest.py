import pytest

from tests.support.github import Checkout, GitHub


@pytest.fixture
def checkout(sandbox):
    return Checkout(sandbox)


@pytest.fixture
def github(sandbox):
    with GitHub(sandbox) as github:
        yield github
