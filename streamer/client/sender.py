"""Delivers a spool to a server, through any number of outages."""

import asyncio
import json
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from switchscribe.client.address import Address
from switchscribe.client.link import Event, open_socket, receive
from switchscribe.client.spool import Spool
from switchscribe.core.errors import BusyError, NotFoundError
from switchscribe.core.pcm import Lost

RETRY_S = 1.0
WISHES = "speakers", "translate", "title", "room", "profile", "terms", "verbatim"


class Sender:
    def __init__(self, address: Address, spool: Spool, on_notice: Callable[[str], object]) -> None:
        self._address, self._spool, self._on_notice = address, spool, on_notice
        self._seq = 0
        self._trouble: str | None = None
        self.tried = asyncio.Event()  # the server has answered, or could not be reached
        self.connected = self.delivered = self.paused = False
        self.on_stop: Callable[[], object] = lambda: None  # the host has ended the meeting

    async def events(self) -> AsyncGenerator[Event]:
        """Each with a `seq` comes once. Ends when the server has all, and has said `done`."""
        while not self.delivered:
            try:
                async with aclosing(self._connection()) as events:
                    async for event in events:
                        yield event
            except (BusyError, EOFError) as error:
                if self._spool.complete and not self._spool.frames:
                    return  # there is nothing to wait for
                trouble = str(error) or "the server has closed the connection"
                if trouble != self._trouble:
                    self._on_notice(f"{trouble}; audio is kept on disk until it can be sent")
                self._trouble = trouble
                self.tried.set()
                await asyncio.sleep(RETRY_S)
            except NotFoundError:
                if self._spool.label.meeting is None:
                    raise
                self._close_meeting("the server no longer has this meeting")

    async def _connection(self) -> AsyncGenerator[Event]:
        spool, label = self._spool, self._spool.label
        start: Event = {"type": "start", "sample_rate": label.sample_rate}
        start |= {"channels": label.channels, "languages": label.languages}
        start |= {key: own for key in WISHES if (own := getattr(label, key)) is not None}
        if label.meeting:
            start |= {"meeting": label.meeting, "secret": label.secret, "after": self._seq}
        async with open_socket(self._address, "/v1/stream") as socket:
            await socket.send(json.dumps(start))
            event = await receive(socket)
            if label.meeting is None:
                spool.relabel(meeting=event["meeting"], secret=event["secret"])
            sending = asyncio.create_task(self._send(socket, label.origin + event["samples"]))
            self.connected = True
            try:
                while event["type"] != "done":
                    self._note(event)
                    yield event
                    self.tried.set()
                    event = await receive(socket)
            finally:
                self.connected = False
                sending.cancel()
                with suppress(asyncio.CancelledError):
                    await sending
        self._note(event)
        self._close_meeting("the server ended this meeting while the sender was away")
        yield event

    async def _send(self, socket: ClientConnection, frame: int) -> None:
        spool = self._spool
        with suppress(ConnectionClosed):  # the receiving side reports it
            try:
                while not (spool.complete and frame >= spool.frames):
                    if frame >= spool.frames:
                        await spool.change.wait()
                    elif isinstance(chunk := spool.read(frame), Lost):
                        gap = {"type": "gap", "samples": chunk.frames, "reason": chunk.reason}
                        await socket.send(json.dumps(gap))
                        frame += chunk.frames
                    else:
                        await socket.send(chunk)
                        frame += spool.format.count(chunk)
                        await asyncio.sleep(0)  # capture goes on while a backlog goes out
                await socket.send(json.dumps({"type": "stop"}))
            except OSError:
                await socket.close()
                raise

    def _note(self, event: Event) -> None:
        self._seq = event.get("seq", self._seq)
        # A new meeting would not be paused, so one that ends in a pause ends the capture too.
        over = event["type"] == "done" and (self.paused or event.get("stopped"))
        if over or event.get("state") == "stopped":
            self.on_stop()
        elif "state" in event:
            self.paused = event["state"] == "paused"
        if event["type"] in ("ready", "ack"):
            self._spool.release(self._spool.label.origin + event["samples"])
        if event["type"] == "ack" and self._trouble:
            self._trouble = None
            self._on_notice(f"audio is reaching {self._address} again")

    def _close_meeting(self, reason: str) -> None:
        """If audio is left, or more is to come, it goes into a new one for this reason."""
        spool = self._spool
        self.delivered = spool.complete and spool.stored >= spool.frames
        if not self.delivered:
            self._on_notice(f"{reason}; the rest goes into a new one")
            spool.relabel(meeting=None, secret=None, room=None, origin=spool.stored)
            self._seq = 0
