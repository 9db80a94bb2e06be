"""From decoded frames of any format to blocks."""

from collections.abc import Iterator

import av
import numpy as np
import soxr

from switchscribe.core.audio import SAMPLE_RATE, Block, to_samples
from switchscribe.devices.mixdown import Mixdown

LARGEST_SAMPLE = 2.0**31  # some programs write floats on the scale of integers


def format_of(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


class Run:
    """Frames of one format that follow each other without a hole."""

    def __init__(self, first: av.AudioFrame, start_s: float) -> None:
        self.format = format_of(first)
        self._rate, self._channels = first.sample_rate, first.layout.nb_channels
        self._start_s, self._taken = start_s, 0
        self._position = to_samples(start_s)
        self._waiting = av.AudioFifo()  # converting a second at a time keeps Python's share small
        self._to_float = av.AudioResampler("flt")
        self._mix = Mixdown([channel.name for channel in first.layout.channels])
        self._resampler = soxr.ResampleStream(self._rate, SAMPLE_RATE, 1)

    @property
    def end_s(self) -> float:
        return self._start_s + self._taken / self._rate

    def add(self, frame: av.AudioFrame) -> Iterator[Block]:
        frame.pts = None
        self._waiting.write(frame)
        self._taken += frame.samples
        if self._waiting.samples >= self._rate:
            yield from self._convert(last=False)

    def finish(self) -> Iterator[Block]:
        return self._convert(last=True)

    def _convert(self, last: bool) -> Iterator[Block]:
        mixed = np.zeros(0, np.float32)
        if (waiting := self._waiting.read()) is not None:
            waiting.pts = None
            parts = [frame.to_ndarray() for frame in self._to_float.resample(waiting)]
            frames = np.concatenate(parts, 1, dtype=np.float32).reshape(-1, self._channels)
            mixed = self._mix(np.where(np.abs(frames) <= LARGEST_SAMPLE, frames, 0))  # NaN too
        if len(samples := self._resampler.resample_chunk(mixed, last)):
            yield Block(self._position, samples)
            self._position += len(samples)
