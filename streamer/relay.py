"""Recognition of audio that arrives and is never stored.

Unlike a meeting's, it never jumps ahead. When it is behind, it treats what waits as a file.
"""

from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass

import numpy as np

from switchscribe.core.audio import Block, Samples, to_samples
from switchscribe.core.languages import Languages
from switchscribe.decoding import Decoding
from switchscribe.events import Final, Partial, Settled
from switchscribe.models.engine import Engine
from switchscribe.models.scheduler import Priority
from switchscribe.pacing import (
    FLOOD,
    HANDOVER,
    LONGEST_LAG,
    LONGEST_STEP,
    LOOK_S,
    STALL_S,
    quietest,
)
from switchscribe.pipeline import transcribe_live, transcribe_stream
from switchscribe.segmenters.protocol import Segmenter
from switchscribe.speakers.labelling import Speakers
from switchscribe.waiting import Signal

MOST_WAITING = to_samples(3600)
FLOAT_BYTES = 4


@dataclass(frozen=True)
class Flushed:
    """All before this is final."""

    sample: int
    asked: bool = True  # by `flush`; otherwise the audio has stalled


Relayed = Final | Partial | Settled | Flushed


class Relay:
    def __init__(
        self,
        engine: Engine,
        segmenter: Segmenter,
        languages: Languages,
        speakers: Speakers,
        decoding: Decoding,
    ) -> None:
        self._engine, self._segmenter, self._live = engine, segmenter, segmenter.live()
        self._languages, self._speakers, self._decoding = languages, speakers, decoding
        self._held, self._position = bytearray(), 0  # of the first sample that is held
        self._breaks: deque[Flushed | Settled] = deque()
        self._stopped, self._change = False, Signal()

    @property
    def end_sample(self) -> int:
        return self._position + len(self._held) // FLOAT_BYTES

    async def add(self, samples: Samples, room: int = MOST_WAITING) -> None:
        """It waits while more than `room` samples do."""
        await self._change.until(lambda: self.end_sample - self._position < room)
        self._held += samples.tobytes()
        self._change.notify()

    def flush(self) -> None:
        self._break(Flushed(self.end_sample))

    def go_on_with(self, decoding: Decoding) -> None:
        self._decoding = decoding
        self._break(Settled(self.end_sample))

    def stop(self) -> None:
        self._stopped = True
        self._change.notify()

    async def events(self) -> AsyncGenerator[Relayed]:
        """Until it has been stopped, and all is final."""
        while await self._change.until(lambda: self._held or self._ending):
            if self._waiting:
                await self._change.until(
                    lambda: self._ending or self._waiting > LONGEST_LAG, LOOK_S
                )
                async with aclosing(self._run()) as events:
                    async for event in events:
                        yield event
            elif self._breaks:
                yield self._breaks.popleft()
            else:
                return

    async def _run(self) -> AsyncGenerator[Relayed]:
        start, live = (
            self._position,
            self._waiting <= (LONGEST_STEP if self._ending else LONGEST_LAG),
        )
        engine = self._engine.at(Priority.LIVE if live else Priority.BACKLOG)
        pipeline, blocks, segmenter = (
            (transcribe_live, self._arriving(), self._live)
            if live
            else (transcribe_stream, self._flooding(), self._segmenter)
        )
        others = self._languages, self._speakers.diariser(engine, start), self._decoding
        async with aclosing(pipeline(blocks, engine, segmenter.starting_at(start), *others)) as own:
            async for event in own:
                match event:
                    case Final(segment) | Partial(segment):
                        yield type(event)(segment.with_origin(start))
                    case Settled(sample):
                        yield Settled(start + sample)
        yield Settled(self._position)

    async def _arriving(self) -> AsyncIterator[Block]:
        start = self._position
        while await self._change.until(lambda: self._waiting or self._ending, STALL_S):
            if not self._waiting:
                return
            if self._waiting > LONGEST_LAG + HANDOVER:
                yield self._take(quietest(self._peek(HANDOVER)), start)
                return
            yield self._take(min(self._waiting, LONGEST_STEP), start)
        self._break(Flushed(self._position, asked=False))

    async def _flooding(self) -> AsyncIterator[Block]:
        start = self._position
        while await self._change.until(
            lambda: self._ending or self._waiting > HANDOVER + FLOOD, LOOK_S
        ):
            if not self._waiting:
                return
            yield self._take(min(self._waiting - HANDOVER * (not self._ending), LONGEST_LAG), start)
        yield self._take(quietest(self._peek(self._waiting)), start)

    @property
    def _ending(self) -> bool:
        return self._stopped or bool(self._breaks)

    @property
    def _waiting(self) -> int:
        """Samples up to the next break."""
        return (self._breaks[0].sample if self._breaks else self.end_sample) - self._position

    def _break(self, event: Flushed | Settled) -> None:
        if not self._breaks or event != self._breaks[-1]:
            self._breaks.append(event)
        self._change.notify()

    def _peek(self, count: int) -> Samples:
        return np.frombuffer(self._held[: count * FLOAT_BYTES], np.float32)

    def _take(self, count: int, origin: int) -> Block:
        block = Block(self._position - origin, self._peek(count))
        del self._held[: count * FLOAT_BYTES]
        self._position += count
        self._change.notify()
        return block
