"""A recording as one plain WAV on the transcript's clock, whatever it is stored as.

Browsers cannot play every format, and seek inexactly in some. It is decoded in the background, into
a temporary file that has no name.
"""

import asyncio
import os
import struct
import threading
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from tempfile import TemporaryFile
from weakref import finalize

from switchscribe.core.audio import SAMPLE_RATE, Block, to_samples
from switchscribe.core.errors import InputError, SwitchscribeError, first_line
from switchscribe.core.pcm import PcmFormat, to_pcm
from switchscribe.core.segments import Span
from switchscribe.devices.opening import open_audio
from switchscribe.devices.profiles import Profile

HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
PART = 1 << 18
POLL_S = 0.02


class Playback:
    def __init__(self, path: Path, duration: float, profile: Profile, track: int | None) -> None:
        size = min(2 * to_samples(duration), (1 << 32) - 2 * HEADER.size)
        self.size = HEADER.size + size
        self._file = TemporaryFile(buffering=0)  # noqa: SIM115
        finalize(self, self._file.close)
        format = 16, 1, 1, SAMPLE_RATE, 2 * SAMPLE_RATE, 2, 16
        self._file.write(HEADER.pack(b"RIFF", self.size - 8, b"WAVEfmt ", *format, b"data", size))
        self._file.truncate(self.size)
        self._ready, self._wanted = HEADER.size, True
        self._fault: SwitchscribeError | None = None
        threading.Thread(target=self._decode, args=[path, profile, track], daemon=True).start()

    def close(self) -> None:
        self._fault, self._wanted = InputError("the audio has been closed; try again"), False

    async def ready(self, end: int) -> None:
        while self._ready < min(end, self.size) and not self._fault:
            await asyncio.sleep(POLL_S)
        if self._fault:
            raise self._fault

    async def bytes_in(self, start: int, end: int) -> AsyncIterator[bytes]:
        for at in range(start, end, PART):
            await self.ready(last := min(at + PART, end))
            yield os.pread(self._file.fileno(), last - at, at)

    async def blocks(self, spans: Iterable[Span]) -> AsyncIterator[Block]:
        """The spans one after the other, from sample 0."""
        position = 0
        for span in spans:
            start, end = (
                HEADER.size + 2 * max(at, 0) for at in (span.start_sample, span.end_sample)
            )
            async for pcm in self.bytes_in(start, min(end, self.size)):
                yield (block := Block(position, PcmFormat().floats(pcm)[:, 0]))
                position = block.end_sample

    def _decode(self, path: Path, profile: Profile, track: int | None) -> None:
        try:
            with open_audio(path, path.name, profile, track) as audio:
                for block in audio.blocks():
                    if not self._wanted:
                        return
                    at = HEADER.size + 2 * block.start_sample
                    self._ready = at + os.pwrite(self._file.fileno(), to_pcm(block.samples), at)
            self._ready = self.size
        except Exception as error:
            self._fault = InputError(f"cannot play the recording: {first_line(error)}")
