"""Keeps the speakers in a journal in step with what is known of them, by `speakers` events."""

import asyncio
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Segment, Span, SpeakerTurn, Word
from switchscribe.entries import Entry
from switchscribe.formats.native import turn_fields
from switchscribe.speakers.floor import CONTEXT_WORDS, Floor, joined_turns

if TYPE_CHECKING:
    from switchscribe.speakers.cast import Cast

NEAR = to_samples(1)  # words this near a turn that has changed are looked at again
MILLISECOND = to_samples(0.001)


@dataclass
class _Said:
    word: Word
    speaker: str | None


def _middle(said: _Said) -> int:
    return said.word.middle


class Ledger:
    def __init__(self, cast: "Cast", doubtful: Iterable[SpeakerTurn]) -> None:
        """`doubtful` are turns in the journal whose audio is going to be heard again."""
        self._cast, self._seen = cast, cast.turns
        self._published = set(doubtful)
        self._words: list[_Said] = []  # in order of their middles
        self._new: list[Span] = []
        self.order = asyncio.Lock()  # to be held from `revise` until its event is in the journal

    def revise(self, finals: Sequence[Segment]) -> list[Entry]:
        """The event that is to follow these finals, if any is due."""
        for final in finals:
            self._new.append(final)
            for word in final.words:
                insort(self._words, _Said(word, final.speaker), key=_middle)
        if (turns := self._cast.turns) is self._seen:
            return []
        self._seen, before, self._published = turns, self._published, set(turns)
        added, dropped = self._published - before, before - self._published
        stretches = [
            SpeakerTurn(s.start_sample, s.end_sample, "") for s in (*added, *dropped, *self._new)
        ]
        floor, self._new = Floor(turns), []
        ranges = [
            part for stretch in joined_turns(stretches) for part in self._ranges(stretch, floor)
        ]
        lists = {"ranges": ranges, "turns": _in_order(added), "dropped": _in_order(dropped)}
        event = {name: list(map(turn_fields, own)) for name, own in lists.items()}
        return [{"type": "speakers", **event}] if any(event.values()) else []

    def _ranges(self, stretch: Span, floor: Floor) -> Iterator[SpeakerTurn]:
        """Gives the words there their speakers anew."""
        first = bisect_left(self._words, stretch.start_sample - NEAR, key=_middle)
        last = bisect_right(self._words, stretch.end_sample + NEAR, key=_middle)
        lead = min(first, CONTEXT_WORDS)
        heard = self._words[first - lead : last + CONTEXT_WORDS]
        speakers = floor.speakers([said.word for said in heard])[lead:]
        pairs = zip(self._words[first:last], speakers, strict=False)
        for speaker, run in groupby(pairs, lambda pair: pair[1] != pair[0].speaker and pair[1]):
            if speaker:
                own = [said for said, _ in run]
                for said in own:
                    said.speaker = speaker
                start, end = own[0].word.start_sample, own[-1].word.end_sample
                yield SpeakerTurn(start, max(end, own[-1].word.middle + MILLISECOND), speaker)


def _in_order(turns: Iterable[SpeakerTurn]) -> list[SpeakerTurn]:
    return sorted(turns, key=lambda turn: (turn.start_sample, turn.speaker))
