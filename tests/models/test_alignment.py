import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from switchscribe.models.whisper.alignment import best_path


def textbook_path(fit):
    total = np.full((fit.shape[0] + 1, fit.shape[1] + 1), -np.inf)
    total[0, 0] = 0
    for i, j in np.ndindex(fit.shape):
        total[i + 1, j + 1] = fit[i, j] + max(total[i, j], total[i, j + 1], total[i + 1, j])
    starts, (i, j) = {}, fit.shape
    while i:
        starts[i - 1] = j - 1
        i, j = max([(i - 1, j - 1), (i - 1, j), (i, j - 1)], key=total.__getitem__)
    return [starts[token] for token in range(len(fit))]


@given(st.integers(1, 12), st.integers(1, 30), st.integers(0, 10_000))
def test_the_path_is_that_of_textbook_time_warping(tokens, frames, seed):
    fit = np.random.default_rng(seed).normal(size=(tokens, frames))
    assert best_path(fit).tolist() == textbook_path(fit)
