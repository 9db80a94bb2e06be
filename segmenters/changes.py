"""Where the sound of speech changes, as it does with a new voice.

People take over from each other without a pause, and a probe blurs a switch over its whole length.
The encoder's features are sharp in time, and tell where in that length the switch lies.
"""

import numpy as np

from switchscribe.core.audio import Floats, to_frames

REACH = to_frames(0.6)  # compared either side of a frame


def change(features: Floats, weights: Floats) -> Floats:
    """For each frame, how far the mean features before and after it lie apart.

    It is the share of the features' variance that the difference would explain, and less where one
    side has little speech. Within one voice, that is about a sixth.
    """
    total = weights.sum() + 1e-3
    # No matrix products here: they would wake BLAS's threads, which then spin against torch's.
    centred = features - (weights[:, None] * features).sum(0) / total
    variance = (weights * np.square(centred).sum(1)).sum() / total + 1e-6
    sums = np.pad(centred * weights[:, None], ((1, 0), (0, 0))).cumsum(0)
    counts = np.pad(weights, (1, 0)).cumsum()
    at = np.arange(len(weights))
    start, end = np.maximum(at - REACH, 0), np.minimum(at + REACH, len(at))
    before, after = counts[at] - counts[start] + 1e-3, counts[end] - counts[at] + 1e-3
    apart = (sums[at] - sums[start]) / before[:, None] - (sums[end] - sums[at]) / after[:, None]
    balance = before * after / (before + after) / (2 * REACH)
    return np.asarray(np.square(apart).sum(1) / variance * balance, np.float32)
