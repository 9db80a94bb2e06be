"""Whisper costs the same for 3 s as for 30, so segments of one language share windows."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

import numpy as np

from switchscribe.core.audio import (
    FRAME,
    WINDOW,
    Samples,
    levelled,
    runs,
    smoothed,
    to_frames,
    to_samples,
)
from switchscribe.core.segments import Segment, Span, Word
from switchscribe.core.tape import Tape

SPACING = to_samples(0.3)
SILENCE = 0.2  # a probability of speech; well under the detector's own threshold
MARGIN = to_frames(0.16)  # of each pause that is kept on either side
FADE = to_samples(0.005)  # so that an edge makes no click


@dataclass(frozen=True)
class Piece(Span):
    """Where a stretch of the stream lies in a window."""

    index: int  # of its segment
    shift: int  # from the window's time to the stream's


@dataclass
class Window:
    language: str
    pieces: list[Piece] = field(default_factory=list)

    @property
    def next_start(self) -> int:
        return self.pieces[-1].end_sample + SPACING if self.pieces else 0

    def add(self, index: int, heard: Sequence[Span]) -> None:
        start = self.next_start
        for span in heard:
            self.pieces.append(Piece(start, start + span.length, index, span.start_sample - start))
            start += span.length

    def samples(self, tape: Tape) -> Samples:
        audio = np.zeros(self.pieces[-1].end_sample, np.float32)
        for _, group in groupby(self.pieces, lambda piece: piece.index):
            own = list(group)
            parts = [tape.samples(p.start_sample + p.shift, p.end_sample + p.shift) for p in own]
            fades = np.concatenate([_fade(piece.length) for piece in own])
            audio[own[0].start_sample : own[-1].end_sample] = (
                levelled(np.concatenate(parts)) * fades
            )
        return audio

    def unpack(self, words: Iterable[Word]) -> Iterator[tuple[int, Word]]:
        """Each word in the stream's time, with the segment in which most of it was heard."""
        for word in words:
            piece = max(self.pieces, key=word.overlap)
            start, end = (
                min(max(sample, piece.start_sample), piece.end_sample) + piece.shift
                for sample in (word.start_sample, word.end_sample)
            )
            yield piece.index, replace(word, start_sample=start, end_sample=end)


def _fade(length: int) -> Samples:
    edge = np.arange(length, dtype=np.float32)
    return np.minimum(np.minimum(edge, edge[::-1]) / FADE, 1)


def _without_silence(segment: Span, tape: Tape) -> list[Span]:
    """The segment, less the middle of its pauses."""
    sound = tape.speech(segment.start_sample, segment.end_sample) > SILENCE
    near = smoothed(sound.astype(np.float32), 2 * MARGIN + 1) > 1e-3
    start = segment.start_sample
    spans = [
        Span(start + a * FRAME, min(start + b * FRAME, segment.end_sample)) for a, b in runs(near)
    ]
    return [span for span in spans if span.length > 0] or [segment]


def pack(segments: Sequence[Segment], tape: Tape, alone: Container[Segment] = ()) -> list[Window]:
    """Each segment goes into the first window of its language that has room, or stays alone."""
    singles: list[Window] = []
    windows: list[Window] = []
    for index, segment in enumerate(segments):
        assert segment.language is not None
        heard = _without_silence(segment, tape)
        length = sum(span.length for span in heard)
        shelf = singles if segment in alone else windows
        candidates = (w for w in windows if shelf is windows and w.language == segment.language)
        window = next((w for w in candidates if w.next_start + length <= WINDOW), None)
        if window is None:
            shelf.append(window := Window(segment.language))
        window.add(index, heard)
    return windows + singles
