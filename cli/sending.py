"""`listen --server`: one meeting, or as a room's microphone one after another."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import ExitStack, aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from switchscribe.cli.listening import open_source, show
from switchscribe.cli.terminal import say
from switchscribe.client.client import Client
from switchscribe.client.link import Event
from switchscribe.client.room import await_start
from switchscribe.core.errors import BusyError, DeviceError
from switchscribe.core.pcm import Chunk
from switchscribe.devices.profiles import Profile
from switchscribe.devices.source import Source
from switchscribe.terms import MOST_TERMS, united

SERVER_PATIENCE_S = 10  # after Ctrl-C


@dataclass(frozen=True)
class Sending:
    client: Client
    input: str | None
    replay: Path | None
    profile: Profile | None
    as_json: bool

    async def run(self, wishes: dict[str, Any]) -> None:
        """`wishes` are keywords of `Client.stream`."""
        with open_source(
            self.input, self.replay, self.profile
        ) as source:  # so that a wrong one shows at once
            leftovers = asyncio.create_task(self.client.deliver_leftovers())
            if not wishes["room"]:
                await self._send(source, wishes)
        while wishes["room"] and await self._attend(wishes):
            pass
        await asyncio.wait([leftovers], timeout=SERVER_PATIENCE_S)  # or they wait for next time

    async def _attend(self, wishes: dict[str, Any]) -> bool:
        with ExitStack() as stack:
            order, source = await await_start(
                self.client.address,
                wishes["room"],
                wishes["languages"],
                lambda: stack.enter_context(
                    open_source(self.input, self.replay, self.profile, rescan=True)
                ),
                say,
            )
            ordered = {key: order[key] for key in ("title", "languages", "translate")}
            # The room keeps the terms that it has been given, unless its host removes them.
            ordered["terms"] = united(order["terms"], wishes.pop("terms", ()))[:MOST_TERMS]
            ordered |= {} if order["verbatim"] is None else {"verbatim": order["verbatim"]}
            try:
                return await self._send(source, wishes | ordered)
            except DeviceError as error:
                say(f"error: {error}")
                return True

    async def _send(self, source: Source, wishes: dict[str, Any]) -> bool:
        """Whether it ended with no Ctrl-C."""
        client, announced = self.client, set[str]()
        wishes = wishes | {"profile": source.layout and source.layout.fields}

        async def hold(chunks: AsyncIterator[Chunk]) -> AsyncGenerator[Event]:
            async with aclosing(client.stream(chunks, **vars(source.format), **wishes)) as events:
                async for event in events:
                    if event["type"] == "ready" and (id := event["meeting"]) not in announced:
                        announced.add(id)
                        say(f"meeting {id}; viewers: {client.address.link(event['viewer'])}")
                        link = {"meeting": id, "viewer": event["viewer"].partition("token=")[2]}
                        say(f"in a browser: {client.address.page('#' + urlencode(link))}")
                    yield event

        ending = await show(
            source, hold, self.as_json, lambda: client.connected * SERVER_PATIENCE_S
        )
        if not ending.complete:
            raise BusyError(
                f"the server has not confirmed the end. What it lacks is kept in {client.outbox}, "
                "and is sent the next time that listen runs with this --server"
            )
        return not ending.signalled
