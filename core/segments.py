"""Stretches of time, and the words in them."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from statistics import geometric_mean
from typing import Self, TypeVar

from switchscribe.core.audio import to_seconds
from switchscribe.core.languages import UNSPACED

UNCLEAR = "[unclear]"  # the text of speech that could not be recognised
MISSING = "[not recognised]"  # and of speech that a server failed on
NO_WORDS = UNCLEAR, MISSING
UNTRANSLATED = "[not translated]"
PAUSED, ERASED = "paused", "erased"  # the reasons of the gaps that people make
SPACED = re.compile("[\0-\u052f\u1e00-\u1eff]*")  # Latin, Greek and Cyrillic
SENTENCE_ENDS = tuple(".?!…。？！؟۔।")
CLAUSE_ENDS = tuple(",;:，；：、،")
CLINGING = "".join(SENTENCE_ENDS + CLAUSE_ENDS) + '"¿¡()[]“”„«»「」『』（）《》–— '


@dataclass(frozen=True)
class Span:
    start_sample: int
    end_sample: int

    @property
    def start(self) -> float:
        """In seconds."""
        return to_seconds(self.start_sample)

    @property
    def end(self) -> float:
        """In seconds."""
        return to_seconds(self.end_sample)

    @property
    def length(self) -> int:
        """In samples."""
        return self.end_sample - self.start_sample

    @property
    def middle(self) -> int:
        """In samples."""
        return (self.start_sample + self.end_sample) // 2

    def moved(self, samples: int) -> Self:
        start, end = self.start_sample + samples, self.end_sample + samples
        return replace(self, start_sample=start, end_sample=end)

    def holds(self, other: "Span") -> bool:
        """Whether the other's middle lies in it."""
        return self.start_sample <= other.middle <= self.end_sample

    def without(self, other: "Span") -> list[Self]:
        """What is left of it, before and after the other."""
        if self.overlap(other) <= 0:
            return [self]
        before = replace(self, end_sample=other.start_sample)
        return [
            own for own in (before, replace(self, start_sample=other.end_sample)) if own.length > 0
        ]

    def overlap(self, other: "Span") -> int:
        """Shared samples; when negative, the distance between the two."""
        return min(self.end_sample, other.end_sample) - max(self.start_sample, other.start_sample)


Spanned = TypeVar("Spanned", bound=Span)


@dataclass(frozen=True)
class Word(Span):
    """A word with the punctuation that clings to it. In Chinese, a character or a few."""

    text: str
    language: str
    probability: float
    spaced: bool = True  # whether a space stands between this word and the one before
    estimated: bool = False  # its time follows only from its place in the text


@dataclass(frozen=True)
class Segment(Span):
    """A stretch of speech. Segmenters fill in what they know, and recognition the rest."""

    language: str | None = None
    speaker: str | None = None
    suspected_language: str | None = None  # what it sounds like, if that is not allowed
    words: tuple[Word, ...] = ()
    id: int = 0
    turn: int = 0
    voice: str | None = None  # where there is no speaker, it tells neighbours apart; never stored
    azimuth: float | None = None  # in degrees, counter-clockwise from its device's x axis
    track: str | None = None

    @property
    def text(self) -> str:
        return join_words(self.words)

    def with_origin(self, sample: int) -> Self:
        """Moved with its words, from the clock of a stream that began there."""
        return replace(self.moved(sample), words=tuple(own.moved(sample) for own in self.words))

    def with_words(self, words: Sequence[Word]) -> Self:
        """And with their time. There must be at least one."""
        start, end = words[0].start_sample, max(word.end_sample for word in words)
        return replace(self, start_sample=start, end_sample=end, words=tuple(words))


@dataclass(frozen=True)
class SpeakerTurn(Span):
    """A stretch in which one person speaks. Those of several people may overlap."""

    speaker: str


@dataclass(frozen=True)
class Translation(Span):
    """The sentence that was spoken in this time, in another language."""

    language: str
    text: str


@dataclass(frozen=True)
class Gap(Span):
    """Time for which there is no audio."""

    reason: str


def meeting_each(spans: Sequence[Span], others: Sequence[Spanned]) -> list[list[Spanned]]:
    """For each span, the others that share time with it. Those are in order of their starts."""
    starts = [other.start_sample for other in others]
    reaches = list(accumulate((other.end_sample for other in others), max))
    return [
        [
            other
            for other in others[
                bisect_right(reaches, span.start_sample) : bisect_left(starts, span.end_sample)
            ]
            if other.end_sample > span.start_sample
        ]
        for span in spans
    ]


def spread(words: Sequence[Word], stretches: Sequence[Span]) -> list[Word]:
    """Times for words that have none: by their lengths, through these stretches."""
    reaches = list(accumulate((own.length for own in stretches), initial=0))
    sizes = list(accumulate((len(word.text) + 2 for word in words), initial=0))
    edges = [reaches[-1] * size // max(sizes[-1], 1) for size in sizes]
    placed = []
    for word, (start, end) in zip(words, pairwise(edges), strict=True):
        index = min(bisect_right(reaches, (start + end) // 2), len(stretches)) - 1
        shift = stretches[index].start_sample - reaches[index]
        start, end = max(start, reaches[index]) + shift, min(end, reaches[index + 1]) + shift
        placed.append(replace(word, start_sample=start, end_sample=end, estimated=True))
    return placed


def certainty(words: Sequence[Word]) -> float:
    """The geometric mean of their probabilities; zero for no words."""
    return geometric_mean(word.probability + 1e-9 for word in words) if words else 0.0


def space_between(before: str, after: str, language: str | None) -> bool:
    """Whether one stands between two words or segments, `after` being spoken in this language."""
    return language not in UNSPACED or bool(SPACED.fullmatch(before[-1:] + after[:1]))


def plain(text: str) -> str:
    """For comparing words, whatever their case and punctuation."""
    return re.sub(r"\W", "", text).casefold()


def unpunctuated(text: str) -> str:
    """A word without the marks that cling to it. Those of 5% and C# are part of it."""
    return text if text in NO_WORDS else text.strip(CLINGING) or text


def most_spoken(spans: Iterable[Word | Segment]) -> list[str]:
    """Their languages, in that order."""
    spoken: Counter[str] = Counter()
    for own in spans:
        spoken.update({own.language: own.length} if own.language else {})
    return [language for language, _ in spoken.most_common()]


def join_words(words: Iterable[Word]) -> str:
    return "".join(" " * word.spaced + word.text for word in words).lstrip()
