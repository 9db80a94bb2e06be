"""Learns from a recording itself how each of its languages sounds.

Slices tell which languages are spoken and roughly where, but the encoder lets a window's main
language colour all of it, and a slice blurs a switch over its whole width. A linear model from the
encoder's features to the slices' labels is sharp in time, and has heard these very voices in this
very room. Each stretch is judged by a fit that left it out, so a wrong label cannot confirm itself.
"""

import numpy as np

from switchscribe.core.audio import Floats
from switchscribe.segmenters.viterbi import Labels

RIDGE = 5000.0
STRETCH = 10  # cells judged together; as many again either side are left out of their fit
INTERCEPT = 10.0  # large, so that the ridge hardly holds it back


class Adaptation:
    def __init__(self, features: Floats, weights: Floats) -> None:
        """`features` is (cells, width); `weights` says how much each cell counts."""
        self._weights = weights = weights[:, None] + np.float32(1e-3)
        centred = features - np.average(features, 0, weights[:, 0])
        scaled = centred / np.sqrt(np.average(centred**2, 0, weights[:, 0]) + 1e-6)
        inputs = np.pad(scaled, ((0, 0), (0, 1)), constant_values=INTERCEPT)
        self._weighted = weighted = inputs * np.sqrt(weights)
        gram = weighted.T @ weighted + RIDGE * np.eye(inputs.shape[1], dtype=np.float32)
        self._gain = inputs @ np.linalg.inv(gram)
        # Taking cells out of a ridge fit has a closed form, in terms of their residuals.
        self._corrections = []
        for start in range(0, len(inputs), STRETCH):
            own, out = (
                slice(start, start + STRETCH),
                slice(max(start - STRETCH, 0), start + 2 * STRETCH),
            )
            influence = self._gain[out] @ weighted[out].T
            kept = np.eye(len(influence)) - influence * np.sqrt(weights[out])
            correction = influence[start - out.start :][:STRETCH] @ np.linalg.inv(kept)
            self._corrections.append((own, out, correction))

    def scores(self, labels: Labels, count: int) -> Floats:
        """(cells, count) log-likelihoods of each label, given what the other cells are labelled.

        They hold no prior, so a rare language is not outvoted, and they shrink to nothing where
        the fit cannot tell the labels apart.
        """
        targets = np.eye(count, dtype=np.float32)[labels]
        root = np.sqrt(self._weights)
        guesses = self._gain @ (self._weighted.T @ (targets * root))
        residuals = (targets - guesses) * root
        for own, out, correction in self._corrections:
            guesses[own] -= correction @ residuals[out]

        members = targets * self._weights
        overall = np.average(guesses, 0, self._weights[:, 0])
        means = (members.T @ guesses + overall) / (members.sum(0)[:, None] + 1)
        deviations = (guesses - means[labels]) * root
        spread = deviations.T @ deviations / self._weights.sum() + 1e-3 * np.eye(count)
        offsets = guesses[:, None] - means
        distances = np.einsum("cli,ij,clj->cl", offsets, np.linalg.inv(spread), offsets)
        return np.asarray(-distances / 2, np.float32)
