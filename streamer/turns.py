"""Gives segments their numbers."""

from dataclasses import dataclass, replace

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import SENTENCE_ENDS, Segment

TURN_PAUSE = to_samples(1.5)
LONG_TURN = to_samples(45)  # so that paragraphs stay short


@dataclass
class Numbers:
    """The next ones that are free."""

    id: int = 0
    turn: int = 0


class Turns:
    """A turn ends at a change of language or speaker, or at a long pause.

    Each series of segments in time order needs its own; several can draw on the same numbers.
    """

    def __init__(self, numbers: Numbers | None = None) -> None:
        self._numbers = numbers or Numbers()
        self._last: Segment | None = None
        self._turn = self._turn_start = 0

    def number(self, segment: Segment) -> Segment:
        numbered = self.preview(segment)
        if numbered.turn == self._numbers.turn:
            self._turn, self._turn_start = numbered.turn, segment.start_sample
            self._numbers.turn += 1
        self._last = segment
        self._numbers.id += 1
        return numbered

    def preview(self, segment: Segment) -> Segment:
        """With the numbers that it would get now."""
        turn = self._turn if self._continues(segment) else self._numbers.turn
        return replace(segment, id=self._numbers.id, turn=turn)

    def _continues(self, segment: Segment) -> bool:
        if (last := self._last) is None or _voice(last) != _voice(segment):
            return False
        longest = LONG_TURN if last.text.endswith(SENTENCE_ENDS) else 2 * LONG_TURN
        pause = segment.start_sample - last.end_sample
        return pause < TURN_PAUSE and segment.start_sample - self._turn_start < longest


def _voice(segment: Segment) -> tuple[str | None, ...]:
    return segment.language, segment.suspected_language, segment.speaker, segment.voice
