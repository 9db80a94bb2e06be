"""Whisper costs the same for 3 s as for 30, so segments of one language share windows."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from switchscribe.core.audio import WINDOW, Samples, levelled, to_samples
from switchscribe.core.segments import Segment, Span, Word

SPACING = to_samples(0.3)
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

    def add(self, index: int, heard: Span) -> None:
        start = self.next_start
        self.pieces.append(Piece(start, start + heard.length, index, heard.start_sample - start))

    def samples(self, read: Callable[[int, int], Samples]) -> Samples:
        """`read` gives the stream's samples from a start to an end."""
        audio = np.zeros(self.pieces[-1].end_sample, np.float32)
        for piece in self.pieces:
            heard = read(piece.start_sample + piece.shift, piece.end_sample + piece.shift)
            (own := audio[piece.start_sample : piece.end_sample])[:] = levelled(heard)
            fade = np.arange(min(FADE, len(own) // 2), dtype=np.float32) / FADE
            for edge in (own, own[::-1]):
                edge[: len(fade)] *= fade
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


def pack(segments: Sequence[Segment], alone: Container[Segment] = ()) -> list[Window]:
    """Each segment goes into the first window of its language that has room, or stays alone."""
    singles: list[Window] = []
    windows: list[Window] = []
    for index, segment in enumerate(segments):
        assert segment.language is not None
        shelf = singles if segment in alone else windows
        candidates = (w for w in windows if shelf is windows and w.language == segment.language)
        window = next((w for w in candidates if w.next_start + segment.length <= WINDOW), None)
        if window is None:
            shelf.append(window := Window(segment.language))
        window.add(index, segment)
    return windows + singles
