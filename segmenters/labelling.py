"""From evidence to a language for every cell."""

from collections.abc import Sequence

import numpy as np

from switchscribe.core.audio import Floats
from switchscribe.core.threads import one_thread
from switchscribe.segmenters.adaptation import Adaptation
from switchscribe.segmenters.evidence import Cells, Evidence
from switchscribe.segmenters.viterbi import Labels, viterbi

# Prices are in the unit of the scores: log-probability, summed over cells of speech.
SWITCH_IN_PAUSE = 4.0
SWITCH_IN_WORD = 40.0
NEW_VOICE = 0.3  # the share of its price that a switch costs where the speaker changes
DOUBT = 0.005  # no single cell rules a language out
WINDOW_BIAS = 0.35  # the share of a window's mean opinion that is taken out of each of its slices
ROUNDS = 8
SLICE_WEIGHT = 0.5
CLEAR_LEAD = 2.0  # in a cell, where both the slices and the adaptation have a say
MOST_UNCLEAR = 0.06  # of the speech; where one voice speaks two languages it is thrice that


def switch_prices(cells: Cells) -> Floats:
    prices = SWITCH_IN_PAUSE + (SWITCH_IN_WORD - SWITCH_IN_PAUSE) * cells.harm
    return np.where(cells.new_voice, NEW_VOICE * prices, prices)


def label_cells(
    cells: Cells, evidence: Evidence, languages: Sequence[int]
) -> tuple[Labels, Floats]:
    """For each cell, a place in `languages`, which are columns of the evidence, and the scores."""
    speech, prices = cells.speech[:, None], switch_prices(cells)
    logs = evidence.log_probabilities[:, languages]
    for start, end in evidence.windows:
        window, weights = logs[start:end], speech[start:end]
        window -= WINDOW_BIAS * (window * weights).sum(0) / (weights.sum() + 10)
    from_slices = _bounded(logs) * speech
    labels, _ = viterbi(from_slices, prices)
    if labels.min() == labels.max():
        return labels, SLICE_WEIGHT * from_slices
    with one_thread():
        adaptation = Adaptation(evidence.features, cells.speech)
        for _ in range(ROUNDS):
            adapted = _bounded(adaptation.scores(labels, len(languages))) * speech
            scores = SLICE_WEIGHT * from_slices + adapted
            before, (labels, _) = labels, viterbi(scores, prices)
            if (labels == before).all():
                break
    return labels, scores


def is_clear(cells: Cells, labels: Labels, scores: Floats) -> bool:
    """Whether the labels lead so widely that better evidence would hardly change them."""
    if labels.min() == labels.max():  # then no other language may win even at half the price
        return bool(
            (
                viterbi(scores, switch_prices(cells) * np.float32(SLICE_WEIGHT / 2))[0] == labels
            ).all()
        )
    own = labels[:, None] == np.arange(scores.shape[1])
    unclear = scores[own] - np.where(own, -np.inf, scores).max(1) < CLEAR_LEAD * cells.speech
    return bool(cells.speech[unclear].sum() <= MOST_UNCLEAR * cells.speech.sum())


def _bounded(logs: Floats) -> Floats:
    """Log-probabilities among these languages alone, with a floor."""
    shares = np.exp(logs - logs.max(1, keepdims=True))
    return np.asarray(np.log(shares / shares.sum(1, keepdims=True) + DOUBT), np.float32)
