"""A file, played at the pace at which it was spoken."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator

from switchscribe.core.audio import ROUNDING, SAMPLE_RATE, to_samples
from switchscribe.core.errors import InputError
from switchscribe.core.pcm import MOST_CHANNELS, Chunk, Lost, PcmFormat, to_pcm
from switchscribe.devices.conversion import mixes
from switchscribe.devices.mixdown import Mixdown
from switchscribe.devices.opening import Audio

CHUNK = to_samples(0.04)


class Replay:
    """An array's channels are all played, as the device itself would give them."""

    def __init__(self, audio: Audio) -> None:
        self._audio, self.name = audio, audio.name
        count = len(audio.channel_names)
        self._apart = not mixes(audio.channel_names, audio.layout)
        self._mix = (
            Mixdown(audio.channel_names) if count > MOST_CHANNELS and not audio.layout else None
        )
        self.format = PcmFormat(channels=count if self._apart and not self._mix else 1)
        self.layout = audio.layout if self._apart else None
        self._stopped = asyncio.Event()

    def stop(self) -> None:
        self._stopped.set()

    async def chunks(self) -> AsyncIterator[Chunk]:
        """Each comes when its last sample would have been heard."""
        began = time.monotonic()
        for chunk, end_sample in self._timed():
            try:
                async with asyncio.timeout(began + end_sample / SAMPLE_RATE - time.monotonic()):
                    await self._stopped.wait()
                return
            except TimeoutError:
                yield chunk

    def _timed(self) -> Iterator[tuple[Chunk, int]]:
        position = 0
        for block in self._audio.blocks(self._apart):
            if self._apart and block.samples.shape[1] != len(self._audio.channel_names):
                raise InputError(f"{self.name} changes its number of channels midway")
            if block.start_sample > position + ROUNDING:
                yield Lost(block.start_sample - position, "no audio"), block.start_sample
                position = block.start_sample
            for start in range(0, len(block.samples), CHUNK):
                samples = block.samples[start : start + CHUNK]
                samples = self._mix(samples) if self._apart and self._mix else samples
                yield to_pcm(samples), (position := position + len(samples))
