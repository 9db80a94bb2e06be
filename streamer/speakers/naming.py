"""Which of a meeting's speakers are enrolled voices. A wrong name is worse than none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from switchscribe.core.audio import Floats, to_samples
from switchscribe.speakers.pieces import Piece
from switchscribe.speakers.voiceprints import Voiceprint

LIKENESS = 0.72  # a cosine
LEAD = 0.05  # over any other name
FEWEST_PIECES, LEAST_S = 3, 4.0
DOUBT = 0.15  # over the number of pieces, added to the likeness that is asked for
LEAST_SHARE = (0.2, 0.3, 0.65, 1.2), (-9, 0.5, 0.7, 0.82)  # of the usual likeness, by seconds
NEIGHBOUR = to_samples(1.2)


def names_for(
    speech: Mapping[int, Sequence[Piece]], prints: Sequence[Voiceprint]
) -> dict[int, str]:
    """Two speakers who are both one enrolled voice were wrongly told apart, and get its name."""
    names = {}
    for speaker, pieces in speech.items():
        if not prints or len(pieces) < FEWEST_PIECES or sum(p.seconds for p in pieces) < LEAST_S:
            continue
        voice = _true_middle(np.stack([piece.vector for piece in pieces]))
        ranked = sorted(((float((voice * p.vector).sum()), p.name) for p in prints), reverse=True)
        likeness, name = ranked[0]
        rival = next((score for score, other in ranked if other != name), -1.0)
        if likeness >= max(LIKENESS + DOUBT / len(pieces), rival + LEAD):
            names[speaker] = name
    return names


@dataclass(frozen=True)
class Likeness:
    """Someone who says too little to be a speaker is taken for the nearest, but must not get that
    one's name. So each piece must be about as like the voiceprint as most of the speaker's are."""

    vectors: Floats  # (voiceprints, width)
    usual: float

    @classmethod
    def of(cls, pieces: Sequence[Piece], prints: Sequence[Voiceprint]) -> "Likeness":
        likeness = cls(np.stack([own.vector for own in prints]), 1)
        return cls(likeness.vectors, float(np.median(list(map(likeness._share, pieces)))))

    def strangers(self, pieces: Sequence[Piece]) -> set[Piece]:
        """Among that speaker's, in order. One too short to tell goes with its neighbour."""
        found = {
            piece for piece in pieces if self._share(piece) < np.interp(piece.seconds, *LEAST_SHARE)
        }
        for piece, neighbour in (*pairwise(pieces), *pairwise(reversed(pieces))):
            if piece in found and not neighbour.telling and -piece.overlap(neighbour) < NEIGHBOUR:
                found.add(neighbour)
        return found

    def _share(self, piece: Piece) -> float:
        return float((self.vectors * piece.vector).sum(1).max()) / self.usual


def _true_middle(vectors: Floats) -> Floats:
    """The mean, over the length that it would have if there were many more vectors."""
    count, total = len(vectors), vectors.sum(0)
    agreement = (np.square(total).sum() - count) / (count * (count - 1))
    return np.asarray(total / count / np.sqrt(max(agreement, 0.25)), np.float32)
