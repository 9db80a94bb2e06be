"""Deepgram's live API."""

import asyncio
import hashlib
import logging
from collections.abc import Iterator
from contextlib import aclosing, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from typing import NoReturn
from uuid import NAMESPACE_URL, uuid4, uuid5

from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from switchscribe.core.audio import Block, to_seconds
from switchscribe.core.errors import InputError, SwitchscribeError, UsageError
from switchscribe.meetings.host import Host
from switchscribe.relay import MOST_WAITING, Relay
from switchscribe.segmenters.language import LanguageSegmenter
from switchscribe.server.access import SCHEMES
from switchscribe.server.conversation import departure, frame_from, send
from switchscribe.server.hosted.deepgram_query import Control, Query
from switchscribe.server.hosted.deepgram_results import Json, Results
from switchscribe.server.hosted.parameters import blaming, labelling_for
from switchscribe.server.refusals import POLICY_VIOLATION, Refusal
from switchscribe.waiting import in_thread, race, together

IDLE_S = 10
IDLE = 1011, f"NET-0001: neither audio nor KeepAlive came for {IDLE_S} s"
LONGEST_REASON = 120  # bytes that a close frame holds

log = logging.getLogger(__name__)


class DeepgramSocket:
    def __init__(self, host: Host) -> None:
        self._host, self.router = host, APIRouter()
        name = host.engine.recogniser.name
        self._model = {
            "model_uuid": str(uuid5(NAMESPACE_URL, name)),
            "model_info": {
                "name": name,
                "version": version("switchscribe"),
                "arch": "switchscribe",
            },
        }
        self.router.add_api_websocket_route("/v1/listen", self.listen)
        self.router.api_route("/v1/listen", methods=["GET", "POST"], response_model=None)(_other)

    async def listen(self, socket: WebSocket) -> None:
        try:
            stream = _Stream(self._host, socket, self._model)
            with self._host.seat(), suppress(WebSocketDisconnect):
                await stream.run()
        except SwitchscribeError as error:
            log.info("refused a connection to /v1/listen: %a", str(error))  # SDKs hide the reason
            await socket.send_denial_response(Refusal.of(error).response(socket.scope["path"]))


class _Stream:
    """Making it checks all that was asked for."""

    def __init__(self, host: Host, socket: WebSocket, model: Json) -> None:
        self._host, self._socket, self._id = host, socket, str(uuid4())
        self._query = query = Query.read(socket.query_params, host.engine.recogniser.name)
        self._languages, self._decoding = query.languages(host), query.decoding(host)
        with blaming("diarize"):
            self._labelling = labelling_for(host, query.diarized)
        self._packets, self._digest = query.packets(), hashlib.sha256()
        self._metadata, self._created = {"request_id": self._id, **model}, datetime.now(UTC)
        self._relays: list[Relay] = []  # of each channel, once audio has shown how many there are
        self._known = asyncio.Event()
        self._farewell = 1000, ""

    async def run(self) -> None:
        offered = self._socket.scope["subprotocols"]
        scheme = next((own for own in offered[:1] if own.lower() in SCHEMES), None)
        await self._socket.accept(scheme, [(b"dg-request-id", self._id.encode())])
        with closing(self._packets):
            await race(self._take(), self._give())
        metadata = {
            "type": "Metadata",
            "transaction_key": "deprecated",
            "request_id": self._id,
            "sha256": self._digest.hexdigest(),
            "created": self._created.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "duration": to_seconds(self._relays[0].end_sample),
            "channels": len(self._relays),
        }
        await send(self._socket, metadata)
        code, reason = self._farewell
        with suppress(RuntimeError):
            await self._socket.close(code, reason.encode()[:LONGEST_REASON].decode(errors="ignore"))

    async def _take(self) -> None:
        """However the audio ends, what came before is transcribed."""
        try:
            try:
                while await self._obey(await asyncio.wait_for(frame_from(self._socket), IDLE_S)):
                    pass
            except TimeoutError:
                self._farewell = IDLE
            await self._hear(self._packets.flush(last=True))
        except (InputError, UsageError) as error:
            self._farewell = POLICY_VIOLATION, f"DATA-0000: {error}"
            await send(
                self._socket, {"type": "Error", "variant": "DataError", "description": str(error)}
            )
        for relay in self._channels(1):
            relay.stop()
        await departure(self._socket.receive)
        raise WebSocketDisconnect

    async def _obey(self, frame: str | bytes) -> bool:
        """Whether more may follow."""
        if isinstance(frame, bytes):
            self._digest.update(frame)
            await self._hear(self._packets.feed(frame) if frame else iter(()))
            return bool(frame)
        try:
            control = Control.model_validate_json(frame)
        except ValidationError:
            why = "a text message is JSON of the type KeepAlive, Finalize, CloseStream or Configure"
            error = {"variant": "SchemaError", "description": why, "message": frame[:1000]}
            await send(self._socket, {"type": "Error", **error})
            return True
        if control.type == "Finalize":
            await self._hear(self._packets.flush())
            relays = self._channels(self._query.channels if self._query.multichannel else 1)
            for relay in (
                relays[control.channel :][: None if control.channel is None else 1] or relays
            ):
                relay.flush()
        elif control.type == "Configure":
            await send(self._socket, {"request_id": self._id, **self._configure(control)})
        return control.type != "CloseStream"

    def _configure(self, control: Control) -> Json:
        try:
            if wanted := [name for name, on in (control.features or {}).items() if on]:
                raise UsageError(f"this server cannot turn on {wanted[0][:100]} in a stream")
            if control.keyterms is not None:
                terms = self._host.decoding(control.keyterms).terms
                self._decoding = replace(self._decoding, terms=terms)
                for relay in self._relays:
                    relay.go_on_with(self._decoding)
        except UsageError as error:
            return {
                "type": "ConfigureFailure",
                "code": "CONFIGURE_REFUSED",
                "description": str(error),
            }
        return {"type": "ConfigureSuccess", "keyterms": control.keyterms}

    async def _hear(self, blocks: Iterator[Block]) -> None:
        while block := (
            await in_thread(next, blocks, None) if self._packets.may_wait else next(blocks, None)
        ):
            channels = block.samples.reshape(len(block.samples), -1).T
            if len(relays := self._channels(len(channels))) != len(channels):
                raise InputError("the audio changes its number of channels midway")
            for relay, samples in zip(relays, channels, strict=True):
                await relay.add(samples, MOST_WAITING // len(relays))
            await asyncio.sleep(0)  # a large frame must not hold up other streams

    def _channels(self, count: int) -> list[Relay]:
        engine, segmenter = self._host.engine, self._host.policy.segmenter or LanguageSegmenter()
        segmenter = segmenter.expecting(self._query.hints)
        self._relays = self._relays or [
            Relay(engine, segmenter, self._languages, self._labelling.start(engine), self._decoding)
            for _ in range(count)
        ]
        self._known.set()
        return self._relays

    async def _give(self) -> None:
        async def of_channel(number: int) -> None:
            results = Results(self._query, [number, len(self._relays)], self._metadata)
            async with aclosing(self._relays[number].events()) as events:
                async for event in events:
                    for message in results.of(event):
                        await send(self._socket, message)
            for message in results.rest():
                await send(self._socket, message)

        await self._known.wait()
        await together(*map(of_channel, range(len(self._relays))))


async def _other() -> NoReturn:
    raise UsageError("/v1/listen is only a socket here; send files to /v1/audio/transcriptions")
