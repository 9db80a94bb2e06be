"""The simplest baseline: a cut every so many seconds, whatever is being said."""

from collections.abc import AsyncIterator, Sequence

from switchscribe.core.audio import WINDOW, Block
from switchscribe.core.segments import Segment
from switchscribe.models.engine import Engine
from switchscribe.segmenters.horizons import HORIZON
from switchscribe.segmenters.protocol import Cuts


async def fixed_segmenter(
    blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
) -> AsyncIterator[Cuts]:
    start = end = 0
    async for block in blocks:
        end = block.end_sample
        while end - start >= HORIZON:
            yield _cuts(start, start + HORIZON)
            start += HORIZON
    yield _cuts(start, end)


def _cuts(start: int, end: int) -> Cuts:
    return Cuts([Segment(at, min(at + WINDOW, end)) for at in range(start, end, WINDOW)], end)
