"""Live cuts for the segmenters that need a full buffer of audio to decide on one."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass

import numpy as np

from switchscribe.core.audio import FRAME, Block, to_frames
from switchscribe.core.segments import Segment
from switchscribe.core.tape import Tape
from switchscribe.models.engine import Engine
from switchscribe.models.vad import SPEECH_OFF
from switchscribe.segmenters.pauses import PADDING, near_speech
from switchscribe.segmenters.protocol import Cuts, Segmenter

# From a buffer, and whether the speech goes on past it, to the segments that are finished and the
# sample at which the next buffer begins. That must lie after the start of this one.
BufferCutter = Callable[[Block, Engine, bool], Awaitable[tuple[list[Segment], int]]]


@dataclass(frozen=True)
class Buffered(Segmenter):
    """A buffer begins with speech, and is cut when it is full or a pause has lasted long enough."""

    cut: BufferCutter
    size_s: float
    wait_s: float

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        tape, start = Tape(), 0
        async for block in blocks:
            tape.append(block)
            cuts = await self._advance(tape, start, engine, last=False)
            tape.forget(start := cuts.settled_sample)
            yield cuts
        yield await self._advance(tape, start, engine, last=True)

    async def _advance(self, tape: Tape, start: int, engine: Engine, last: bool) -> Cuts:
        size, now = to_frames(self.size_s) * FRAME, tape.end_sample
        closed: list[Segment] = []
        while len(wanted := np.flatnonzero(near_speech(tape.speech(start, now)))):
            start += int(wanted[0]) * FRAME
            end = min(start + size, now)
            spoken = np.flatnonzero(tape.speech(start, end) > SPEECH_OFF)
            silent = (end - start) // FRAME - spoken.max(initial=0) - 1
            over = silent >= to_frames(self.wait_s) or (last and end == now)
            if not over and end < start + size:
                return Cuts(closed, start, [Segment(start, now)])
            segments, start = await self.cut(tape.block(start, end), engine, not over)
            closed += segments
        # Speech that is about to begin can claim its padding.
        return Cuts(closed, now if last else max(start, (now // FRAME - PADDING) * FRAME))
