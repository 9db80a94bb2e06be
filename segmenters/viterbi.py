"""The best sequence of labels when every change of label has a price."""

import numpy as np
from numpy.typing import NDArray

from switchscribe.core.audio import Floats

Labels = NDArray[np.int64]


def viterbi(scores: Floats, prices: Floats) -> tuple[Labels, float]:
    """The labels with the greatest total, and that total.

    `scores` is (steps, labels). `prices[step]` is paid for a change just before that step.
    """
    if scores.shape[1] == 2:
        return _of_two(scores, prices)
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


def _of_two(scores: Floats, prices: Floats) -> tuple[Labels, float]:
    """Ten times as quick, since only the second label's lead matters."""
    lead, leads = 0.0, []
    gains = np.subtract(scores[:, 1], scores[:, 0], dtype=np.float64)
    for gain, price in zip(gains.tolist(), prices.tolist(), strict=True):
        lead = (price if lead > price else -price if lead < -price else lead) + gain
        leads.append(lead)
    # A step has the label of the next, unless its lead is worth more than a change.
    ahead, steps = np.array(leads), np.arange(len(leads))
    decided = np.append(np.abs(ahead[:-1]) > prices[1:], True)
    deciding = np.minimum.accumulate(np.where(decided, steps, len(steps))[::-1])[::-1]
    labels = (ahead[deciding] > 0).astype(np.int64)
    paid = prices[1:][labels[1:] != labels[:-1]].sum(dtype=np.float64)
    return labels, float(scores[steps, labels].sum(dtype=np.float64) - paid)
