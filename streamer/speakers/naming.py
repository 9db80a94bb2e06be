"""Which of a meeting's speakers are enrolled voices. A wrong name is worse than none."""

from collections.abc import Mapping, Sequence

import numpy as np

from switchscribe.core.audio import Floats
from switchscribe.speakers.pieces import Piece
from switchscribe.speakers.voiceprints import Voiceprint

LIKENESS = 0.72  # a cosine
LEAD = 0.05  # over any other name
FEWEST_PIECES, LEAST_S = 3, 4.0
DOUBT = 0.15  # over the number of pieces, added to the likeness that is asked for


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


def _true_middle(vectors: Floats) -> Floats:
    """The mean, over the length that it would have if there were many more vectors."""
    count, total = len(vectors), vectors.sum(0)
    agreement = (np.square(total).sum() - count) / (count * (count - 1))
    return np.asarray(total / count / np.sqrt(max(agreement, 0.25)), np.float32)
