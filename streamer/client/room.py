"""A room's sender between meetings: it is known to the server, and captures nothing."""

import asyncio
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from switchscribe.client.address import Address
from switchscribe.client.link import Event, open_socket, receive
from switchscribe.client.sender import RETRY_S
from switchscribe.core.errors import BusyError, DeviceError, InputError

Opened = TypeVar("Opened")


async def await_start(
    address: Address,
    room: str,
    languages: Sequence[str],
    open_source: Callable[[], Opened],
    on_notice: Callable[[str], object],
) -> tuple[Event, Opened]:
    """The host's order, and the source opened for it. The host is told if that fails."""
    register, said = {"type": "register", "room": room, "languages": list(languages)}, ""

    def notice(text: str) -> None:
        nonlocal said
        if said != (said := text):
            on_notice(text)

    while True:
        try:
            async with open_socket(address, "/v1/rooms") as socket:
                await socket.send(json.dumps(register))
                await receive(socket)
                notice(f"{room} is ready, and records nothing until the host presses Start")
                order = await receive(socket)
                try:
                    return order, open_source()
                except (DeviceError, InputError) as error:
                    notice(str(error))
                    await socket.send(json.dumps({"type": "failed", "message": str(error)[:2000]}))
                    with suppress(EOFError):
                        await receive(socket)
        except (BusyError, EOFError) as error:
            notice(str(error) or "the server has closed the connection")
            await asyncio.sleep(RETRY_S)
