"""The best sequence of labels when every change of label has a price."""

import numpy as np
from numpy.typing import NDArray

from switchscribe.core.audio import Floats

Labels = NDArray[np.int64]


def viterbi(scores: Floats, prices: Floats) -> tuple[Labels, float]:
    """The labels with the greatest total, and that total.

    `scores` is (steps, labels). `prices[step]` is paid for a change just before that step.
    """
    totals = [0.0] * scores.shape[1]
    history = []
    for row, price in zip(scores.tolist(), prices.tolist(), strict=True):
        changed = max(totals) - price
        history.append((totals, changed))
        totals = [max(total, changed) + score for total, score in zip(totals, row, strict=True)]
    label, labels = totals.index(max(totals)), []
    for before, changed in reversed(history):
        labels.append(label)
        if before[label] < changed:
            label = before.index(max(before))
    return np.array(labels[::-1], np.int64), max(totals)
