"""Rooms over HTTP, and the socket on which a room's sender waits for the host to press Start."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from fastapi import APIRouter, Request, WebSocket

from switchscribe.core.errors import BusyError, DeviceError, UsageError
from switchscribe.core.languages import Languages
from switchscribe.meetings.host import Host
from switchscribe.meetings.rooms import Room
from switchscribe.server.access import Access
from switchscribe.server.conversation import converse, opening, receive
from switchscribe.server.messages import Failed, NewRoom, Order, Register, RoomChange, body_of
from switchscribe.waiting import Signal, in_thread, race

START_S, POLL_S = 10, 0.05


@dataclass
class _Waiting:
    order: dict[str, Any] | None = None
    failure: str | None = None
    replaced: bool = False
    change: Signal = field(default_factory=Signal)


class RoomRoutes:
    def __init__(self, host: Host, access: Access) -> None:
        self._host, self._rooms, self._access = host, host.rooms, access
        self._waiting: dict[str, _Waiting] = {}
        self.router = router = APIRouter(prefix="/v1/rooms")
        router.add_api_websocket_route("", self.wait)
        router.get("")(self.rooms)
        router.post("")(self.add)
        router.get("/{id}")(self.room)
        router.patch("/{id}")(self.change)
        router.delete("/{id}", status_code=204)(self.delete)
        router.post("/{id}/start")(self.start)

    def rooms(self) -> list[dict[str, Any]]:
        return list(map(self._status, self._rooms.all()))

    def room(self, id: str) -> dict[str, Any]:
        return self._status(self._rooms.open(id))

    async def add(self, request: Request) -> dict[str, Any]:
        asked = await body_of(request, NewRoom)
        return self._status(await self._named(asked.name, asked.languages))

    async def change(self, id: str, request: Request) -> dict[str, Any]:
        """Its languages are for its next meeting. A meeting that is running gets its terms now."""
        asked, room, changes = await body_of(request, RoomChange), self._rooms.open(id), {}
        if asked.languages is not None:
            changes["languages"] = Languages.parse(asked.languages).names
        if asked.terms is not None:
            changes["terms"] = self._host.terms(asked.terms)
            if meeting := self._host.meetings.get(room.meeting or ""):
                await meeting.expect(self._host.decoding(asked.terms).terms)
        return self._status(await in_thread(lambda: self._rooms.update(id, **changes)))

    async def delete(self, id: str) -> None:
        if id in self._waiting or self._is_recording(self._rooms.open(id)):
            raise UsageError("that room is in use; stop its sender first")
        await in_thread(self._rooms.delete, id)
        self._access.revoked.notify()

    async def start(self, id: str, request: Request) -> dict[str, Any]:
        """Answers when the meeting has begun."""
        asked, room = await body_of(request, Order), self._rooms.open(id)
        names = room.languages if asked.languages is None else asked.languages
        languages = self._host.languages(names, asked.translate)
        terms, waiting = self._host.terms(asked.terms), self._waiting.get(id)
        if self._is_recording(room) or (waiting and waiting.order):
            raise UsageError(f"{room.name} is recording already")
        if not waiting:
            raise BusyError(f"the microphone of {room.name} is offline")
        self._host.check_seats()
        waiting.order = {"type": "begin", "title": asked.title, "languages": languages.names}
        waiting.order["translate"] = languages.translate or ""
        waiting.order |= {"terms": terms, "verbatim": asked.verbatim}
        waiting.change.notify()
        with suppress(TimeoutError):
            async with asyncio.timeout(START_S):
                while self._rooms.open(id).meeting == room.meeting:
                    if waiting.failure:
                        raise DeviceError(f"{room.name} cannot record: {waiting.failure}")
                    await asyncio.sleep(POLL_S)
            names = Languages.parse(names).names
            return self._status(await in_thread(lambda: self._rooms.update(id, languages=names)))
        raise BusyError(f"the microphone of {room.name} has not answered; it may yet begin")

    async def wait(self, socket: WebSocket) -> None:
        await converse(socket, self._serve_sender(socket))

    async def _serve_sender(self, socket: WebSocket) -> None:
        if not isinstance(asked := await opening(socket), Register):
            raise UsageError('a room\'s sender must begin with {"type": "register"}')
        room = await self._named(asked.room, asked.languages)
        if former := self._waiting.get(room.id):
            former.replaced = True
            former.change.notify()
        waiting = self._waiting[room.id] = _Waiting()

        async def tell() -> None:
            await socket.send_json({"type": "registered", "room": room.id})
            await waiting.change.until(lambda: waiting.order or waiting.replaced)
            if not waiting.replaced:
                await socket.send_json(waiting.order)
                await waiting.change.until(lambda: waiting.replaced)
            raise UsageError(f"another sender has taken over the room {room.name}")

        async def hear() -> None:
            if not isinstance(answer := await receive(socket), Failed):
                raise UsageError("a sender that waits can say only that it has failed")
            waiting.failure = answer.message

        try:
            await race(tell(), hear())
        finally:
            if self._waiting.get(room.id) is waiting:
                del self._waiting[room.id]

    async def _named(self, name: str, languages: list[str]) -> Room:
        return await in_thread(self._rooms.named, name, self._host.languages(languages).names)

    def _is_recording(self, room: Room) -> bool:
        meeting = self._host.meetings.get(room.meeting or "")
        return meeting is not None and not meeting.lanes.stopped

    def _status(self, room: Room) -> dict[str, Any]:
        idle = "ready" if room.id in self._waiting else "offline"
        return {
            "room": room.id,
            "name": room.name,
            "languages": room.languages,
            "state": "recording" if self._is_recording(room) else idle,
            "meeting": self._rooms.showing(room),
        }
