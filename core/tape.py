"""The recent past of a stream, for stages that look back."""

from bisect import bisect_left, bisect_right

import numpy as np

from switchscribe.core.audio import FRAME, Block, Floats, Samples
from switchscribe.core.bearings import Bearing
from switchscribe.core.segments import Span


class Tape:
    """Consecutive blocks with speech probabilities, read by their position in the stream.

    What lies outside the blocks that are held reads as silence.
    """

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._ends: list[int] = []
        self.end_sample = 0

    def append(self, block: Block) -> None:
        self._blocks.append(block)
        self.end_sample = block.end_sample
        self._ends.append(self.end_sample)

    def forget(self, before_sample: int) -> None:
        count = bisect_right(self._ends, before_sample)
        del self._blocks[:count], self._ends[:count]

    def block(self, start_sample: int, end_sample: int) -> Block:
        stretch = start_sample, end_sample
        turns = (turn for block in self._blocks for turn in block.turns)
        within = tuple(turn for turn in turns if turn.overlap(Span(*stretch)) > 0)
        return Block(
            start_sample,
            self.samples(*stretch),
            self.speech(*stretch),
            within,
            self.bearings(*stretch),
        )

    def bearings(self, start_sample: int, end_sample: int) -> tuple[Bearing, ...]:
        near = self._near(start_sample, end_sample)
        return tuple(
            own for b in near for own in b.bearings if start_sample <= own.sample < end_sample
        )

    def samples(self, start_sample: int, end_sample: int) -> Samples:
        parts = [
            (block.start_sample, block.samples) for block in self._near(start_sample, end_sample)
        ]
        return _read(parts, start_sample, end_sample)

    def speech(self, start_sample: int, end_sample: int) -> Floats:
        """The probability of speech in each frame that the stretch touches."""
        near = self._near(start_sample - FRAME, end_sample + FRAME)
        parts = [(block.start_sample // FRAME, block.speech) for block in near]
        return _read(parts, start_sample // FRAME, -(-end_sample // FRAME))

    def _near(self, start_sample: int, end_sample: int) -> list[Block]:
        first, last = bisect_right(self._ends, start_sample), bisect_left(self._ends, end_sample)
        return self._blocks[first : last + 1]


def _read(parts: list[tuple[int, Floats]], start: int, end: int) -> Floats:
    result = np.zeros(max(end - start, 0), np.float32)
    for offset, values in parts:
        first, last = max(start, offset), min(end, offset + len(values))
        if first < last:
            result[first - start : last - start] = values[first - offset : last - offset]
    return result
