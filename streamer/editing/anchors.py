"""Finds the place of an edit, also in another transcript of the same audio.

There the words differ a little in text and in time, so neither alone will do. Each end of a place
is known by the word on either side of it, and goes to the gap whose words fit those best.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from switchscribe.core.audio import to_samples, to_seconds
from switchscribe.core.segments import Span, Word, plain
from switchscribe.editing.sheet import REACH

INSIDE = 1.5  # the weight of a word that was edited, against that of its neighbour
NEAR_S, FAR_S = 0.5, 1.0  # past these a word's time counts for nothing, and then its text
LEAST_LIKENESS = 0.5


@dataclass(frozen=True)
class Anchor(Span):
    text: str  # empty once the word has been erased

    def is_exactly(self, word: Word) -> bool:
        return self.text == word.text and (self.start, self.end) == (word.start, word.end)


class Place(NamedTuple):
    before: Anchor | None
    first: Anchor
    last: Anchor
    after: Anchor | None

    @classmethod
    def of(cls, words: Sequence[Word], start: int, end: int) -> "Place":
        """Of `words[start:end]`, which must not be empty."""

        def at(index: int) -> Anchor:
            return Anchor(words[index].start_sample, words[index].end_sample, words[index].text)

        before, after = at(start - 1) if start else None, at(end) if end < len(words) else None
        return cls(before, at(start), at(end - 1), after)

    @classmethod
    def read(cls, stored: Sequence[Any]) -> "Place":
        return cls._make(
            own and Anchor(to_samples(own[0]), to_samples(own[1]), own[2]) for own in stored
        )

    @property
    def stored(self) -> list[Any]:
        return [own and [own.start, own.end, own.text] for own in self]

    @property
    def span(self) -> Span:
        return Span(self.first.start_sample, max(self.first.end_sample, self.last.end_sample))

    def start_in(self, words: Sequence[Word], put: Sequence[Word] = ()) -> int:
        """`put` are the words that the edit brings, which a better model may have found too."""
        for index, word in enumerate(words):
            if self.first.is_exactly(word):
                return index

        def merit(index: int) -> float:
            inner = _fit(words[index : index + 1], self.first, put[:1], True)
            outer = _fit(words[:index][-1:], self.before, (), False)
            return INSIDE * inner + outer - _distance(words, index, self.first.start_sample)

        return max(_gaps(words, self.first.start_sample, 0), key=merit)

    def end_in(self, words: Sequence[Word], start: int, put: Sequence[Word] = ()) -> int:
        for index in range(len(words), start, -1):
            if self.last.is_exactly(words[index - 1]):
                return index

        def merit(index: int) -> float:
            inner = _fit(words[start:index][-1:], self.last, put[-1:], False)
            outer = _fit(words[index : index + 1], self.after, (), True)
            return INSIDE * inner + outer - _distance(words, index, self.last.end_sample)

        return max(_gaps(words, self.last.end_sample, start), key=merit)


def _gaps(words: Sequence[Word], sample: int, first: int) -> list[int]:
    gaps = range(first, len(words) + 1)
    return [index for index in gaps if _distance(words, index, sample) < to_seconds(REACH)] or [
        first
    ]


def _distance(words: Sequence[Word], index: int, sample: int) -> float:
    """In seconds, from the gap before that word."""
    early = words[index - 1].middle - sample if index else 0
    late = sample - words[index].middle if index < len(words) else 0
    return to_seconds(max(early, late, 0))


def _fit(
    found: Sequence[Word], anchor: Anchor | None, put: Sequence[Word], at_start: bool
) -> float:
    """From 0 to 2. A word whose middle lies outside the anchor's time must show it by its text."""
    if not (found and anchor and anchor.text):
        return 0
    (word,) = found
    apart_s = abs(word.start - anchor.start if at_start else word.end - anchor.end)
    texts = anchor.text, *(own.text for own in put)
    likeness = max(SequenceMatcher(None, plain(word.text), plain(own)).ratio() for own in texts)
    likeness *= apart_s < FAR_S and likeness >= LEAST_LIKENESS
    together = likeness or 2 * word.overlap(anchor) >= min(word.length, anchor.length)
    return likeness + bool(together) * max(1 - apart_s / NEAR_S, 0)
