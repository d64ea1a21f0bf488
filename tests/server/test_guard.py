import re
import socket

import pytest
from litestar.routes import WebSocketRoute
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.api import Api
from watchbill.server.application import create_application


def route_table():
    for route in create_application(None).routes:
        path = re.sub(r"\{[^}]*\}", "1", route.path)
        for method in ["WEBSOCKET"] if isinstance(route, WebSocketRoute) else route.methods:
            yield method, path


def status_of(api, method, path, headers):
    if method != "WEBSOCKET":
        return api.request(method, path, headers).status_code
    headers = dict(headers)
    host = headers.pop("Host", f"127.0.0.1:{api.port}")
    # The connection is to the daemon. The URL gives only the Host header.
    with socket.create_connection(("127.0.0.1", api.port)) as connection:
        try:
            with connect(f"ws://{host}{path}", sock=connection, additional_headers=headers):
                return 101
        except InvalidStatus as refusal:
            return refusal.response.status_code


def test_every_route_and_socket_is_guarded(api):
    cookie = api.sign_in()
    cookie_value = cookie["Cookie"].partition("=")[2]
    signed_out = [
        {},
        {"Authorization": "Bearer wrong"},
        {"Authorization": f"Bearer {cookie_value}"},
        {"Cookie": f"watchbill_{api.port}={api.token}"},
    ]
    foreign = [
        api.bearer | {"Host": f"other.example:{api.port}"},
        cookie | {"Origin": "https://other.example"},
        cookie | {"Origin": f"http://127.0.0.1:{api.port - 1}"},
        cookie | {"Origin": "null"},
    ]
    table = list(route_table())
    assert {("GET", "/"), ("POST", "/api/sessions"), ("WEBSOCKET", "/api/events")} <= set(table)
    for method, path in table:
        statuses = [status_of(api, method, path, headers) for headers in signed_out + foreign]
        assert statuses == [403 if method == "WEBSOCKET" else 401] * 4 + [403] * 4, (method, path)

    welcome = [
        api.bearer,
        cookie | {"Origin": api.url},
        cookie | {"Host": f"[::1]:{api.port}", "Origin": f"http://[::1]:{api.port}"},
        api.bearer | {"Host": "localhost:9000", "Origin": "http://localhost:9000"},
        cookie | {"Host": "desk.example", "Origin": "https://desk.example"},
    ]
    for headers in welcome:
        assert status_of(api, "GET", "/api/sessions", headers) == 200
        assert status_of(api, "WEBSOCKET", "/api/events", headers) == 101


def test_a_link_signs_in_once_and_the_cookie_outlives_the_daemon(api, watchbill):
    page = api.get("/", {})
    assert (page.status_code, "watchbill open" in page.text) == (401, True)
    assert "script-src 'self';" in page.headers["content-security-policy"]
    assert api.get("/api/sessions", {}).json()["error"]["code"] == "signed_out"

    link = watchbill.json("open")
    path = link["url"].removeprefix(api.url)
    assert (link["port"], link["public_url"]) == (api.port, f"https://desk.example{path}")
    assert api.request("HEAD", path, {}).status_code == 401
    welcome = api.get(path, {})
    assert (welcome.status_code, welcome.headers["location"]) == (303, "/")
    cookie, *attributes = welcome.headers["set-cookie"].split("; ")
    assert cookie.startswith(f"watchbill_{api.port}=")
    assert {"HttpOnly", "SameSite=Lax"} <= set(attributes)
    assert "Secure" not in attributes
    assert "used already" in api.get(path, {}).text
    assert api.get(path, {"Cookie": cookie}).status_code == 303

    watchbill.run("shutdown")
    restarted = Api(watchbill)
    assert (restarted.port, restarted.token) == (api.port, api.token)
    signed_in = api.get("/api/sessions", {"Cookie": cookie})
    assert signed_in.json() == []
    assert "frame-ancestors 'none'" in signed_in.headers["content-security-policy"]
    assert api.get(path, {}).status_code == 401

    log = (watchbill.home.state / "daemon.log").read_text()
    assert "serving" in log
    for secret in (api.token, cookie.partition("=")[2], path.partition("=")[2]):
        assert secret not in log


@pytest.mark.parametrize(
    ("host", "expected"), [("localhost:9000", "^watchbill_9000="), ("desk.example", "; Secure$")]
)
def test_signing_in_through_a_tunnel(api, host, expected):
    path = api.post("/api/links").json()["url"].removeprefix(api.url)
    cookie = api.get(path, {"Host": host}).headers["set-cookie"]
    assert re.search(expected, cookie)
    with_cookie = {"Host": host, "Cookie": cookie.partition(";")[0]}
    assert api.get("/api/sessions", with_cookie).json() == []
