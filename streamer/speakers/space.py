"""Embeddings in a unit that the recording itself sets, and what else ties pieces together.

Neighbouring pieces of one track are nearly always one person's. How far their embeddings lie apart
shows how much this embedder scatters one voice in this room. Distances are counted in that scatter,
so they mean the same whatever the embedder's scale and whatever all its vectors have in common.

There are no matrix products here or in the clustering: they would wake BLAS's threads, which then
spin against torch's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.spatial.distance import cdist

from switchscribe.core.audio import SAMPLE_RATE, Floats
from switchscribe.core.bearings import apart
from switchscribe.segmenters.viterbi import Labels
from switchscribe.speakers.pieces import Piece

USUAL_S = 1.5  # a piece with this much speech has a weight of one, and a very long one of two
FEWEST_PAIRS = 3
DRIFT_RIDGE = 3.0

# In log-probability, for two pieces having one speaker.
SAME_TRACK, FADING_S, REACH_S = 3.0, 3.0, 5.0
NEXT_TRACK, NEXT_S = -0.5, 3.0
AT_ONCE, LEAST_OVERLAP_S = -6.0, 0.1
OTHER_SEAT, OTHER_DEGREES = -4.0, 35
SHARPNESS = 8.0  # from a squared distance to log-probability
SWEEPS = 4


def weights_of(pieces: Sequence[Piece]) -> Floats:
    """The inverse of each one's scatter."""
    seconds = np.array([piece.seconds for piece in pieces], np.float32).clip(0.05)
    return np.asarray(2 * seconds / (seconds + USUAL_S), np.float32)


def ties_of(pieces: Sequence[Piece]) -> csr_array:
    """(pieces, pieces), from their tracks. They must be in order of their starts."""
    ties, latest = [(0, 0, 0.0)], dict[int, int]()
    for index, piece in enumerate(pieces):
        for track, other in latest.items():
            gap = (piece.start_sample - pieces[other].end_sample) / SAMPLE_RATE
            if gap < REACH_S and _elsewhere(piece, pieces[other]):
                ties.append((other, index, OTHER_SEAT))
            elif track == piece.track and gap < REACH_S:
                ties.append((other, index, SAME_TRACK * np.exp(-max(gap, 0) / FADING_S)))
            elif track != piece.track and gap < NEXT_S:
                ties.append((other, index, AT_ONCE if gap < -LEAST_OVERLAP_S else NEXT_TRACK))
        latest[piece.track] = index
    rows, columns, values = zip(*ties, strict=True)
    half = coo_array((values, (rows, columns)), (len(pieces), len(pieces)))
    return csr_array(half + half.T)


def _elsewhere(one: Piece, other: Piece) -> bool:
    if one.place is None or other.place is None or not (one.telling and other.telling):
        return False
    return bool(apart(one.place, other.place) > OTHER_DEGREES)


def likeliest(distances: Floats, weights: Floats, ties: csr_array) -> Labels:
    """Each piece's group, from its squared distances (pieces, groups) and from its neighbours."""
    own = -SHARPNESS * weights[:, None] * distances
    beliefs = _shares(own)
    for _ in range(SWEEPS):
        beliefs = (beliefs + _shares(own + ties @ beliefs)) / 2
    return np.asarray((own + ties @ beliefs).argmax(1), np.int64)


def _shares(logs: Floats) -> Floats:
    odds = np.exp(logs - logs.max(1, keepdims=True))
    return np.asarray(odds / odds.sum(1, keepdims=True), np.float32)


def squared_distances(points: Floats, others: Floats) -> Floats:
    return np.asarray(cdist(points, others, "sqeuclidean"), np.float32)


@dataclass(frozen=True)
class Space:
    drift: Floats  # where an embedding moves as its piece gets longer, whoever speaks
    scatter: float

    @classmethod
    def fit(cls, pieces: Sequence[Piece], ties: csr_array) -> "Space":
        """At least two of the pieces must be telling."""
        vectors, lengths = _vectors(pieces), _lengths(pieces)
        telling = np.array([piece.telling for piece in pieces])
        one, other = (ties > 0).nonzero()
        kept = telling[one] & telling[other] & (one < other)
        one, other = one[kept], other[kept]
        if len(one) < FEWEST_PAIRS:  # then each piece is paired with the one most like it
            one = np.flatnonzero(telling)
            other = one[squared_distances(vectors[one], vectors[one]).argsort(1)[:, 1]]
        steps, growth = vectors[one] - vectors[other], lengths[one] - lengths[other]
        drift = (growth * steps).sum(0) / (np.square(growth).sum() + DRIFT_RIDGE)
        inverse = 1 / weights_of(pieces)
        scatters = np.square(steps - growth * drift).sum(1) / (inverse[one] + inverse[other])
        return cls(drift, float(np.sqrt(np.median(scatters))) + 1e-6)

    def points(self, pieces: Sequence[Piece]) -> Floats:
        steady = _vectors(pieces) - _lengths(pieces) * self.drift
        return np.asarray(steady / self.scatter, np.float32)


def _vectors(pieces: Sequence[Piece]) -> Floats:
    return np.stack([piece.vector for piece in pieces])


def _lengths(pieces: Sequence[Piece]) -> Floats:
    return np.array([[np.log(max(piece.seconds, 0.3))] for piece in pieces], np.float32)
