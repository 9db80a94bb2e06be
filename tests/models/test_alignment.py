import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from switchscribe.models.hub import model_folder
from switchscribe.models.whisper.alignment import best_path, timed_words
from switchscribe.models.whisper.search import Decoded
from switchscribe.models.whisper.vocabulary import Vocabulary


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


def test_words_keep_their_times_when_the_decoder_skips_the_rest_of_the_window():
    vocabulary = Vocabulary(model_folder("tiny"))
    text = vocabulary.encode(" one two three four five")
    tokens = [vocabulary.first_timestamp, *text, vocabulary.first_timestamp + 880, vocabulary.end]
    scores = torch.zeros(1, len(tokens), 1500)
    scores[0, 0] = 2  # faintly more than any other token, all over the skipped speech
    for index in range(len(tokens)):
        scores[0, index, 20 * index : 20 * index + 20] = 14
    words = timed_words(Decoded(tokens, [0] * len(tokens), scores), vocabulary, "en", 17 * 16_000)
    assert [word.start for word in words] == pytest.approx([0.4, 0.8, 1.2, 1.6, 2.0], abs=0.05)
