"""From decoded frames of any format to blocks."""

from collections.abc import Iterator, Sequence

import av
import numpy as np
import soxr

from switchscribe.core.audio import SAMPLE_RATE, Block, Floats, to_samples
from switchscribe.devices.mixdown import Mixdown

LARGEST_SAMPLE = 2.0**31  # some programs write floats on the scale of integers


def format_of(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


class Converter:
    """Mixes and resamples one unbroken stream."""

    def __init__(self, rate: int, channel_names: Sequence[str], start_sample: int = 0) -> None:
        self._mix, self._position = Mixdown(channel_names), start_sample
        self._resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1)

    def __call__(self, frames: Floats, last: bool) -> Block:
        """From (frames, channels). The block may be empty."""
        mixed = self._mix(frames) if len(frames) else np.zeros(0, np.float32)
        block = Block(self._position, self._resampler.resample_chunk(mixed, last))
        self._position = block.end_sample
        return block


class Run:
    """Frames of one format that follow each other without a hole."""

    def __init__(self, first: av.AudioFrame, start_s: float) -> None:
        self.format = format_of(first)
        self._rate, self._channels = first.sample_rate, first.layout.nb_channels
        self._start_s, self._taken = start_s, 0
        self._waiting = av.AudioFifo()  # converting a second at a time keeps Python's share small
        self._to_float = av.AudioResampler("flt")
        names = [channel.name for channel in first.layout.channels]
        self._converter = Converter(self._rate, names, to_samples(start_s))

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
        frames = np.zeros((0, self._channels), np.float32)
        if (waiting := self._waiting.read()) is not None:
            waiting.pts = None
            parts = [frame.to_ndarray() for frame in self._to_float.resample(waiting)]
            frames = np.concatenate(parts, 1, dtype=np.float32).reshape(-1, self._channels)
        sane = np.where(np.abs(frames) <= LARGEST_SAMPLE, frames, 0)  # NaN too
        block = self._converter(sane, last)
        if len(block.samples):
            yield block
