"""Puts the server together, and runs it."""

import socket
from collections.abc import Callable

import psutil
import uvicorn
from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from switchscribe.core.errors import SwitchscribeError, UsageError, first_line
from switchscribe.meetings.host import Host
from switchscribe.server.access import Access, Gate, is_loopback
from switchscribe.server.credentials import Certificate
from switchscribe.server.metrics import registry_for
from switchscribe.server.refusals import Refusal
from switchscribe.server.routes import Routes
from switchscribe.server.sockets import LARGEST_FRAME, Sockets
from switchscribe.waiting import race


def create_app(host: Host, access: Access) -> FastAPI:
    app = FastAPI(openapi_url=None)  # its pages would load scripts from other sites
    sockets = Sockets(host)
    registry = registry_for(host, lambda: sockets.viewers)
    app.include_router(sockets.router)
    app.include_router(Routes(host).router)
    app.add_middleware(Gate, access)

    @app.exception_handler(SwitchscribeError)
    async def refuse(_: Request, error: SwitchscribeError) -> Response:
        return Refusal.of(error).response

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return app


def bind(address: str, port: int) -> socket.socket:
    """Before the models load, so that a taken port shows at once. It does not listen yet."""
    try:
        family, kind, protocol, _, place = socket.getaddrinfo(address, port, 0, socket.SOCK_STREAM)[
            0
        ]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(place)
    except (OSError, UnicodeError) as error:
        raise UsageError(
            f"cannot listen on {address} port {port}: {first_line(error)}; "
            "choose another with --host or --port"
        ) from error
    return listener


def own_address() -> str:
    """The first by which other machines can reach this one or, failing that, its name."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    addresses = (a for name, own in psutil.net_if_addrs().items() if name in up for a in own)
    usable = (a.address for a in addresses if a.family == socket.AF_INET)
    return next((address for address in usable if not is_loopback(address)), socket.gethostname())


async def serve(
    host: Host,
    access: Access,
    listener: socket.socket,
    certificate: Certificate | None,
    on_ready: Callable[[], object],
) -> None:
    """Until SIGINT or SIGTERM. Meetings are left as they are, for their senders to resume."""
    config = uvicorn.Config(
        create_app(host, access),
        ws="websockets-sansio",
        ws_max_size=8 * LARGEST_FRAME,  # up to here, our own refusal explains the limit
        ws_per_message_deflate=False,
        lifespan="off",
        proxy_headers=False,
        access_log=False,  # a viewer's link has its token in it
        log_config=None,
        timeout_graceful_shutdown=2,
        ssl_certfile=certificate.chain if certificate else None,
        ssl_keyfile=certificate.key if certificate else None,
    )
    try:
        listener.listen()
    except OSError as error:
        raise UsageError("another program has just taken this port; choose another") from error
    on_ready()
    await race(uvicorn.Server(config).serve([listener]), host.run())
