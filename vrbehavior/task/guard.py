"""What every request must pass: its host name, its origin and, from the network, the code."""

import hmac
import re
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vrbehavior.task.pages import refusal_response
from vrbehavior.task.refusals import RefusalError

CODE_DIGITS = 6
MAX_WRONG_CODES, LOCK_MINUTES = 10, 15

_HEADERS = {
    # Cross-origin isolation also makes the page's clock twenty times finer.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass
class Code:
    """A short code to type once, and the long ``token`` that a browser then sends in its place.

    So wrong guesses by others can lock out new headsets, but never one that is running a session.
    """

    digits: str
    token: str
    _wrong_s: deque[float] = field(default_factory=lambda: deque(maxlen=MAX_WRONG_CODES))

    @classmethod
    def derived(cls, secret: bytes, plan: bytes) -> Self:
        """Return the plan's code, which stays the same from one run to the next."""
        number = int.from_bytes(hmac.digest(secret, b"code" + plan, "sha256"))
        token = hmac.digest(secret, b"token" + plan, "sha256").hex()
        return cls(str(number)[-CODE_DIGITS:], token)

    @property
    def cookie(self) -> str:
        """The cookie's name. Plans differ in it, since cookies are shared between ports."""
        return f"vrbehavior-{self.token[:6]}"

    def check(self, request: Request) -> bool:
        """Refuse a request that lacks the code. Return whether it has just been typed."""
        in_path = re.fullmatch(r"/(\d+)/?", request.scope["path"])
        typed = in_path[1] if in_path else request.query_params.get("code", "").strip()
        sent = request.cookies.get(self.cookie, "")
        if hmac.compare_digest(sent.encode(), self.token.encode()) and typed in ("", self.digits):
            return False
        if not typed:
            raise RefusalError("code", "Type the code that the experimenter's page shows.")
        now_s = time.monotonic()
        if len(self._wrong_s) == MAX_WRONG_CODES and now_s - self._wrong_s[0] < 60 * LOCK_MINUTES:
            raise RefusalError(
                "locked",
                f"Too many wrong codes have been tried. Wait {LOCK_MINUTES} minutes, or stop "
                "vrbehavior run and start it again.",
            )
        if not hmac.compare_digest(typed.encode(), self.digits.encode()):
            self._wrong_s.append(now_s)
            message = "That code is wrong. Type the code that the experimenter's page shows."
            raise RefusalError("code", message)
        return True


@dataclass
class Guard:
    """Middleware that refuses strangers, and gives every response our headers."""

    app: ASGIApp
    addresses: Collection[str] = ()  # of this computer, beyond loopback
    code: Code | None = None

    def _check_source(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        ours = {"localhost", "127.0.0.1", request.scope["server"][0], *self.addresses}
        if re.sub(r":\d+$", "", host) not in ours:
            message = "This server has no such name. Use the address that vrbehavior run printed."
            raise RefusalError("forbidden", message)
        own_origin = f"{request.scope['scheme']}://{host}"
        is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        is_a_link = request.headers.get("sec-fetch-dest") == "document"
        if request.headers.get("origin", own_origin) != own_origin or (
            is_foreign and not is_a_link
        ):
            raise RefusalError("forbidden", "Requests from other websites are refused.")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on, or refuse it."""
        request, headers, app = Request(scope), dict(_HEADERS), self.app
        try:
            self._check_source(request)
            if self.code and self.code.check(request):
                headers["Set-Cookie"] = (
                    f"{self.code.cookie}={self.code.token}; Max-Age=31536000; Path=/; Secure; "
                    "HttpOnly; SameSite=Lax"
                )
        except RefusalError as refusal:
            app = refusal_response(request, refusal)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in headers.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        await app(scope, receive, send_with_headers)
