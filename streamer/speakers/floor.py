"""Who has the floor: speakers' turns, and the words that fall in them."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from switchscribe.core.audio import SAMPLE_RATE, Floats, to_samples
from switchscribe.core.segments import NO_WORDS, SENTENCE_ENDS, Segment, Span, SpeakerTurn, Word
from switchscribe.core.speakers import label_of
from switchscribe.segmenters.viterbi import viterbi

BREATH = to_samples(1.2)  # a shorter pause does not end a turn
REACH = to_samples(3)
SLACK = to_samples(0.05)  # around a word, some of which have no length
# The price of a change of speaker, in words that would lie outside their speaker's turns:
IN_FLOW, AT_BREAK = 0.9, 0.1
BREAK = to_samples(0.3)
CONTEXT_WORDS = 3  # that are heard with those whose speakers are wanted


def joined_turns(turns: Iterable[SpeakerTurn]) -> tuple[SpeakerTurn, ...]:
    """In order of their starts, and joined across pauses that nobody else has used for a reply."""
    found: list[SpeakerTurn] = []
    latest: dict[str, int] = {}  # the place of each speaker's last
    for turn in sorted(turns, key=lambda turn: (turn.start_sample, turn.speaker)):
        if (place := latest.get(turn.speaker)) is not None:
            last = found[place]
            replied = place < len(found) - 1 and found[-1].middle > last.end_sample
            if turn.start_sample - last.end_sample < (BREAK if replied else BREATH):
                end = max(last.end_sample, turn.end_sample)
                found[place] = SpeakerTurn(last.start_sample, end, last.speaker)
                continue
        latest[turn.speaker] = len(found)
        found.append(turn)
    return tuple(found)


class Floor:
    def __init__(self, turns: Sequence[SpeakerTurn]) -> None:
        self._turns = turns or [SpeakerTurn(0, 0, label_of(0))]
        self._starts, self._ends = _edges(self._turns)

    def speakers(self, words: Sequence[Word], whole: bool = False) -> list[str]:
        """For words in order. With `whole`, they are known to be one person's."""
        if not words:
            return []
        names, scores = self._scores(words)
        prices = [np.inf if whole else _price(*pair) for pair in pairwise(words)]
        labels, _ = viterbi(scores, np.array([0, *prices], np.float32))
        return [names[label] for label in labels]

    def split(self, segment: Segment, before: Sequence[Word] = ()) -> Iterator[Segment]:
        """A segment for each speaker's words. Those `before` bear on whose the first are."""
        whole = segment.voice is not None
        context = () if whole else before
        words = segment.words if whole else tuple(self._one_voice_each(segment.words))
        speakers = self.speakers([*context, *words], whole)[len(context) :]
        return parted(replace(segment, words=words), speakers)

    def _one_voice_each(self, words: Sequence[Word]) -> Iterator[Word]:
        """Speech that could not be made out is one word, however many people it came from."""
        for word in words:
            edges = [word.start_sample, word.end_sample]
            if word.text in NO_WORDS and word.length > 2 * BREATH:
                steps = range(word.start_sample, word.end_sample - BREAK, BREAK)
                slices = [replace(word, start_sample=at, end_sample=at + BREAK) for at in steps]
                pairs = zip(steps[1:], pairwise(self.speakers(slices)), strict=True)
                edges[1:1] = [at for at, (one, other) in pairs if one != other]
            yield from (replace(word, start_sample=a, end_sample=b) for a, b in pairwise(edges))

    def covers(self, span: Span) -> bool:
        """Whether anybody speaks in its middle."""
        starts, reached = self._reach
        return reached[bisect_right(starts, span.middle)] > span.middle

    @cached_property
    def _reach(self) -> tuple[list[int], list[int]]:
        """The starts in order, and the latest end among the turns before each."""
        order = self._starts.argsort()
        return self._starts[order].tolist(), [0, *np.maximum.accumulate(self._ends[order]).tolist()]

    def _scores(self, words: Sequence[Word]) -> tuple[list[str], Floats]:
        """(words, speakers): the share of a word that lies in their turns, or less if none does."""
        starts, ends = _edges(words)
        starts, ends = starts[:, None] - SLACK, ends[:, None] + SLACK
        away = np.maximum(self._starts - ends.max(), starts.min() - self._ends)
        near = np.flatnonzero(away <= max(away.min(), REACH))
        shared = np.minimum(ends, self._ends[near]) - np.maximum(starts, self._starts[near])
        nearness = 0.3 / (1 - shared.clip(max=0) / SAMPLE_RATE)
        lengths = (self._ends - self._starts)[
            near
        ]  # in an overlap, the longer turn is the likelier
        fits = shared.clip(0) / (ends - starts) + nearness + 0.02 * lengths / (lengths + REACH)
        owners = np.array([self._turns[index].speaker for index in near.tolist()])
        names = list(dict.fromkeys(owners.tolist()))
        return names, np.stack([fits[:, owners == name].max(1) for name in names], 1)


def parted(segment: Segment, speakers: Sequence[str | None]) -> Iterator[Segment]:
    """`speakers` has one for each word."""
    for speaker, pairs in groupby(zip(speakers, segment.words, strict=True), lambda pair: pair[0]):
        yield replace(segment, speaker=speaker).with_words([word for _, word in pairs])


def _price(word: Word, following: Word) -> float:
    at_break = word.text.endswith(SENTENCE_ENDS) or -word.overlap(following) >= BREAK
    return AT_BREAK if at_break or {word.text, following.text} & {*NO_WORDS} else IN_FLOW


def _edges(spans: Sequence[Span]) -> np.typing.NDArray[np.int64]:
    return np.array([(span.start_sample, span.end_sample) for span in spans], np.int64).T
