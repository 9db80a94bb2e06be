"""Puts listed terms in the place of the words that the decoder wrote for them.

A bonus at each step would lure a greedy decoder into terms that it then cannot leave. So it first
decodes freely. Then the terms' trie is walked from every word's start, as far as the decoder finds
it plausible. A whole term is written if, with its bonus, it outweighs all else that could be there.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from os.path import commonprefix

import numpy as np

from switchscribe.core.audio import Floats
from switchscribe.core.segments import plain
from switchscribe.models.scheduler import give_way
from switchscribe.models.whisper.branches import Branches, Tip
from switchscribe.models.whisper.lexicon import Lexicon, Node
from switchscribe.models.whisper.search import Decoded
from switchscribe.models.whisper.vocabulary import Vocabulary

MOST_TIPS = 96  # in one pass; twice as many find a few more terms, in twice the time
MORE_TOKENS = 4  # than a term's own, in what it replaces
SEQUEL_WEIGHT = 0.5  # of the next token's fit, which may be off only by a comma
# A list says little about which ending a word has, as in "embeddings" or "synthetischem".
ENDING_BONUS, SHORTEST_STEM, LONGEST_ENDING = 3.0, 5, 3


@dataclass(frozen=True)
class _Path:
    first: int  # the token at which the term would begin
    length: int
    node: Node
    likelihood: float

    @property
    def promise(self) -> float:
        """Each token behind it is one less that can fail."""
        return self.likelihood + self.length

    def longer(self, following: Floats) -> Iterator[tuple[int, "_Path"]]:
        """By each token that leaves it some promise."""
        tokens, needed = self.node.needs
        gains = following[tokens]
        kept = gains > needed - self.likelihood
        for token, gain in zip(tokens[kept].tolist(), gains[kept].tolist(), strict=True):
            node = self.node.children[token]
            yield token, _Path(self.first, self.length + 1, node, self.likelihood + gain)


@dataclass(frozen=True)
class _Change:
    margin: float  # in nats, as are the bonuses
    first: int
    end: int
    spelling: str


class Spotting:
    """In one decode."""

    def __init__(
        self, decoded: Decoded, branches: Branches, vocabulary: Vocabulary, language: str
    ) -> None:
        self._decoded, self._branches, self._vocabulary = decoded, branches, vocabulary
        self._tokens = decoded.tokens
        self._starts, self._ends = vocabulary.borders(self._tokens, language)
        self._trunk = branches.along_trunk().cpu().numpy()
        self._chosen = self._trunk[range(len(self._tokens)), self._tokens].tolist()

    def revised(self, lexicon: Lexicon, firm: int) -> Decoded:
        """The first `firm` tokens stay."""
        changes: list[_Change] = []
        for change in sorted(self._changes(lexicon, firm), key=lambda own: -own.margin):
            kept = self._tokens[change.first : firm]
            if self._vocabulary.encode(change.spelling)[: len(kept)] != kept or change.end <= firm:
                continue
            if all(change.end <= own.first or change.first >= own.end for own in changes):
                changes.append(change)
        tokens, likelihoods = list(self._tokens), list(self._decoded.log_probabilities)
        sources = list(range(len(tokens)))  # the token whose attention gives each its time
        for change in sorted(changes, key=lambda own: -own.first):
            new, place = self._vocabulary.encode(change.spelling), slice(change.first, change.end)
            if new != tokens[place]:
                tokens[place] = new
                likelihoods[place] = [-math.log1p(math.exp(-change.margin))] * len(new)
                spread = np.linspace(change.first, change.end - 1, len(new))
                sources[place] = spread.round().astype(int).tolist()
        return Decoded(tokens, likelihoods, self._decoded.scores[:, sources])

    def _changes(self, lexicon: Lexicon, firm: int) -> Iterator[_Change]:
        tips: list[tuple[Tip, _Path]] = []
        # As long as a path has the decode's own tokens, what may follow is known already.
        along = [
            _Path(first, 0, root, 0.0)
            for first, glued in self._starts
            for root in [lexicon.spaced, lexicon.glued][: 1 + glued]
        ]
        for path in along:
            following = self._trunk[place := path.first + path.length]
            if place < firm:  # live, the first words of a term may be final already
                node = path.node.children.get(self._tokens[place])
                along += [_Path(path.first, path.length + 1, node, 0.0)] if node else []
                continue
            yield from self._change(path, following)
            for token, longer in path.longer(following):
                if token == self._tokens[place]:
                    along.append(longer)
                else:
                    tips.append((Tip(place, token), longer))
        while grown := nlargest(MOST_TIPS, tips, lambda own: own[1].promise):
            give_way()
            first, tips = self._branches.count, []
            rows = self._branches.grow([tip for tip, _ in grown]).cpu().numpy()
            for number, ((tip, path), following) in enumerate(zip(grown, rows, strict=True), first):
                yield from self._change(path, following)
                tips += [
                    (Tip(tip.fork, token, (*tip.ancestors, number)), longer)
                    for token, longer in path.longer(following)
                ]

    def _change(self, path: _Path, following: Floats) -> Iterator[_Change]:
        """Any term that ends here. It reaches to the token that the decoder most expects next."""
        if not (spelling := path.node.spelling):
            return
        tokens, first, length = self._tokens, path.first, path.length
        sequels = {}
        for end in range(first + 1, min(first + length + MORE_TOKENS + 1, len(tokens))):
            if end in self._ends:
                sequels[end] = float(following[tokens[end]])
            if tokens[end] >= self._vocabulary.end:
                break
        if not sequels:
            return
        end = max(sequels, key=sequels.__getitem__)
        misfit = min(sequels[end] - self._chosen[end], 0)
        margin = path.likelihood + SEQUEL_WEIGHT * misfit + path.node.bonus
        if _differ_in_ending(plain(self._vocabulary.text(tokens[first:end])), plain(spelling)):
            lead = path.likelihood + misfit - sum(self._chosen[first:end])
            margin = min(margin, lead + ENDING_BONUS)
        if margin > 0:
            yield _Change(margin, first, end, spelling)


def _differ_in_ending(one: str, other: str) -> bool:
    stem = len(commonprefix([one, other]))  # noqa: RUF071
    short_ends = max(len(one), len(other)) - stem <= LONGEST_ENDING
    return one != other and short_ends and (stem >= SHORTEST_STEM or stem == len(other))
