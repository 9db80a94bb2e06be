"""What all our WebSockets have in common."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from starlette.types import Receive

from switchscribe.core.errors import SwitchscribeError, UsageError
from switchscribe.server.messages import Message, parse
from switchscribe.server.refusals import Refusal

LARGEST_FRAME = 1 << 20
START_S = 10
FAREWELL_S = 2


async def converse(socket: WebSocket, conversation: Coroutine[Any, Any, None]) -> None:
    """Ends it in good order, with the reason if it was refused. The peer may be gone by then."""
    refusal = None
    await socket.accept()
    try:
        await conversation
    except SwitchscribeError as error:
        refusal = Refusal.of(error)
    except WebSocketDisconnect:
        return
    with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
        if refusal:
            await asyncio.wait_for(socket.send_json(refusal.event), FAREWELL_S)
        await socket.close(refusal.close_code if refusal else 1000)


async def send(socket: WebSocket, message: Any) -> None:
    try:
        await socket.send_json(message)
    except RuntimeError:  # how the server says that it has closed this socket itself
        raise WebSocketDisconnect from None
    await asyncio.sleep(0)  # a reader with much to catch up on must not hold up the rest


async def receive(socket: WebSocket) -> Message | bytes:
    data = await frame_from(socket)
    return parse(data) if isinstance(data, str) else data


async def frame_from(socket: WebSocket) -> str | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    data: str | bytes = message["bytes"] if message.get("text") is None else message["text"]
    if len(data) > LARGEST_FRAME:
        raise UsageError(f"a frame of {len(data)} bytes is too large; the limit is {LARGEST_FRAME}")
    return data


async def departure(receive: Receive) -> None:
    """Waits until the client of a request or a socket has gone."""
    while not (await receive())["type"].endswith(".disconnect"):
        pass


async def opening(socket: WebSocket) -> Message | bytes:
    """The first message, or nothing if that takes too long."""
    with suppress(TimeoutError):
        return await asyncio.wait_for(receive(socket), START_S)
    return b""
