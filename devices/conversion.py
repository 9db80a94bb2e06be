"""From decoded frames of any format to blocks."""

from collections.abc import Iterator, Sequence

import av
import numpy as np
import soxr

from switchscribe.core.audio import SAMPLE_RATE, Block, Floats, to_samples
from switchscribe.devices.mixdown import Mixdown
from switchscribe.devices.profiles import MOST_MICS, Layout

LARGEST_SAMPLE = 2.0**31  # some programs write floats on the scale of integers
APART = Layout()  # with this very one, a block's samples stay (samples, channels)


def format_of(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


class Converter:
    """Resamples one unbroken stream, and makes one channel of it."""

    def __init__(
        self, rate: int, channel_names: Sequence[str], layout: Layout | None, start_sample: int = 0
    ) -> None:
        """Without a layout, three or more channels that are no surround may be an array."""
        count, self._position = len(channel_names), start_sample
        self._mix = (
            Mixdown(channel_names) if layout is not APART and mixes(channel_names, layout) else None
        )
        self._resampler = soxr.ResampleStream(rate, SAMPLE_RATE, 1 if self._mix else count)
        self._front_end = None
        if not (self._mix or layout is APART):
            from switchscribe.devices.arrays.front_end import FrontEnd

            guessed = Layout(mics=list(range(count)))
            self._front_end = FrontEnd(layout or guessed, count, start_sample, known=bool(layout))

    def __call__(self, frames: Floats, last: bool) -> Block:
        """From (frames, channels). The block may be empty."""
        if self._mix:
            frames = self._mix(frames) if len(frames) else np.zeros(0, np.float32)
        block = Block(self._position, self._resampler.resample_chunk(frames, last))
        self._position = block.end_sample
        return self._front_end(block.samples, last) if self._front_end else block


def mixes(channel_names: Sequence[str], layout: Layout | None) -> bool:
    return (
        layout.mixes
        if layout
        else not 3 <= len(channel_names) <= MOST_MICS or "LFE" in channel_names
    )


class Run:
    """Frames of one format that follow each other without a hole."""

    def __init__(
        self, first: av.AudioFrame, start_s: float, names: Sequence[str], layout: Layout | None
    ) -> None:
        self.format = format_of(first)
        self._rate, self._channels = first.sample_rate, first.layout.nb_channels
        self._start_s, self._taken = start_s, 0
        self._waiting = av.AudioFifo()  # converting a second at a time keeps Python's share small
        self._converter = Converter(self._rate, names, layout, to_samples(start_s))

    @property
    def end_s(self) -> float:
        return self._start_s + self._taken / self._rate

    def add(self, frame: av.AudioFrame) -> Iterator[Block]:
        frame.pts = None
        self._waiting.write(frame)
        self._taken += frame.samples
        if self._waiting.samples >= self._rate:
            yield from self._convert(last=False)

    def drain(self) -> Iterator[Block]:
        """What has been added so far, but for the little that the resampler holds."""
        return self._convert(last=False)

    def finish(self) -> Iterator[Block]:
        return self._convert(last=True)

    def _convert(self, last: bool) -> Iterator[Block]:
        frames = np.zeros((0, self._channels), np.float32)
        if (waiting := self._waiting.read()) is not None:
            frames = _floats(waiting)
        sane = np.where(np.abs(frames) <= LARGEST_SAMPLE, frames, 0)  # NaN too
        block = self._converter(sane, last)
        if len(block.samples):
            yield block


def _floats(frame: av.AudioFrame) -> Floats:
    """(samples, channels). FFmpeg's converter would start threads, and keep them for long."""
    values = frame.to_ndarray()
    values = values.T if frame.format.is_planar else values.reshape(frame.samples, -1)
    floats = np.ascontiguousarray(values, np.float32)
    if values.dtype.kind == "f":
        return floats
    return floats / np.float32(2 ** (8 * values.itemsize - 1)) - (values.dtype.kind == "u")
