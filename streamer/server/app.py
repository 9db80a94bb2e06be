"""Puts the server together, and runs it."""

import gc
import signal
import sys
from collections.abc import Callable

import uvicorn
from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from switchscribe.core.errors import SwitchscribeError, UsageError
from switchscribe.editing.desk import Desk
from switchscribe.meetings.folder import Store
from switchscribe.meetings.host import Host
from switchscribe.server.access import Access, Gate
from switchscribe.server.conversation import LARGEST_FRAME
from switchscribe.server.editor import Editor
from switchscribe.server.hosted.deepgram_socket import DeepgramSocket
from switchscribe.server.hosted.openai_routes import OpenAiRoutes
from switchscribe.server.links import Links
from switchscribe.server.listener import Listener
from switchscribe.server.metrics import registry_for
from switchscribe.server.page import add_page
from switchscribe.server.refusals import Refusal
from switchscribe.server.rooms import RoomRoutes
from switchscribe.server.routes import Routes
from switchscribe.server.sockets import Sockets
from switchscribe.server.terms import TermRoutes
from switchscribe.waiting import race


def create_app(listener: Listener, store: Store, desk: Desk, host: Host | None) -> FastAPI:
    """Without a host, it is only the editor."""
    app = FastAPI(openapi_url=None)  # its pages would load scripts from other sites
    access = Access(listener.address.token or "", listener.trust_local, store)
    app.add_middleware(Gate, access)
    app.include_router(Editor(desk, listing=host is None).router)
    add_page(app, host)

    @app.exception_handler(SwitchscribeError)
    async def refuse(request: Request, error: SwitchscribeError) -> Response:
        return Refusal.of(error).response(request.scope["path"])

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    if host:
        sockets = Sockets(host, access)
        registry = registry_for(host, lambda: sockets.viewers)
        links = Links(host, access, listener.address)
        routes = Routes(host, desk.forget), RoomRoutes(host, access), TermRoutes(host)
        for part in (sockets, *routes, links, OpenAiRoutes(host), DeepgramSocket(host)):
            app.include_router(part.router)

        @app.get("/metrics")
        async def metrics() -> Response:
            return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app


async def serve(
    listener: Listener, store: Store, desk: Desk, host: Host | None, on_ready: Callable[[], object]
) -> None:
    """Until SIGINT or SIGTERM. Meetings are left as they are, for their senders to resume."""
    certificate = listener.certificate
    config = uvicorn.Config(
        create_app(listener, store, desk, host),
        ws="websockets-sansio",
        ws_max_size=8 * LARGEST_FRAME,  # up to here, our own refusal explains the limit
        ws_per_message_deflate=False,
        http="h11",
        h11_max_incomplete_event_size=LARGEST_FRAME,  # an upload's terms are in its address
        lifespan="off",
        proxy_headers=False,
        access_log=False,  # a viewer's link has its token in it
        log_config=None,
        timeout_graceful_shutdown=2,
        ssl_certfile=certificate.chain if certificate else None,
        ssl_keyfile=certificate.key if certificate else None,
    )
    try:
        listener.socket.listen()
    except OSError as error:
        raise UsageError("another program has just taken this port; choose another") from error
    for ending in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises them again when it has closed
        signal.signal(ending, lambda *_: None)
    # A long transcript is a million small objects, which the collector would go through again and
    # again. And a thread that waits for the disk must not wait 5 ms for each turn after that.
    gc.freeze()
    gc.set_threshold(100_000)
    sys.setswitchinterval(0.001)
    on_ready()
    serving = uvicorn.Server(config).serve([listener.socket])
    await race(serving, desk.run(), *([host.run()] if host else []))
