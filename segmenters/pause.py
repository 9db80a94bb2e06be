"""Cuts where speech is least likely, by SHAS's searches over the voice detector's probabilities."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from switchscribe.core.audio import FRAME, Block, Floats, to_frames
from switchscribe.core.segments import Segment
from switchscribe.models.engine import Engine
from switchscribe.segmenters.buffering import Buffered
from switchscribe.segmenters.horizons import horizons, segment_in
from switchscribe.segmenters.protocol import LONGEST_S, Cuts, Segmenter, check_range
from switchscribe.segmenters.searches import Search, Stretch


@dataclass(frozen=True, kw_only=True)
class PauseSegmenter(Segmenter):
    max: float = 18.0
    min: float = 0.2
    threshold: float = 0.5
    search: Literal["divide", "stream"] = "divide"  # for files
    pad: float = 0.1  # the detector misses the soft edges of speech
    wait: float = 1.0

    def __post_init__(self) -> None:
        check_range("max", self.max, 1, LONGEST_S)
        check_range("min", self.min, 0, self.max / 2)
        check_range("threshold", self.threshold, 0, 1)
        check_range("pad", self.pad, 0, 1)
        check_range("wait", self.wait, 0.1, LONGEST_S)

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        search = self._search.divide if self.search == "divide" else self._search.stream
        async for horizon in horizons(blocks):
            found = search(await self.probabilities(horizon, engine))
            yield Cuts(self._padded(horizon, found, len(horizon.speech)), horizon.end_sample)

    def live(self) -> Segmenter:
        return Buffered(self._cut_buffer, self.max, self.wait)

    async def probabilities(self, block: Block, engine: Engine) -> Floats:
        """That each frame belongs in a segment."""
        return block.speech

    @property
    def _search(self) -> Search:
        return Search(to_frames(self.max), to_frames(self.min), self.threshold)

    async def _cut_buffer(
        self, buffer: Block, engine: Engine, goes_on: bool
    ) -> tuple[list[Segment], int]:
        found, used = self._search.step(await self.probabilities(buffer, engine), goes_on)
        end = min(buffer.start_sample + used * FRAME, buffer.end_sample)
        return self._padded(buffer, found, used), end

    def _padded(self, block: Block, found: Sequence[Stretch], frames: int) -> list[Segment]:
        """No further than half way to a neighbour, and never past `max`."""
        limits = [0, *((one[1] + other[0]) // 2 for one, other in pairwise(found)), frames]
        segments = []
        for (start, end), (earliest, latest) in zip(found, pairwise(limits), strict=False):
            pad = min(to_frames(self.pad), (to_frames(self.max) - (end - start)) // 2)
            segments.append(segment_in(block, max(start - pad, earliest), min(end + pad, latest)))
        return segments
