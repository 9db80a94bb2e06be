"""The two WebSockets: a sender's, and a viewer's."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from fastapi import APIRouter, WebSocket

from switchscribe.core.errors import AccessError, BusyError, UsageError
from switchscribe.core.pcm import Lost, PcmFormat
from switchscribe.entries import Entry
from switchscribe.meetings.folder import Folder
from switchscribe.meetings.host import Host
from switchscribe.meetings.meeting import Meeting, ready_event
from switchscribe.server.access import Access
from switchscribe.server.conversation import converse, opening, receive, send
from switchscribe.server.messages import Configure, Gap, Plain, Start
from switchscribe.waiting import race

STATUS_S = 1.0
MOST_VIEWERS = 500


class Sockets:
    def __init__(self, host: Host, access: Access) -> None:
        self._host, self._access = host, access
        self.viewers = 0
        self.router = APIRouter()
        self.router.add_api_websocket_route("/v1/stream", self.stream)
        self.router.add_api_websocket_route("/v1/meetings/{id}/events", self.events)

    async def stream(self, socket: WebSocket) -> None:
        await converse(socket, self._serve_sender(socket))

    async def events(
        self, socket: WebSocket, id: str, after: str = "0", status: bool = False
    ) -> None:
        await converse(socket, self._serve_viewer(socket, id, after, status))

    async def _serve_sender(self, socket: WebSocket) -> None:
        if not isinstance(start := await opening(socket), Start):
            raise UsageError('a sender must begin with {"type": "start"}')
        meeting = await self._admit(start)
        if isinstance(meeting, Folder):
            await socket.send_json(ready_event(meeting, meeting.details.frames))
            await _send(socket, self._host.events(meeting.id, start.after))
            return
        try:
            await socket.send_json(ready := await meeting.attach(socket))
            events = meeting.events(start.after, socket, ready["state"])
            await race(_send(socket, events), _take(socket, meeting, self._host))
        finally:
            if meeting.sender is socket:
                meeting.sender = None

    async def _admit(self, start: Start) -> Meeting | Folder:
        format = PcmFormat(start.sample_rate, start.channels)
        if start.meeting is None:
            if start.after or start.secret:
                raise UsageError("secret and after are for resuming, which needs a meeting too")
            languages = self._host.languages(start.languages, start.translate)
            return await self._host.start(
                format,
                languages,
                start.speakers,
                start.title,
                start.room,
                start.layout,
                start.terms,
                start.verbatim,
            )
        meeting = await self._host.resume(start.meeting, start.secret or "")
        stored = (meeting if isinstance(meeting, Folder) else meeting.folder).details.format
        for field in start.model_fields_set & {"sample_rate", "channels"}:
            if getattr(format, field) != getattr(stored, field):
                raise UsageError(f"this meeting's {field} is {getattr(stored, field)}")
        return meeting

    async def _serve_viewer(self, socket: WebSocket, id: str, after: str, status: bool) -> None:
        if not (after.isdecimal() and len(after) < 12):
            raise UsageError("after must be the seq of an event, or 0")
        if self.viewers >= MOST_VIEWERS:
            raise BusyError(f"the server has {MOST_VIEWERS} viewers already; try later")

        async def listen_only() -> None:
            if (await socket.receive())["type"] == "websocket.receive":
                raise UsageError("a viewer can only read")

        async def until_revoked() -> None:
            await self._access.revoked.until(lambda: self._access.refusal(socket))
            raise AccessError("this link has been revoked")

        async def statuses() -> AsyncGenerator[Entry]:
            while True:
                if meeting := self._host.meetings.get(id):
                    yield meeting.status()
                await asyncio.sleep(STATUS_S)

        streams = [self._host.events(id, int(after)), *([statuses()] if status else [])]
        self.viewers += 1
        try:
            await race(*(_send(socket, own) for own in streams), listen_only(), until_revoked())
        finally:
            self.viewers -= 1


async def _send(socket: WebSocket, events: AsyncGenerator[Entry]) -> None:
    async with aclosing(events):
        async for event in events:
            await send(socket, event)


async def _take(socket: WebSocket, meeting: Meeting, host: Host) -> None:
    stopped = False
    while True:
        message = await receive(socket)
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
                await host.configure(meeting, message.languages, message.terms)
            case Plain(type="flush"):
                meeting.lanes.flush()
            case Plain():
                meeting.lanes.stop()
                stopped = True
            case Start():
                raise UsageError("start may come only once; another meeting needs its own socket")
            case _:
                raise UsageError(f"{message.type} is for the socket /v1/rooms")
        await asyncio.sleep(0)
