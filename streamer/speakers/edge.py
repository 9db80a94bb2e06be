"""Cuts the newest audio of a live stream into pieces."""

from collections.abc import Sequence
from dataclasses import replace

from switchscribe.core.audio import FRAME, Samples, to_samples
from switchscribe.core.tape import Tape
from switchscribe.models.activity import SPAN
from switchscribe.models.vad import SPEECH_OFF
from switchscribe.models.voice_engine import VoiceEngine
from switchscribe.segmenters.tracks import Tracks
from switchscribe.speakers.pieces import Piece, cut_pieces, embedded

FIRM = to_samples(1.5)  # a piece that ended this long ago is not cut again
SAME_PIECE = to_samples(0.2)


class Edge:
    def __init__(self, engine: VoiceEngine, embed: bool) -> None:
        self._engine, self._embed = engine, embed
        self.tape, self._tracks = Tape(), Tracks()
        self.looked = 0
        self._done: list[Piece] = []
        self._open: list[Piece] = []

    async def look(self, last: bool) -> tuple[list[Piece], list[Piece]] | None:
        """The pieces that have become firm and the open ones, unless nothing is new."""
        now, before = self.tape.end_sample // FRAME * FRAME, self.looked
        start, self.looked = max(now - SPAN, 0), now
        spoken = self.tape.speech(before, now).max(initial=0) > SPEECH_OFF
        self.tape.forget(first := max(min(start, before - SPAN), 0))
        self._tracks.forget(first // FRAME)
        if not (now and (spoken or self._open or last)):
            return None
        # One step can bring more audio than a window holds.
        ends = sorted(range(now, before, -SPAN // 2))
        windows = [self.tape.block(max(end - SPAN, 0), end) for end in ends]
        found = await self._engine.activity([window.samples for window in windows])
        for window, activity in zip(windows, found, strict=True):
            self._tracks.add(window.start_sample // FRAME, activity)

        activity = self._tracks.activity(first // FRAME, now // FRAME)
        cut = cut_pieces(self.tape.block(first, now), activity, self._done)
        pieces = await self._with_vectors(cut)
        closed = [piece for piece in pieces if last or piece.end_sample <= now - FIRM]
        self._open = [piece for piece in pieces if piece not in closed]
        self._done = [piece for piece in self._done + closed if piece.end_sample > first]
        return closed, self._open

    async def _with_vectors(self, cut: Sequence[tuple[Piece, Samples]]) -> list[Piece]:
        """A piece that has hardly changed since the last look keeps its embedding."""
        pieces, new = [], []
        for piece, samples in cut:
            if not self._embed:
                pieces.append(piece)
            elif twin := next((old for old in self._open if _is_twin(old, piece)), None):
                pieces.append(replace(piece, vector=twin.vector))
            else:
                new.append((piece, samples))
        return pieces + (await embedded(new, self._engine) if new else [])


def _is_twin(one: Piece, other: Piece) -> bool:
    moved = abs(one.start_sample - other.start_sample) + abs(one.end_sample - other.end_sample)
    return one.track == other.track and moved <= SAME_PIECE
