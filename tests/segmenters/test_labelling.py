from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchscribe.segmenters.evidence import Cells, Evidence
from switchscribe.segmenters.labelling import label_cells
from switchscribe.segmenters.pauses import without_scraps
from switchscribe.segmenters.viterbi import viterbi


@given(st.integers(1, 6), st.integers(1, 3), st.integers(0, 10_000))
def test_viterbi_finds_the_best_of_all_labellings(steps, count, seed):
    random = np.random.default_rng(seed)
    scores, prices = random.normal(size=(steps, count)), random.uniform(0, 2, steps)

    def worth(labels):
        return scores[range(steps), labels].sum() - prices[1:] @ (np.diff(labels) != 0)

    labels, total = viterbi(scores, prices)
    best = max(worth(list(each)) for each in product(range(count), repeat=steps))
    assert worth(labels) == pytest.approx(best) == total


def labelled(truth, told, voices):
    """Slices say `told`; the features follow `voices`."""
    random, count = np.random.default_rng(0), len(truth)
    features = random.normal(size=(count, 768)) + random.normal(0, 0.5, (2, 768))[voices]
    logs = np.log(np.where(np.eye(2)[told], 0.98, 0.02))
    cells = Cells(
        np.arange(count),
        np.zeros((count, 1)),
        np.ones(count),
        np.full(count, 0.5),
        np.zeros(count, bool),
    )
    windows = [(start, start + 300) for start in range(0, count, 300)]
    return label_cells(cells, Evidence(logs, features, windows), [0, 1])[0]


def test_blurred_switches_are_sharpened_and_a_mislabelled_turn_is_put_right():
    truth = np.arange(1800) // 50 % 2
    told = np.roll(truth, 4)
    told[450:500] = 0
    assert (labelled(truth, told, truth) == truth).all()


def test_one_short_turn_in_a_rare_language_is_not_outvoted():
    truth = np.zeros(1800, int)
    truth[700:730] = 1
    assert (labelled(truth, truth, truth) != truth).sum() <= 2


def test_voices_that_say_nothing_of_the_language_leave_the_slices_to_decide():
    truth = np.arange(1800) // 60 % 2
    assert (labelled(truth, truth, np.arange(1800) // 360 % 2) == truth).mean() > 0.98


def test_a_scrap_joins_its_nearer_neighbour_unless_both_are_far():
    stretches = [(0, 400), (460, 500), (520, 900), (930, 1300), (1400, 1430)]
    assert without_scraps(stretches) == [(0, 400), (460, 900), (930, 1300), (1400, 1430)]
    assert without_scraps([]) == []
