"""Aligns a whole hypothesis with its reference, and lays each error at an utterance's door."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from switchscribe.annotation import Annotation, Utterance
from switchscribe.bench.metrics.counts import ErrorCounts
from switchscribe.bench.metrics.tokens import (
    Metric,
    Token,
    hypothesis_tokens,
    in_units,
    language_in_context,
    reference_tokens,
    script_of,
    with_languages,
)
from switchscribe.core.segments import meeting_each

Pair = tuple[int | None, int | None]
Tally = dict[tuple[int, str], ErrorCounts]  # by the reference's utterance, and the words' language


class Step(NamedTuple):
    """A token of either side, or one of each."""

    said: Token | None
    heard: Token | None
    utterance: int  # of the reference

    @property
    def kind(self) -> str:
        """The name of its count."""
        if not (self.said and self.heard):
            return "deletions" if self.said else "insertions"
        return "hits" if self.said.text == self.heard.text else "substitutions"


def aligned(said: Sequence[str], heard: Sequence[str]) -> Iterator[Pair]:
    """Indices into both, by the fewest edits."""
    numbers: dict[str, int] = {}
    sides = ([numbers.setdefault(text, len(numbers)) for text in own] for own in (said, heard))
    for run in Levenshtein.opcodes(*sides):
        ours = range(run.src_start, run.src_end)
        theirs = range(run.dest_start, run.dest_end)
        yield from zip_longest(ours, theirs)


class Comparison:
    def __init__(
        self, reference: Annotation, hypothesis: Annotation, languages: Sequence[str] = ()
    ) -> None:
        """`languages` are for a reference that does not say which it is in."""
        self.timed = reference.timed and hypothesis.timed
        self.reference = with_languages(_scored(reference, reference), languages)
        self.hypothesis = _scored(hypothesis, reference) if self.timed else hypothesis
        self.said = reference_tokens(self.reference)
        self.heard = hypothesis_tokens(self.hypothesis, self.reference)
        self._steps: dict[Metric, list[Step]] = {}

    def steps(self, metric: Metric) -> list[Step]:
        if metric not in self._steps:
            sides = in_units(self.said, metric), in_units(self.heard, metric)
            self._steps[metric] = list(self._aligned(*sides))
        return self._steps[metric]

    def tally(self, metric: Metric) -> Tally:
        kinds: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
        for step in self.steps(metric):
            kinds[step.utterance, self._language(step)][step.kind] += 1
        return {key: counts_of(own) for key, own in kinds.items()}

    def total(self, metric: Metric = "mer") -> ErrorCounts:
        return sum(self.tally(metric).values(), ErrorCounts())

    def utterance(self, index: int) -> Utterance:
        """Of the reference, even if that has none."""
        return self.reference.utterances[index] if self.reference.utterances else Utterance(0, 0)

    def _language(self, step: Step) -> str:
        if step.said:
            return step.said.language
        assert step.heard
        return language_in_context(step.heard.text, self.utterance(step.utterance).language)

    def _aligned(self, said: Sequence[Token], heard: Sequence[Token]) -> Iterator[Step]:
        passed = 0
        for one, other in aligned([t.text for t in said], [t.text for t in heard]):
            token = None if other is None else heard[other]
            if one is not None:
                passed = one + 1
                yield Step(said[one], token, said[one].utterance)
            elif token:
                yield Step(None, token, self._owner(token, said[max(passed - 1, 0) : passed + 1]))

    def _owner(self, inserted: Token, neighbours: Sequence[Token]) -> int:
        """The nearer one's utterance; without times, that of the one in the same script."""

        def distance(token: Token) -> int:
            if not self.timed:
                return script_of(token.text) != script_of(inserted.text)
            own = self.utterance(token.utterance)
            return max(own.start_sample - inserted.at, inserted.at - own.end_sample)

        return min(neighbours, key=distance).utterance if neighbours else 0


def counts_of(kinds: Counter[str]) -> ErrorCounts:
    wrong = kinds["substitutions"], kinds["deletions"]
    return ErrorCounts(kinds["hits"] + sum(wrong), *wrong, kinds["insertions"])


def _scored(annotation: Annotation, reference: Annotation) -> Annotation:
    """Without the utterances that lie almost wholly where nothing is scored."""
    if not reference.unscored:
        return annotation
    said = annotation.utterances
    kept = (
        own
        for own, outside in zip(said, meeting_each(said, reference.unscored), strict=True)
        if sum(map(own.overlap, outside)) <= 0.9 * own.length
    )
    return replace(annotation, utterances=tuple(kept))
