"""The cuts of a reference, which automatic ones are measured against."""

from collections import deque
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import replace

from switchscribe.core.audio import FRAME, WINDOW, Block, clock
from switchscribe.core.errors import InputError
from switchscribe.core.segments import Segment
from switchscribe.core.tape import Tape
from switchscribe.models.engine import Engine
from switchscribe.segmenters.horizons import horizons
from switchscribe.segmenters.pauses import cut_harm, split_long
from switchscribe.segmenters.protocol import Cuts


class OracleSegmenter:
    """Segments may overlap. One that is longer than 30 s is split at its pauses."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self._segments = sorted(segments, key=lambda segment: segment.start_sample)

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        usable = languages or engine.recogniser.languages
        if others := {s.language for s in self._segments if s.language} - set(usable):
            raise InputError(
                f"the segments are in {', '.join(sorted(others))} too, "
                "which the languages or the model given do not include"
            )
        tape, waiting = Tape(), deque(self._segments)
        async for horizon in horizons(blocks):
            tape.append(horizon)
            ready = []
            while waiting and waiting[0].end_sample <= tape.end_sample:
                ready.append(waiting.popleft())
            settled = min(waiting[0].start_sample, tape.end_sample) if waiting else tape.end_sample
            yield Cuts(_within_limit(ready, tape), settled)
            tape.forget(settled)
        if self._segments and self._segments[0].start_sample >= tape.end_sample:
            raise InputError(
                f"the segments start at {clock(waiting[0].start)}, after the audio has ended; "
                "check that the segments belong to this recording and are in seconds"
            )
        last = [replace(s, end_sample=min(s.end_sample, tape.end_sample)) for s in waiting]
        yield Cuts(_within_limit((s for s in last if s.length > 0), tape), tape.end_sample)


def _within_limit(segments: Iterable[Segment], tape: Tape) -> list[Segment]:
    pieces = []
    for segment in segments:
        start, end = segment.start_sample, segment.end_sample
        if segment.length <= WINDOW:
            pieces.append(segment)
            continue
        frames = -(-segment.length // FRAME)
        aligned = start - start % FRAME
        harm = cut_harm(tape.block(aligned, aligned + frames * FRAME))
        pieces += [
            replace(segment, start_sample=start + a * FRAME, end_sample=min(start + b * FRAME, end))
            for a, b in split_long(harm, 0, frames)
        ]
    return sorted(pieces, key=lambda piece: piece.start_sample)
