"""The smallest stretches that get a speaker: a second or two of one voice."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from switchscribe.core.audio import FRAME, Block, Floats, Samples, framed, runs, to_frames
from switchscribe.core.bearings import SAME_DEGREES, Bearing, apart, place_of
from switchscribe.core.segments import Span
from switchscribe.models.voice_engine import VoiceEngine
from switchscribe.segmenters.horizons import frames_of
from switchscribe.segmenters.pauses import cut_harm

# Tracks miss one change of speaker in three where nobody overlaps. Short pieces that end in pauses
# leave it to the embeddings to find those.
LONGEST, SHORTEST_PART = to_frames(2.5), to_frames(0.6)
SHORTEST = to_frames(0.16)
ENOUGH_ALONE = to_frames(0.5)  # with this much, the overlapped rest of a piece is not heard
FEWEST_BEARINGS = 3
MOVED = 1.25  # times the weight that one place explains, for two to be believed
ENOUGH_S = 0.65  # less speech says too little to shape a speaker, and only gets the nearest


@dataclass(frozen=True)
class Piece(Span):
    track: int
    seconds: float  # of speech that nobody overlaps
    vector: Floats = field(default_factory=lambda: np.zeros(0, np.float32), compare=False)
    place: float | None = None

    @property
    def telling(self) -> bool:
        return self.seconds >= ENOUGH_S


def cut_pieces(
    block: Block, activity: Floats, done: Iterable[Piece] = ()
) -> list[tuple[Piece, Samples]]:
    """In order, each with the audio to embed. What is `done` is not cut again."""
    voices = activity.sum(1).round()
    taken = np.zeros(activity.shape, bool)
    for piece in done:
        taken[frames_of(piece, block), piece.track] = True
    ranks = np.where(taken, 1, -activity).argsort(1).argsort(1)
    speaking = ranks < (voices - taken.sum(1))[:, None]
    harm, frames = cut_harm(block), framed(block.samples)
    # Where several speak at once, a bearing may be anyone's.
    bearings = [
        own._replace(sample=frame)
        for own in block.bearings
        if 0 <= (frame := (own.sample - block.start_sample) // FRAME) < len(voices)
        and voices[frame] == 1
    ]
    stretches = [
        (*part, track)
        for track in range(activity.shape[1])
        for run in runs(speaking[:, track])
        if run[1] - run[0] >= SHORTEST
        for rough in _parts(harm, *run)
        for part in _by_place(bearings, *rough)
    ]
    pieces = []
    for start, end, track in sorted(stretches):
        alone = voices[start:end] == 1
        heard = frames[start:end][alone] if alone.sum() >= ENOUGH_ALONE else frames[start:end]
        seconds = float(block.speech[start:end][alone].sum()) / to_frames(1)
        piece = Piece(
            start * FRAME,
            min(end * FRAME, len(block.samples)),
            track,
            seconds,
            place=place_of(_within(bearings, start, end)),
        )
        pieces.append((piece.moved(block.start_sample), heard.ravel()))
    return pieces


async def embedded(cut: Sequence[tuple[Piece, Samples]], engine: VoiceEngine) -> list[Piece]:
    vectors = await engine.embed([samples for _, samples in cut])
    return [replace(piece, vector=vector) for (piece, _), vector in zip(cut, vectors, strict=True)]


def _within(bearings: Sequence[Bearing], start: int, end: int) -> Sequence[Bearing]:
    """Their times are frames here."""
    return bearings[slice(*(bisect_left(bearings, (frame,)) for frame in (start, end)))]


def _by_place(bearings: Sequence[Bearing], start: int, end: int) -> list[tuple[int, int]]:
    """Parted where the sound moves to another seat."""
    own = _within(bearings, start, end)
    if len(own) < 2 * FEWEST_BEARINGS:
        return [(start, end)]
    _, places, weights = np.array(own).T
    alike = np.cumsum((apart(places[:, None], places) < SAME_DEGREES) * weights, 1)
    before, after = alike.max(0), (alike[:, -1:] - alike).max(0)
    last = (
        FEWEST_BEARINGS - 1 + int((before + after)[FEWEST_BEARINGS - 1 : -FEWEST_BEARINGS].argmax())
    )
    if before[last] + after[last] < MOVED * before[-1]:
        return [(start, end)]
    cut = (own[last].sample + own[last + 1].sample) // 2
    return [(start, cut), (cut, end)]


def _parts(harm: Floats, start: int, end: int) -> Iterator[tuple[int, int]]:
    waiting = [(start, end)]
    while waiting:
        start, end = waiting.pop()
        if end - start <= LONGEST:
            yield start, end
        else:
            first = start + SHORTEST_PART
            cut = first + int(harm[first : end - SHORTEST_PART].argmin())
            waiting += [(start, cut), (cut, end)]
