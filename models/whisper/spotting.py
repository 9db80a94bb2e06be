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

import torch
from torch import Tensor

from switchscribe.core.segments import plain
from switchscribe.models.scheduler import give_way
from switchscribe.models.whisper.branches import Branches, Tip
from switchscribe.models.whisper.lexicon import Lexicon, Node
from switchscribe.models.whisper.search import Decoded
from switchscribe.models.whisper.vocabulary import Vocabulary

MOST_TIPS = 48
MORE_TOKENS = 4  # than a term's own, in what it replaces
SEQUEL_WEIGHT = 0.5  # of the next token's fit, which may be off only by a comma
# A list says little about which ending a word has, as in "embeddings" or "synthetischem".
ENDING_BONUS, SHORTEST_STEM, LONGEST_ENDING = 2.5, 5, 3


@dataclass(frozen=True)
class _Path:
    tip: Tip
    node: Node
    likelihood: float

    @property
    def promise(self) -> float:
        """No term down this path can have a greater margin."""
        return self.likelihood + self.node.most_bonus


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
        self._trunk = branches.along_trunk()
        self._chosen = self._trunk[range(len(self._tokens)), self._tokens].tolist()

    def revised(self, lexicon: Lexicon, firm: int) -> Decoded:
        """The first `firm` tokens stay."""
        changes: list[_Change] = []
        for change in sorted(self._changes(lexicon, firm), key=lambda own: -own.margin):
            if all(change.end <= own.first or change.first >= own.end for own in changes):
                changes.append(change)
        tokens, likelihoods = list(self._tokens), list(self._decoded.log_probabilities)
        sources = list(range(len(tokens)))  # the token whose attention gives each its time
        for change in sorted(changes, key=lambda own: -own.first):
            new, place = self._vocabulary.encode(change.spelling), slice(change.first, change.end)
            if new != tokens[place]:
                tokens[place] = new
                likelihoods[place] = [-math.log1p(math.exp(-change.margin))] * len(new)
                spread = torch.linspace(change.first, change.end - 1, len(new))
                sources[place] = spread.round().long().tolist()
        return Decoded(tokens, likelihoods, self._decoded.scores[:, sources])

    def _changes(self, lexicon: Lexicon, firm: int) -> Iterator[_Change]:
        paths = [
            *self._forks(lexicon.spaced, [at for at, _ in self._starts if at >= firm]),
            *self._forks(lexicon.glued, [at for at, glued in self._starts if glued and at >= firm]),
        ]
        while paths := nlargest(MOST_TIPS, paths, lambda path: path.promise):
            give_way()
            first = self._branches.count
            following = self._branches.grow([path.tip for path in paths]).cpu()
            longer: list[_Path] = []
            for number, (path, row) in enumerate(zip(paths, following, strict=True), first):
                if path.node.spelling and (change := self._change(path, path.node.spelling, row)):
                    yield change
                ancestors, options = (*path.tip.ancestors, number), path.node.children
                for token, gain in zip(options, row[list(options)].tolist(), strict=True):
                    tip = Tip(path.tip.fork, token, ancestors)
                    longer.append(_Path(tip, options[token], path.likelihood + gain))
            paths = [path for path in longer if path.promise > 0]

    def _forks(self, root: Node, forks: list[int]) -> Iterator[_Path]:
        tokens, nodes = list(root.children), list(root.children.values())
        likelihoods = self._trunk[:, tokens][forks]
        kept = likelihoods + likelihoods.new_tensor([node.most_bonus for node in nodes]) > 0
        pairs = zip(kept.nonzero().tolist(), likelihoods[kept].tolist(), strict=True)
        for (row, column), likelihood in pairs:
            yield _Path(Tip(forks[row], tokens[column]), nodes[column], likelihood)

    def _change(self, path: _Path, spelling: str, following: Tensor) -> _Change | None:
        """The term reaches to the token that the decoder most expects after it."""
        tokens, first, length = self._tokens, path.tip.fork, len(path.tip.ancestors) + 1
        sequels = {}
        for end in range(first + 1, min(first + length + MORE_TOKENS + 1, len(tokens))):
            if end in self._ends:
                sequels[end] = float(following[tokens[end]])
            if tokens[end] >= self._vocabulary.end:
                break
        if not sequels:
            return None
        end = max(sequels, key=sequels.__getitem__)
        misfit = min(sequels[end] - self._chosen[end], 0)
        margin = path.likelihood + SEQUEL_WEIGHT * misfit + path.node.bonus
        if _differ_in_ending(plain(self._vocabulary.text(tokens[first:end])), plain(spelling)):
            lead = path.likelihood + misfit - sum(self._chosen[first:end])
            margin = min(margin, lead + ENDING_BONUS)
        return _Change(margin, first, end, spelling) if margin > 0 else None


def _differ_in_ending(one: str, other: str) -> bool:
    stem = len(commonprefix([one, other]))  # noqa: RUF071
    short_ends = max(len(one), len(other)) - stem <= LONGEST_ENDING
    return one != other and short_ends and (stem >= SHORTEST_STEM or stem == len(other))
