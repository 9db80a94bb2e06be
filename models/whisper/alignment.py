"""Word times from the decoder's attention to the audio."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from switchscribe.core.audio import FRAME, Floats
from switchscribe.core.segments import Word
from switchscribe.models.whisper.search import Decoded
from switchscribe.models.whisper.vocabulary import Vocabulary

NOISE = 1e-3  # attention below this says nothing, so skipped speech pulls at no token
SMOOTHING = 3  # frames
REACH = 25  # frames that a word may extend past the attention of its outermost tokens


def timed_words(
    decoded: Decoded, vocabulary: Vocabulary, language: str, length: int, settled: int = 0
) -> list[Word]:
    """The words of a decode over `length` samples, but for those of its first `settled` tokens."""
    spellings = [w for w in vocabulary.words(decoded.tokens, language) if w.first >= settled]
    if not spellings:
        return []
    attention = decoded.scores[..., : max(length // FRAME, 1)].softmax(-1)
    fit = _fit(attention)
    starts = best_path(fit)
    ends = np.append(starts[1:], fit.shape[1])

    def peak(token: int) -> int:
        return int(starts[token] + fit[token, starts[token] : ends[token] + 1].argmax())

    words = []
    for word in spellings:
        # The path must cover every frame, so pauses and skipped speech stick to some word.
        start = max(int(starts[word.first]), peak(word.first) - REACH)
        end = min(int(ends[word.last]), peak(word.last) + REACH)
        likelihoods = decoded.log_probabilities[word.first : word.last + 1]
        probability = math.exp(sum(likelihoods) / len(likelihoods))
        words.append(
            Word(start * FRAME, end * FRAME, word.text, language, probability, word.spaced)
        )
    return words


def _fit(attention: Tensor) -> Floats:
    """(tokens, frames): how much more each token attends to a frame than the others do."""
    centred = attention - attention.mean(1, keepdim=True)
    fit = (centred * torch.rsqrt(centred.square().mean(1, keepdim=True) + NOISE**2)).mean(0)
    smooth: Floats = F.avg_pool1d(fit, SMOOTHING, 1, SMOOTHING // 2).cpu().numpy()
    return smooth


def best_path(fit: Floats) -> NDArray[np.int64]:
    """The first frame of each token on the monotonic path with the greatest total fit.

    This is dynamic time warping. A running maximum solves a whole token's row at once.
    """
    tokens, frames = fit.shape
    totals = np.cumsum(fit, 1, dtype=np.float64)
    entries = np.full((tokens, frames), -np.inf)  # worth of beginning a token at each frame
    entries[0, 0] = 0
    diagonal = np.zeros((tokens, frames), bool)
    for token in range(1, tokens):
        above = np.maximum.accumulate(entries[token - 1]) + totals[token - 1]
        diagonal[token, 1:] = above[:-1] >= above[1:]
        above[1:] = np.maximum(above[:-1], above[1:])
        entries[token] = above - totals[token] + fit[token]
    starts, frame = np.zeros(tokens, np.int64), frames - 1
    for token in range(tokens - 1, 0, -1):
        starts[token] = entries[token, : frame + 1].argmax()
        frame = int(starts[token] - diagonal[token, starts[token]])
    return starts
