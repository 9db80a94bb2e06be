"""A transcript as turns that can be rewritten one at a time. Copies share the others."""

import hashlib
import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Segment, Span, Word
from switchscribe.transcript import Transcript, joined

REACH = to_samples(1.5)  # no word moves further than this when a recording is transcribed again


class Turn:
    def __init__(self, segments: Iterable[Segment]) -> None:
        self.segments = list(segments)
        self.whole = joined(self.segments)

    @cached_property
    def shown(self) -> dict[str, Any]:
        """For the page. A word's text begins with its space."""
        whole = self.whole
        words = [
            [w.start, w.end, " " * w.spaced + w.text, round(w.probability, 2), w.language]
            for w in whole.words
        ]
        seat = {} if whole.azimuth is None else {"azimuth": whole.azimuth}
        return {
            "speaker": whole.speaker,
            "language": whole.language,
            "suspected": whole.suspected_language,
            "words": words,
        } | seat

    @cached_property
    def key(self) -> str:
        """It changes with anything in the turn."""
        return hashlib.sha1(json.dumps(self.shown).encode()).hexdigest()[:16]


class Cell(NamedTuple):
    """A word, and what it belongs to. Neighbours with the same numbers stay together."""

    word: Word
    turn: int
    segment: int
    speaker: str | None
    language: str | None
    suspected: str | None
    azimuth: float | None = None
    track: str | None = None


@dataclass(frozen=True)
class Sheet:
    turns: tuple[Turn, ...]
    rest: Transcript  # all but the segments

    @classmethod
    def of(cls, transcript: Transcript) -> "Sheet":
        spoken = (segment for segment in transcript.segments if segment.words)
        turns = tuple(Turn(own) for _, own in groupby(spoken, lambda segment: segment.turn))
        return cls(turns, replace(transcript, segments=()))

    @property
    def transcript(self) -> Transcript:
        placed = ((n, own) for n, turn in enumerate(self.turns) for own in turn.segments)
        segments = (replace(own, id=id, turn=turn) for id, (turn, own) in enumerate(placed))
        return replace(self.rest, segments=tuple(segments))

    def find(self, key: str) -> int | None:
        return next((index for index, turn in enumerate(self.turns) if turn.key == key), None)

    def cells_near(self, span: Span) -> list[Cell]:
        return _cells(self.turns[self._near(span)])

    def rewritten(self, span: Span, change: Callable[[list[Cell]], Iterable[Cell]]) -> "Sheet":
        """`change` gets the words of all turns that come near the span."""
        turns, near = list(self.turns), self._near(span)
        cells = change(_cells(turns[near]))
        turns[near] = [_turn(own) for _, own in groupby(cells, lambda c: (c.turn, c.speaker))]
        return replace(self, turns=tuple(turns))

    def with_rest(self, **changes: Any) -> "Sheet":
        return replace(self, rest=replace(self.rest, **changes))

    def _near(self, span: Span) -> slice:
        end, start = span.end_sample + REACH, span.start_sample - REACH
        last = bisect_left(self.turns, end, key=lambda turn: turn.whole.start_sample)
        reaching = (n for n, turn in enumerate(self.turns[:last]) if turn.whole.end_sample > start)
        return slice(next(reaching, last), last)


def _cells(turns: Sequence[Turn]) -> list[Cell]:
    cells = []
    for number, turn in enumerate(turns):
        owners = (pair for pair in enumerate(turn.segments) for _ in pair[1].words)
        for word, (part, own) in zip(turn.whole.words, owners, strict=True):
            cells.append(
                Cell(
                    word,
                    number,
                    part,
                    own.speaker,
                    own.language,
                    own.suspected_language,
                    own.azimuth,
                    own.track,
                )
            )
    return cells


def _turn(cells: Iterable[Cell]) -> Turn:
    segments = []
    for (_, speaker, language, suspected, azimuth, track), own in groupby(
        cells, lambda cell: cell[2:]
    ):
        empty = Segment(0, 0, language, speaker, suspected, azimuth=azimuth, track=track)
        segments.append(empty.with_words([cell.word for cell in own]))
    return Turn(segments)
