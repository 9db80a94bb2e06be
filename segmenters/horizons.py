"""A file is worked on some minutes at a time, so that memory does not grow with its length."""

from collections.abc import AsyncIterator

from switchscribe.core.audio import FRAME, Block, smoothed, to_samples
from switchscribe.core.segments import Segment, Span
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


def frames_of(span: Span, block: Block) -> slice:
    start, end = (max(at - block.start_sample, 0) for at in (span.start_sample, span.end_sample))
    return slice(start // FRAME, end // FRAME)


def segment_in(block: Block, start_frame: int, end_frame: int) -> Segment:
    start, end = (block.start_sample + frame * FRAME for frame in (start_frame, end_frame))
    return Segment(start, min(end, block.end_sample))
