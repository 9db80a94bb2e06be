"""How many people speak in some pieces, and where their voices lie.

Groups of one voice lie less than about half a scatter apart, and two voices more, but not by the
same margin in every room or with every embedder. So no one distance decides. Groups are joined from
the nearest up, and the grouping is taken that holds over the widest part of the doubtful range.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform

from switchscribe.core.audio import Floats
from switchscribe.segmenters.viterbi import Labels
from switchscribe.speakers.pieces import Piece
from switchscribe.speakers.space import Space, likeliest, squared_distances, ties_of, weights_of

# Squared distances between the middles of groups, in scatters.
ALIKE = 0.2
DOUBTFUL = 0.3, 0.8
USUAL_APART, MOST_STRETCH = 1.3, 1.5  # where people lie further apart, so do one person's moods
CAUTION = 0.5  # of the distance that chance puts between two groups, taken off once more
TIE_WORTH, MOST_FROM_TIES = 0.05, 0.3
ECHO = 0.5  # of the distance that chance alone puts between two pieces
LEAST_SPEAKER_S = 2.5
SEEDS = 3.5  # times the root of the number of pieces: far more groups than there can be people


@dataclass(frozen=True)
class Voices:
    space: Space | None = None  # none while there is too little speech to tell two apart
    middles: Floats | None = None  # (voices, width)

    @property
    def count(self) -> int:
        return 1 if self.middles is None else len(self.middles)

    def label(self, pieces: Sequence[Piece]) -> Labels:
        """The voice of each. They must be in order of their starts."""
        if self.space is None or self.middles is None or not pieces:
            return np.zeros(len(pieces), np.int64)
        distances = squared_distances(self.space.points(pieces), self.middles)
        return likeliest(distances, weights_of(pieces), ties_of(pieces))


def find_voices(pieces: Sequence[Piece], most: int | None = None) -> Voices:
    """`pieces` are in order of their starts. With `most`, as many as the pieces give reason for."""
    if sum(piece.telling for piece in pieces) < 3:
        return Voices()
    ties = ties_of(pieces)
    groups = _Groups(pieces, space := Space.fit(pieces, ties), ties)
    labels = groups.seeds()
    for _ in range(2):
        heights, stages = groups.joinings(labels, use_ties=False)
        labels = groups.settled(stages[int((heights < ALIKE).sum())])
    heights, stages = groups.joinings(groups.settled(groups.without_scraps(labels)), use_ties=True)
    labels = groups.settled(stages[_steadiest(heights, most)])
    return Voices(space, groups.middles(labels)[0])


def _steadiest(heights: Floats, most: int | None) -> int:
    """How many of the joinings to make."""
    if most:
        return max(len(heights) + 1 - most, int((heights < DOUBTFUL[0]).sum()))
    nearest, furthest = DOUBTFUL
    if len(certain := heights[heights > furthest]):
        furthest *= min(max(float(np.median(certain)) / USUAL_APART, 1), MOST_STRETCH)
    return int(np.diff(np.clip([0, *heights, np.inf], nearest, furthest)).argmax())


class _Groups:
    """Only telling pieces shape a group, and each group has some."""

    def __init__(self, pieces: Sequence[Piece], space: Space, ties: csr_array) -> None:
        self._points, self._weights, self._ties = space.points(pieces), weights_of(pieces), ties
        self._seconds = np.array([piece.seconds * piece.telling for piece in pieces])
        telling = np.flatnonzero(self._seconds)
        apart = squareform(pdist(self._points[telling], "sqeuclidean"))
        # Audio that is played again, or a stock phrase, says no more of a voice than it did once.
        echo = np.tril(apart < ECHO * _chance(self._weights[telling]), -1).any(1)
        self._seconds[telling[echo]] = 0
        self._apart = apart[~echo][:, ~echo]
        self._shaping = self._weights * (self._seconds > 0)

    def seeds(self) -> Labels:
        labels, size = np.zeros(len(self._points), np.int64), len(self._apart)
        if size > 1:
            tree = linkage(np.sqrt(squareform(self._apart)), "ward")
            count = min(-(-size // 2), int(SEEDS * np.sqrt(size)))
            labels[self._shaping > 0] = fcluster(tree, count, "maxclust") - 1
        return labels

    def middles(self, labels: Labels) -> tuple[Floats, Floats]:
        """And the weight behind each."""
        members = _members(labels, self._shaping)
        totals = members.sum(1)
        return members @ self._points / totals[:, None], totals

    def settled(self, labels: Labels) -> Labels:
        """After each piece has gone to its likeliest group, as that is without the piece."""
        for _ in range(2):
            middles, totals = self.middles(labels)
            others = totals - self._shaping[:, None] * (labels[:, None] == np.arange(len(totals)))
            others = others.clip(1e-3)
            distances = squared_distances(self._points, middles) * np.square(totals / others)
            # A group of this piece alone keeps it only if it is unlike every other.
            distances = np.where(others > 0.1, distances - 1 / others, 9)
            labels = self._renumbered(likeliest(distances, self._weights, self._ties))
        return labels

    def without_scraps(self, labels: Labels) -> Labels:
        """A group with too little speech to be a person goes to the nearest."""
        while (
            labels.any() and (sizes := np.bincount(labels, self._seconds)).min() < LEAST_SPEAKER_S
        ):
            middles, _ = self.middles(labels)
            distances = squared_distances(middles[[scrap := sizes.argmin()]], middles)[0]
            distances[scrap] = np.inf
            labels = self._renumbered(np.where(labels == scrap, distances.argmin(), labels))
        return labels

    def joinings(self, labels: Labels, use_ties: bool) -> tuple[Floats, list[Labels]]:
        """Average linkage: the rising distance of each joining, and the labels at each stage."""
        middles, totals = self.middles(labels)
        apart = squared_distances(middles, middles) - _chance(totals)
        members = _members(labels, np.ones(len(labels), np.float32))
        ties = (members @ self._ties @ members.T).toarray() * TIE_WORTH * use_ties
        heights, stages = [], [labels]
        while len(totals) > 1:
            chance = _chance(totals)
            distances = (
                apart - CAUTION * chance - (ties * chance).clip(-MOST_FROM_TIES, MOST_FROM_TIES)
            )
            np.fill_diagonal(distances, np.inf)
            kept, gone = sorted(np.unravel_index(distances.argmin(), distances.shape))
            heights.append(distances[kept, gone])
            pair, rest = [kept, gone], np.arange(len(totals)) != gone
            apart[kept] = apart[:, kept] = np.average(apart[pair], 0, totals[pair])
            ties[kept] = ties[:, kept] = ties[pair].sum(0)
            totals[kept] += totals[gone]
            apart, ties, totals = apart[rest][:, rest], ties[rest][:, rest], totals[rest]
            labels = np.where(labels == gone, kept, labels - (labels > gone))
            stages.append(labels)
        return np.maximum.accumulate(np.array(heights, np.float32)), stages

    def _renumbered(self, labels: Labels) -> Labels:
        present = np.unique(labels[self._shaping > 0])
        return np.searchsorted(present, labels).clip(max=len(present) - 1)


def _members(labels: Labels, weights: Floats) -> csr_array:
    return csr_array((weights, (labels, np.arange(len(labels)))))


def _chance(totals: Floats) -> Floats:
    """The squared distance that scatter alone puts between each two of these weights."""
    return np.asarray(1 / totals[:, None] + 1 / totals, np.float32)
