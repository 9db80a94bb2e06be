"""One connection to a server, with every way it can fail told as one of our errors."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, BinaryIO

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosedOK, InvalidStatus, WebSocketException
from websockets.frames import CloseCode

from switchscribe.client.address import CONNECT_S, Address
from switchscribe.core.errors import (
    AccessError,
    BusyError,
    NotFoundError,
    SwitchscribeError,
    UsageError,
    first_line,
)

Event = dict[str, Any]

PING_S, PONG_S = 5, 15
ANSWER_S = 300
ERRORS = {kind.code: kind for kind in (BusyError, NotFoundError, AccessError)}


def error_of(event: Event) -> SwitchscribeError:
    return ERRORS.get(event.get("code", ""), UsageError)(event["message"])


@asynccontextmanager
async def open_socket(address: Address, path: str) -> AsyncIterator[ClientConnection]:
    with _translated(address):
        async with connect(
            f"{address}{path}",
            ssl=await asyncio.to_thread(address.tls),
            additional_headers=address.headers,
            proxy=None,  # audio goes to the server that was named, and through no other
            compression=None,
            open_timeout=CONNECT_S,
            ping_interval=PING_S,
            ping_timeout=PONG_S,
            close_timeout=1,
        ) as socket:
            yield socket


async def receive(socket: ClientConnection) -> Event:
    """Raises `EOFError` if the server has nothing more to tell."""
    try:
        event: Event = json.loads(await socket.recv())
    except ConnectionClosedOK:
        if socket.close_code == CloseCode.NORMAL_CLOSURE:
            raise EOFError from None
        raise
    if event["type"] == "error":
        raise error_of(event)
    return event


def request(
    address: Address, method: str, path: str, body: BinaryIO | bytes | None = None
) -> bytes:
    with _translated(address):
        place = address.host, address.port
        connection = (
            HTTPSConnection(*place, timeout=ANSWER_S, context=context, blocksize=1 << 20)
            if (context := address.tls())
            else HTTPConnection(*place, timeout=ANSWER_S, blocksize=1 << 20)
        )
        try:
            with suppress(BrokenPipeError, ConnectionResetError):  # it may be refusing the body
                connection.request(method, address.prefix + path, body, address.headers)
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
    if response.status >= 300:
        raise _refusal(address, response.status, answer)
    return answer


@contextmanager
def _translated(address: Address) -> Iterator[None]:
    try:
        yield
    except InvalidStatus as error:
        raise _refusal(address, error.response.status_code, bytes(error.response.body)) from error
    except ssl.SSLCertVerificationError as error:
        raise AccessError(
            f"the certificate of {address} is not trusted ({error.verify_message}); "
            "use the whole line that the server printed, with its fingerprint"
        ) from error
    except (OSError, WebSocketException, HTTPException) as error:
        raise BusyError(f"no connection to {address}: {first_line(error)}") from error


def _refusal(address: Address, status: int, body: bytes) -> SwitchscribeError:
    with suppress(ValueError, LookupError, AttributeError):
        return error_of(json.loads(body))
    kind = BusyError if status >= 500 or status == 429 else UsageError  # a proxy, waiting for it
    return kind(f"{address} answers with status {status}, and not as a switchscribe server")
