"""The cuts of a reference, which automatic ones are measured against."""

from collections import deque
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from switchscribe.core.audio import FRAME, Block, clock, to_frames
from switchscribe.core.errors import InputError
from switchscribe.core.segments import Segment
from switchscribe.core.tape import Tape
from switchscribe.models.engine import Engine
from switchscribe.segmenters.horizons import horizons
from switchscribe.segmenters.pauses import cut_harm, split_long
from switchscribe.segmenters.protocol import LONGEST_S, Cuts, Segmenter, check_range


@dataclass(frozen=True)
class OracleSegmenter(Segmenter):
    """Segments may overlap. One that is longer than `max` is split at its pauses."""

    _segments: Sequence[Segment]
    max: float = LONGEST_S
    _whole: bool = True  # whether the stream is all of the recording
    _live: bool = False

    def __post_init__(self) -> None:
        check_range("max", self.max, 1, LONGEST_S)

    def live(self) -> Self:
        return replace(self, _live=True)

    def starting_at(self, sample: int) -> Self:
        later = (segment.moved(-sample) for segment in self._segments)
        rest = [replace(s, start_sample=max(s.start_sample, 0)) for s in later if s.end_sample > 0]
        return replace(self, _segments=rest, _whole=False)

    async def __call__(
        self, blocks: AsyncIterator[Block], engine: Engine, languages: Sequence[str]
    ) -> AsyncIterator[Cuts]:
        usable = languages or engine.recogniser.languages
        if others := {s.language for s in self._segments if s.language} - set(usable):
            raise InputError(
                f"the segments are in {', '.join(sorted(others))} too, "
                "which the languages or the model given do not include"
            )
        tape, waiting = Tape(), deque(sorted(self._segments, key=lambda s: s.start_sample))
        async for block in blocks if self._live else horizons(blocks):
            tape.append(block)
            now, ready = tape.end_sample, []
            while waiting and waiting[0].end_sample <= now:
                ready.append(waiting.popleft())
            if self._live and waiting and waiting[0].start_sample < now:
                *parts, growing = self._within_limit([replace(waiting[0], end_sample=now)], tape)
                waiting[0] = replace(waiting[0], start_sample=growing.start_sample)
                yield Cuts(self._within_limit(ready + parts, tape), now, [growing])
                tape.forget(growing.start_sample)
                continue
            settled = min(waiting[0].start_sample, now) if waiting else now
            yield Cuts(self._within_limit(ready, tape), settled)
            tape.forget(settled)
        if self._whole and waiting and len(waiting) == len(self._segments):
            _check_start(waiting[0], tape)
        last = (replace(s, end_sample=min(s.end_sample, tape.end_sample)) for s in waiting)
        yield Cuts(self._within_limit((s for s in last if s.length > 0), tape), tape.end_sample)

    def _within_limit(self, segments: Iterable[Segment], tape: Tape) -> list[Segment]:
        pieces = []
        for segment in segments:
            start, end = segment.start_sample, segment.end_sample
            frames, aligned = -(-segment.length // FRAME), start - start % FRAME
            if frames <= to_frames(self.max):
                pieces.append(segment)
                continue
            harm = cut_harm(tape.block(aligned, aligned + frames * FRAME))
            for first, last in split_long(harm, 0, frames, to_frames(self.max)):
                edges = start + first * FRAME, min(start + last * FRAME, end)
                pieces.append(replace(segment, start_sample=edges[0], end_sample=edges[1]))
        return sorted(pieces, key=lambda piece: piece.start_sample)


def _check_start(first: Segment, tape: Tape) -> None:
    if first.start_sample >= tape.end_sample:
        raise InputError(
            f"the segments start at {clock(first.start)}, after the audio has ended; "
            "check that the segments belong to this recording and are in seconds"
        )
