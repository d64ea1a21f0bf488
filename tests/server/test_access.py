import pytest

from watchbill.server.access import COOKIE_SECONDS, LINK_SECONDS, Access, new_identity

HOST = "127.0.0.1:7000"


class Clock:
    now = 1_000_000.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def access(clock):
    return Access(new_identity(), 7000, "https://desk.example", clock)


def code_of(link):
    return link.url.partition("code=")[2]


def test_a_link_works_once_and_only_while_fresh(access, clock):
    first, second = code_of(access.new_link()), code_of(access.new_link())
    clock.now += LINK_SECONDS - 1
    assert [access.redeem_link(first), access.redeem_link(first)] == [True, False]
    clock.now += 2
    assert not access.redeem_link(second)
    assert not access.redeem_link("")


def test_a_cookie_is_good_for_one_daemon_and_port_until_it_expires(access, clock):
    cookie = access.new_cookie(HOST).partition(";")[0]
    assert access.accepts_cookies(f'odd"one; watchbill_7000=stale; {cookie}; other=1', HOST)
    assert not access.accepts_cookies(cookie, "127.0.0.1:7001")
    assert not Access(new_identity(), 7000, clock=clock).accepts_cookies(cookie, HOST)
    assert not access.accepts_cookies(cookie.replace("=", "=9"), HOST)
    clock.now += COOKIE_SECONDS + 1
    assert not access.accepts_cookies(cookie, HOST)


@pytest.mark.parametrize("value", ["", ".", "..", "é.ü.ß", "1.2.3.4"])
def test_malformed_credentials_are_refused(access, value):
    assert not access.accepts_cookies(f"watchbill_7000={value}", HOST)
    assert not access.accepts_token(value)


@pytest.mark.parametrize(
    ("host", "allowed"),
    [
        ("127.0.0.1:7000", True),
        ("localhost:9000", True),
        ("[::1]:7000", True),
        ("localhost", True),
        ("desk.example", True),
        ("", False),
        ("desk.example:8000", False),
        ("localhost.other.example", False),
        ("127.0.0.1.other.example:7000", False),
        ("localhost:7000@other.example", False),
        ("localhost:7000; other.example", False),
    ],
)
def test_hosts(access, host, allowed):
    assert access.allows_host(host) is allowed


@pytest.mark.parametrize(
    ("origin", "host", "allowed"),
    [
        ("http://127.0.0.1:7000", HOST, True),
        ("http://[::1]:9000", "[::1]:9000", True),
        ("https://desk.example", "desk.example", True),
        ("https://desk.example", HOST, True),
        ("http://desk.example", "desk.example", False),
        ("http://127.0.0.1:7001", HOST, False),
        ("null", HOST, False),
        ("", HOST, False),
    ],
)
def test_origins(access, origin, host, allowed):
    assert access.allows_origin(origin, host) is allowed
