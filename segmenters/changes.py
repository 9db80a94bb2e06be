"""Where the sound of speech changes, as it does with a new voice.

People take over from each other without a pause, and a probe blurs a switch over its whole length.
The encoder's features are sharp in time, and tell where in that length the switch lies.
"""

import numpy as np

from switchscribe.core.audio import Floats, to_frames
from switchscribe.core.threads import one_thread

REACH = to_frames(0.6)  # compared either side of a frame


def change(features: Floats, weights: Floats, first: int) -> Floats:
    """For each frame from `first` on, how far the mean features before and after it lie apart.

    It is the share of the features' variance that the difference would explain, and less where one
    side has little speech. Within one voice, that is about a sixth.
    """
    total, frames = weights.sum() + 1e-3, np.arange(len(weights))
    ahead = frames - frames[first:, None]
    before, after = (weights * ((own >= 0) & (own < REACH)) for own in (-ahead - 1, ahead))
    spoken_before, spoken_after = (own.sum(1, keepdims=True) + 1e-3 for own in (before, after))
    with one_thread():
        centred = features - weights @ features / total
        variance = weights @ np.einsum("fw,fw->f", centred, centred) / total + 1e-6
        apart = (before / spoken_before - after / spoken_after) @ centred
    balance = spoken_before * spoken_after / (spoken_before + spoken_after) / (2 * REACH)
    return np.asarray(np.einsum("fw,fw->f", apart, apart) / variance * balance[:, 0], np.float32)
