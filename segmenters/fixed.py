"""The simplest baseline: a cut every so many seconds, whatever is being said."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from switchscribe.core.audio import FRAME, Block, to_frames
from switchscribe.core.segments import Segment
from switchscribe.models.engine import Engine
from switchscribe.segmenters.horizons import HORIZON
from switchscribe.segmenters.protocol import LONGEST_S, Cuts, Segmenter, check_range


@dataclass(frozen=True, kw_only=True)
class FixedSegmenter(Segmenter):
    max: float = LONGEST_S

    def __post_init__(self) -> None:
        check_range("max", self.max, 1, LONGEST_S)

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        size = to_frames(self.max) * FRAME
        start, end, horizon = 0, 0, HORIZON // size * size
        async for block in blocks:
            end = block.end_sample
            while end - start >= horizon:
                yield Cuts(_pieces(start, start + horizon, size), start + horizon)
                start += horizon
        yield Cuts(_pieces(start, end, size), end)

    def live(self) -> Segmenter:
        return _Live(to_frames(self.max) * FRAME)


@dataclass(frozen=True)
class _Live(Segmenter):
    size: int

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        start = end = 0
        async for block in blocks:
            end = block.end_sample
            full = end - end % self.size
            yield Cuts(_pieces(start, full, self.size), full, _pieces(full, end, self.size))
            start = full
        yield Cuts(_pieces(start, end, self.size), end)


def _pieces(start: int, end: int, size: int) -> list[Segment]:
    return [Segment(at, min(at + size, end)) for at in range(start, end, size)]
