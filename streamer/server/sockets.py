"""The two WebSockets: a sender's, and a viewer's."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine
from contextlib import aclosing, suppress
from typing import Any

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from switchscribe.core.errors import BusyError, SwitchscribeError, UsageError
from switchscribe.core.languages import Languages
from switchscribe.core.pcm import Lost, PcmFormat
from switchscribe.meetings.folder import Folder
from switchscribe.meetings.host import Host
from switchscribe.meetings.journal import Entry
from switchscribe.meetings.meeting import Meeting, ready_event
from switchscribe.server.messages import Configure, Gap, Message, Plain, Start, parse
from switchscribe.server.refusals import Refusal
from switchscribe.waiting import race

LARGEST_FRAME = 1 << 20
START_S = 10
FAREWELL_S = 2
MOST_VIEWERS = 500


class Sockets:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.viewers = 0
        self.router = APIRouter()
        self.router.add_api_websocket_route("/v1/stream", self.stream)
        self.router.add_api_websocket_route("/v1/meetings/{id}/events", self.events)

    async def stream(self, socket: WebSocket) -> None:
        await _converse(socket, self._serve_sender(socket))

    async def events(self, socket: WebSocket, id: str, after: str = "0") -> None:
        await _converse(socket, self._serve_viewer(socket, id, after))

    async def _serve_sender(self, socket: WebSocket) -> None:
        try:
            start = await asyncio.wait_for(_receive(socket), START_S)
        except TimeoutError:
            start = b""
        if not isinstance(start, Start):
            raise UsageError('a sender must begin with {"type": "start"}')
        meeting = await self._admit(start)
        if isinstance(meeting, Folder):
            await socket.send_json(ready_event(meeting, meeting.details.frames))
            await _send(socket, self._host.events(meeting.id, start.after))
            return
        try:
            await socket.send_json(await meeting.attach(socket))
            await race(_send(socket, meeting.events(start.after, socket)), _take(socket, meeting))
        finally:
            if meeting.sender is socket:
                meeting.sender = None

    async def _admit(self, start: Start) -> Meeting | Folder:
        format = PcmFormat(start.sample_rate, start.channels)
        if start.meeting is None:
            if start.after or start.secret:
                raise UsageError("secret and after are for resuming, which needs a meeting too")
            languages = self._host.languages(start.languages)
            return await self._host.start(format, languages, start.speakers)
        meeting = await self._host.resume(start.meeting, start.secret or "")
        stored = (meeting if isinstance(meeting, Folder) else meeting.folder).details.format
        for field in start.model_fields_set & {"sample_rate", "channels"}:
            if getattr(format, field) != getattr(stored, field):
                raise UsageError(f"this meeting's {field} is {getattr(stored, field)}")
        return meeting

    async def _serve_viewer(self, socket: WebSocket, id: str, after: str) -> None:
        if not (after.isdecimal() and len(after) < 12):
            raise UsageError("after must be the seq of an event, or 0")
        if self.viewers >= MOST_VIEWERS:
            raise BusyError(f"the server has {MOST_VIEWERS} viewers already; try later")

        async def listen_only() -> None:
            if (await socket.receive())["type"] == "websocket.receive":
                raise UsageError("a viewer can only read")

        self.viewers += 1
        try:
            await race(_send(socket, self._host.events(id, int(after))), listen_only())
        finally:
            self.viewers -= 1


async def _converse(socket: WebSocket, conversation: Coroutine[Any, Any, None]) -> None:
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


async def _send(socket: WebSocket, events: AsyncGenerator[Entry]) -> None:
    async with aclosing(events):
        async for event in events:
            try:
                await socket.send_json(event)
            except RuntimeError:  # how the server says that it has closed this socket itself
                raise WebSocketDisconnect from None
            await asyncio.sleep(0)  # a reader with much to catch up on must not hold up the rest


async def _take(socket: WebSocket, meeting: Meeting) -> None:
    stopped = False
    while True:
        message = await _receive(socket)
        if meeting.sender is not socket:
            continue  # it has been replaced, which the sending side is about to say
        if stopped and message != Plain(type="stop"):
            raise UsageError("nothing may follow stop")
        match message:
            case bytes():
                await meeting.hear(socket, message)
            case Gap():
                await meeting.hear(socket, Lost(message.samples, message.reason))
            case Configure():
                await meeting.configure(Languages.parse(message.languages))
            case Plain(type="flush"):
                meeting.lanes.flush()
            case Plain():
                meeting.lanes.stop()
                stopped = True
            case Start():
                raise UsageError("start may come only once; another meeting needs its own socket")
        await asyncio.sleep(0)


async def _receive(socket: WebSocket) -> Message | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    data: str | bytes = message.get("text") or message.get("bytes") or b""
    if len(data) > LARGEST_FRAME:
        raise UsageError(f"a frame of {len(data)} bytes is too large; the limit is {LARGEST_FRAME}")
    return parse(data) if isinstance(data, str) else data
