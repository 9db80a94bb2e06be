"""A ReSpeaker's own opinion of the direction, for firmware that gives no raw channels."""

import asyncio
import struct
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

import numpy as np

from switchscribe.core.pcm import Chunk, PcmFormat
from switchscribe.devices.microphone import Microphone
from switchscribe.devices.source import Source

VENDOR, READ = 0x2886, 0xC0
POLL_S, TIMEOUT_MS = 0.1, 200


def _respeaker(device: Any) -> int | None:
    degrees, speaking = (
        struct.unpack_from("<i", device.ctrl_transfer(READ, 0, value, index, 8, TIMEOUT_MS))[0]
        for value, index in ((0xC0, 21), (0xE0, 19))
    )
    return degrees if speaking else None


def _xvf3800(device: Any) -> int | None:
    answer = device.ctrl_transfer(READ, 0, 0x92, 20, 5, TIMEOUT_MS)
    status, degrees, speaking = struct.unpack("<BHH", answer)
    return degrees if speaking and not status else None


DEVICES = {"respeaker-usb": (0x0018, _respeaker), "xvf3800": (0x001A, _xvf3800)}


def with_compass(microphone: Microphone, on_notice: Callable[[str], object]) -> Source:
    """The microphone as it is, unless it lacks a direction that USB can give."""
    profile, layout = microphone.profile, microphone.layout
    if not (profile and layout and profile.name in DEVICES) or layout.positions:
        return microphone
    try:
        import usb.core

        product, read = DEVICES[profile.name]
        compass = Compass(
            microphone, lambda: usb.core.find(idVendor=VENDOR, idProduct=product), read
        )
        compass.look()
    except ImportError:
        on_notice('for the direction of speech, run: pip install ".[usb]"')
    except (OSError, ValueError, struct.error) as error:
        on_notice(f"the direction of speech cannot be read over USB ({error})")
    else:
        compass.layout = profile.layout(compass.format.channels, microphone.name)
        return compass
    return microphone


class Compass:
    """The direction travels as one more channel, so it is sent and stored with the audio."""

    def __init__(
        self, source: Source, find: Callable[[], Any], read: Callable[[Any], int | None]
    ) -> None:
        self._source, self._find, self._read = source, find, read
        self.name, self.layout = source.name, source.layout
        self.format = PcmFormat(source.format.sample_rate, source.format.channels + 1)
        self._device, self._level = None, 0

    def stop(self) -> None:
        self._source.stop()

    def look(self) -> None:
        device, self._device = self._device or self._find(), None
        if device is None:
            raise OSError("the device is not on the bus")
        degrees = self._read(device)
        self._device, self._level = device, 0 if degrees is None else degrees % 360 + 1

    async def chunks(self) -> AsyncIterator[Chunk]:
        polling = asyncio.create_task(self._poll())
        try:
            async for chunk in self._source.chunks():
                if isinstance(chunk, bytes):
                    frames = np.frombuffer(chunk, "<i2").reshape(-1, self.format.channels - 1)
                    chunk = np.pad(frames, ((0, 0), (0, 1)), constant_values=self._level).tobytes()
                yield chunk
        finally:
            polling.cancel()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(POLL_S)
            with suppress(OSError, struct.error):  # unplugged, and found again when it returns
                await asyncio.to_thread(self.look)
                continue
            self._level = 0
