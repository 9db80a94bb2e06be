"""A file, played at the pace at which it was spoken."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator

from switchscribe.core.audio import ROUNDING, SAMPLE_RATE, to_samples
from switchscribe.core.pcm import Chunk, Lost, PcmFormat, to_pcm
from switchscribe.devices.file import AudioFile

CHUNK = to_samples(0.04)


class Replay:
    format = PcmFormat()

    def __init__(self, audio: AudioFile) -> None:
        self._audio, self.name = audio, audio.name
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
        for block in self._audio.blocks():
            if block.start_sample > position + ROUNDING:
                yield Lost(block.start_sample - position, "no audio"), block.start_sample
                position = block.start_sample
            for start in range(0, len(block.samples), CHUNK):
                samples = block.samples[start : start + CHUNK]
                yield to_pcm(samples), (position := position + len(samples))
