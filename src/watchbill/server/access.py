"""Who may use the daemon: tokens, links and cookies, and the addresses they are good for."""

import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Callable

from watchbill.model.api import Link
from watchbill.system.daemon_files import Identity

SIGN_IN_PATH = "/sign-in"
LINK_SECONDS = 10 * 60
COOKIE_SECONDS = 90 * 24 * 60 * 60

# Any port, since `ssh -L` may choose another. Any other name could be rebound by its owner's DNS.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")


def new_identity() -> Identity:
    return Identity(token=secrets.token_urlsafe(32), cookie_key=secrets.token_urlsafe(32))


class Access:
    def __init__(
        self,
        identity: Identity,
        port: int,
        public_origin: str | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.port = port
        self._identity = identity
        self._public_origin = public_origin
        self._public_host = public_origin and public_origin.partition("://")[2]
        self._clock = clock
        self._link_expiries: dict[bytes, float] = {}

    def allows_host(self, host: str) -> bool:
        return host == self._public_host or bool(_LOOPBACK_HOST.fullmatch(host))

    def allows_origin(self, origin: str, host: str) -> bool:
        """Only our own page: one on another local port is sent our cookie too."""
        if origin == self._public_origin:
            return True
        return host != self._public_host and origin == f"http://{host}"

    def accepts_token(self, token: str) -> bool:
        return _same(token, self._identity.token)

    def new_link(self) -> Link:
        now, code = self._clock(), secrets.token_urlsafe(24)
        self._link_expiries = {key: at for key, at in self._link_expiries.items() if at > now}
        self._link_expiries[_digest(code)] = now + LINK_SECONDS
        path = f"{SIGN_IN_PATH}?code={code}"
        public_url = self._public_origin and self._public_origin + path
        return Link(f"http://127.0.0.1:{self.port}{path}", self.port, public_url)

    def redeem_link(self, code: str) -> bool:
        return self._link_expiries.pop(_digest(code), 0) > self._clock()

    def new_cookie(self, host: str) -> str:
        """The value of a Set-Cookie header. It is signed, so a restart need not remember it."""
        claim = f"{int(self._clock()) + COOKIE_SECONDS}.{secrets.token_hex(8)}"
        # Lax, so that a link to a session in a notification opens signed in. No GET changes state.
        attributes = f"Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
        if self._public_origin == f"https://{host}":
            attributes += "; Secure"
        return f"{self._cookie_name(host)}={claim}.{self._sign(claim)}; {attributes}"

    def accepts_cookies(self, header: str, host: str) -> bool:
        name = self._cookie_name(host)
        cookies = (cookie.strip().partition("=") for cookie in header.split(";"))
        return any(self._is_genuine(value) for key, _, value in cookies if key == name)

    def _is_genuine(self, cookie: str) -> bool:
        claim, _, signature = cookie.rpartition(".")
        return _same(signature, self._sign(claim)) and int(claim.split(".")[0]) > self._clock()

    def _cookie_name(self, host: str) -> str:
        """Browsers share cookies between ports, so two daemons would sign each other out."""
        port = host.rpartition(":")[2]
        return f"watchbill_{port if port.isdigit() else self.port}"

    def _sign(self, claim: str) -> str:
        return hmac.new(self._identity.cookie_key.encode(), claim.encode(), "sha256").hexdigest()


def _digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
