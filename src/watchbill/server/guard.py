"""The one gate in front of every route. It is raw ASGI, so it sees WebSockets too."""

from pathlib import Path
from urllib.parse import parse_qs

import msgspec
from litestar.types import ASGIApp, Message, Receive, Scope, Send

from watchbill.server.access import SIGN_IN_PATH, Access
from watchbill.server.failures import failure

_CONTENT_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        # xterm.js adds style elements, and sets true colours in style attributes, with no nonce.
        "style-src 'self' 'unsafe-inline'",
        "img-src 'self' data: blob:",
        "font-src 'self'",
        "connect-src 'self'",
        "manifest-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
    ]
)
_DEFAULT_HEADERS = {
    b"content-security-policy": _CONTENT_POLICY.encode(),
    b"cache-control": b"no-store",
    b"cross-origin-opener-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
}

_SIGNED_OUT_PAGE = Path(__file__).with_name("signed_out.html")
_SIGNED_OUT = "You are not signed in. Run `watchbill open`, or send the token of `watchbill token`."
_SPENT_LINK = "That link has been used already, or has expired."
_FOREIGN_HOST = "Watchbill does not answer to this address. For a tunnel, set [server] public_url."
_FOREIGN_ORIGIN = "Only Watchbill's own page may call it. For a tunnel, set [server] public_url."


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        send = _with_default_headers(send)
        headers = _read_headers(scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        wants_page = scope.get("method") == "GET" and not scope["path"].startswith("/api/")

        if not self._access.allows_host(host):
            await _refuse(scope, send, 403, _FOREIGN_HOST)
        elif origin is not None and not self._access.allows_origin(origin, host):
            await _refuse(scope, send, 403, _FOREIGN_ORIGIN)
        elif wants_page and scope["path"] == SIGN_IN_PATH:
            await self._sign_in(scope, send, headers, host)
        elif self._is_signed_in(headers, host):
            await self._app(scope, receive, send)
        elif wants_page:
            await _show_signed_out(send, "This browser is not signed in.")
        else:
            await _refuse(scope, send, 401, _SIGNED_OUT)

    def _is_signed_in(self, headers: dict[str, str], host: str) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self._access.accepts_token(token.strip()):
            return True
        return self._access.accepts_cookies(headers.get("cookie", ""), host)

    async def _sign_in(self, scope: Scope, send: Send, headers: dict[str, str], host: str) -> None:
        code = parse_qs(scope["query_string"].decode("latin-1")).get("code", [""])[0]
        if self._access.redeem_link(code):
            cookie = self._access.new_cookie(host)
            await _respond(send, 303, {"location": "/", "set-cookie": cookie})
        elif self._is_signed_in(headers, host):
            await _respond(send, 303, {"location": "/"})
        else:
            await _show_signed_out(send, _SPENT_LINK)


def _read_headers(scope: Scope) -> dict[str, str]:
    """Repeats are joined, which suits cookies and spoils a doubled Host or Origin."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}; {value}" if name in headers else value
    return headers


def _with_default_headers(send: Send) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            own = list(message["headers"])
            named = {name.lower() for name, _ in own}
            message["headers"] = own + [
                header for header in _DEFAULT_HEADERS.items() if header[0] not in named
            ]
        await send(message)

    return sending


async def _refuse(scope: Scope, send: Send, status: int, message: str) -> None:
    if "method" in scope:
        body = msgspec.json.encode(failure(status, message))
        await _respond(send, status, {"content-type": "application/json"}, body)
    else:
        # Before the handshake, this makes the server answer 403.
        await send({"type": "websocket.close", "code": 1008, "reason": ""})


async def _show_signed_out(send: Send, reason: str) -> None:
    page = _SIGNED_OUT_PAGE.read_text(encoding="utf-8").replace("$reason", reason)
    await _respond(send, 401, {"content-type": "text/html; charset=utf-8"}, page.encode())


async def _respond(send: Send, status: int, headers: dict[str, str], body: bytes = b"") -> None:
    headers = headers | {"content-length": str(len(body))}
    if status == 401:
        headers["www-authenticate"] = "Bearer"
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": encoded})
    await send({"type": "http.response.body", "body": body, "more_body": False})
