"""Errors at the words that matter most: embedded ones (PIER), and terms."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from switchscribe.bench.metrics.comparison import Comparison, Step, aligned, counts_of
from switchscribe.bench.metrics.counts import Additive, ErrorCounts
from switchscribe.bench.metrics.normalising import normalise
from switchscribe.bench.metrics.tokens import Token


def pier(comparison: Comparison) -> dict[int, ErrorCounts]:
    """By utterance. An insertion counts before a word of interest, or after one that is last."""
    homes, results = _homes(comparison), {}
    utterances: dict[int, tuple[list[Token], list[Token]]] = defaultdict(lambda: ([], []))
    for step in comparison.steps("mer"):
        if step.said:
            utterances[step.utterance][0].append(step.said)
        if step.heard:
            utterances[homes.get(step.heard.utterance, step.utterance)][1].append(step.heard)
    for index, (said, heard) in utterances.items():
        if not any(token.of_interest for token in said):
            continue
        passed = 0
        kinds: Counter[str] = Counter()
        # Of equally good alignments, the published measure has that of the utterance alone.
        for one, other in aligned([t.text for t in said], [t.text for t in heard]):
            step = Step(
                None if one is None else said[one], None if other is None else heard[other], index
            )
            kinds[step.kind] += said[min(passed, len(said) - 1)].of_interest
            passed += one is not None
        results[index] = counts_of(kinds)
    return results


def _homes(comparison: Comparison) -> dict[int, int]:
    """The reference's utterance for each of the hypothesis's that has the same time."""
    said, heard = comparison.reference.utterances, comparison.hypothesis.utterances
    places = {(own.start, own.end): index for index, own in enumerate(said) if own.length}
    found = ((index, places.get((own.start, own.end))) for index, own in enumerate(heard))
    return {index: home for index, home in found if home is not None}


@dataclass(frozen=True)
class TermCounts(Additive):
    """Each occurrence of a term counts once, however many words it has."""

    reference_side: ErrorCounts = field(default_factory=ErrorCounts)  # (S + D) / (H + S + D)
    hypothesis_side: ErrorCounts = field(default_factory=ErrorCounts)  # (S + I) / (H + S + I)
    spoken: frozenset[str] = frozenset()
    recognised: frozenset[str] = frozenset()  # at least once


class Terms:
    def __init__(self, listed: Sequence[str]) -> None:
        self._listed = listed
        self._tables: dict[tuple[str | None, ...], dict[str, list[tuple[list[str], str]]]] = {}

    def count(self, comparison: Comparison) -> TermCounts:
        steps, languages = comparison.steps("mer"), (None, *comparison.reference.languages)
        said = list(self._found([(s.said.text, s.kind) for s in steps if s.said], languages))
        heard = list(self._found([(s.heard.text, s.kind) for s in steps if s.heard], languages))
        theirs = Counter(kind for _, kind in heard)
        return TermCounts(
            counts_of(Counter(kind for _, kind in said)),
            ErrorCounts(len(heard), theirs["substitutions"], 0, theirs["insertions"]),
            frozenset(term for term, _ in said),
            frozenset(term for term, kind in said if kind == "hits"),
        )

    def _found(
        self, tokens: Sequence[tuple[str, str]], languages: tuple[str | None, ...]
    ) -> Iterator[tuple[str, str]]:
        """Each term among the tokens, and what became of it."""
        table, texts, place = self._table(languages), [text for text, _ in tokens], 0
        while place < len(texts):
            options = table.get(texts[place], ())
            fitting = (own for own in options if texts[place : place + len(own[0])] == own[0])
            words, term = max(fitting, key=lambda own: len(own[0]), default=([""], ""))
            if term:
                kinds = {kind for _, kind in tokens[place : place + len(words)]}
                yield term, kinds.pop() if len(kinds) == 1 else "substitutions"
            place += len(words)

    def _table(self, languages: tuple[str | None, ...]) -> dict[str, list[tuple[list[str], str]]]:
        if languages not in self._tables:
            table = self._tables[languages] = defaultdict(list)
            for term in self._listed:
                for words in filter(None, (normalise(term, own) for own in languages)):
                    table[words[0]].append((words, term))
        return self._tables[languages]
