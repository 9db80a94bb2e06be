"""Who may reach the server. Every request passes here first."""

import ipaddress
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from switchscribe.core.errors import InputError
from switchscribe.meetings.folder import Store
from switchscribe.meetings.rooms import Rooms
from switchscribe.server.refusals import DEEPGRAM, OPENAI, Refusal
from switchscribe.waiting import Signal

PUBLIC = re.compile(r"/|/page/[\w.-]+")  # the page's own files, which hold nobody's words
# What a viewer's token opens:
OF_A_MEETING = re.compile(r"/v1/meetings/([^/]+)(/events|/transcript|/record)?")
OF_A_ROOM = re.compile(r"/v1/rooms/([^/]+)")
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
SCHEMES = "bearer", "token"
PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "x-forwarded-", "cf-connecting-ip")


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


@dataclass(frozen=True)
class Access:
    token: str
    trust_local: bool  # whether a program on this machine gets in without the token
    store: Store
    revoked: Signal = field(default_factory=Signal)  # to be notified when a link has been

    def refusal(self, request: HTTPConnection) -> Refusal | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "").lower()
        token = _token(request)
        if DEEPGRAM.fullmatch(path) and _same(token, self.token):
            return None  # Deepgram's users connect from pages of their own
        # A browser names the site whose page is asking, and lets no page change these headers.
        ours = {host, headers.get("x-forwarded-host", host).lower()}
        if "origin" in headers and headers["origin"].lower().partition("://")[2] not in ours:
            return Refusal("pages of other sites may not use this server", "forbidden", 403)
        if PUBLIC.fullmatch(path):
            return None
        if token and (_same(token, self.token) or self._lets_view(token, request)):
            return None
        # The vendors' SDKs insist on a key, so there a wrong one counts as none.
        if token and not (
            self.trust_local and (OPENAI.fullmatch(path) or DEEPGRAM.fullmatch(path))
        ):
            return Refusal("that token is wrong, or is not for this", "forbidden", 401)
        # nginx, left to its defaults, gives itself away only by speaking HTTP/1.0.
        forwarded = request.scope.get("http_version") == "1.0" or any(
            name.startswith(PROXY_HEADERS) for name in headers
        )
        if self.trust_local and not forwarded:
            # Another site can point its own name at this address, but that name then shows.
            if is_loopback(_hostname(host)):
                return None
            return Refusal(
                "this server answers only to localhost without a token", "forbidden", 403
            )
        if path == "/healthz":
            return None
        return Refusal(
            "this needs the token that the server printed at its start", "forbidden", 401
        )

    def _lets_view(self, token: str, request: HTTPConnection) -> bool:
        """A room's link shows what goes on there now, and none of its past."""
        path, rooms = request.scope["path"], Rooms(self.store)
        if request.scope.get("method", "GET") != "GET":
            return False
        with suppress(InputError):
            if asked := OF_A_ROOM.fullmatch(path):
                return _same(token, rooms.open(asked[1]).viewer_token)
            if asked := OF_A_MEETING.fullmatch(path):
                details = self.store.open(asked[1]).details
                if _same(token, details.viewer_token):
                    return True
                room = rooms.open(details.room or "")
                showing = asked[2] in (None, "/events") and rooms.showing(room) == asked[1]
                return showing and _same(token, room.viewer_token)
        return False


class Gate:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = scope["type"] != "lifespan" and self._access.refusal(HTTPConnection(scope))

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        app = refusal.response(scope["path"]) if refusal else self._app
        await app(scope, receive, with_headers)


def _token(request: HTTPConnection) -> str:
    """A browser cannot put a header on a WebSocket, so the query is a place for it too, and so
    are the subprotocols."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() not in SCHEMES:
        scheme, _, value = " ".join(request.scope.get("subprotocols", [])[:2]).partition(" ")
    return value.strip() if scheme.lower() in SCHEMES else request.query_params.get("token", "")


def _same(given: str, expected: str) -> bool:
    return secrets.compare_digest(given.encode(), expected.encode())


def _hostname(host: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname
    return None
