import pytest

from tests.support.api import Api, configure


@pytest.fixture
def api(watchbill):
    # Not the default port, which another test could take during a restart.
    configure(watchbill, '[server]\nport = 0\npublic_url = "https://Desk.example:443/"')
    return Api(watchbill)
