"""A file is worked on some minutes at a time, so that memory does not grow with its length."""

from collections.abc import AsyncIterator

from switchscribe.core.audio import FRAME, Block, smoothed, to_samples
from switchscribe.core.tape import Tape
from switchscribe.segmenters.pauses import cut_harm

HORIZON = to_samples(480)
SEARCH = to_samples(30)  # a horizon ends in the best pause of this last part
LOOKAHEAD = to_samples(120)  # so that the last horizon is not too short to learn from


async def horizons(blocks: AsyncIterator[Block]) -> AsyncIterator[Block]:
    """The stream as long blocks that end in pauses, whatever the size of the blocks it came in."""
    tape, start = Tape(), 0
    async for block in blocks:
        tape.append(block)
        while tape.end_sample >= start + HORIZON + LOOKAHEAD:
            earliest = start + HORIZON - SEARCH
            harm = smoothed(cut_harm(tape.block(earliest, start + HORIZON)), 11)
            end = earliest + int(harm.argmin()) * FRAME
            yield tape.block(start, end)
            tape.forget(end)
            start = end
    if tape.end_sample > start:
        yield tape.block(start, tape.end_sample)
