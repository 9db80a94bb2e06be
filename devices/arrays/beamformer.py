"""An MVDR beamformer that follows the talker, and needs no geometry."""

import numpy as np

from switchscribe.devices.arrays.spectra import Spectra, adjoint, loaded

TALKER_MEMORY, NOISE_MEMORY = 0.8, 0.995  # of each call at the next
LOADING = 1e-3
CLEARER = 2  # times the power, for another channel to become the reference


def background_after(earlier: Spectra, heard: Spectra) -> Spectra:
    """Speech comes in bursts, and noise and reverberation fill the gaps between them. So a
    covariance in which every moment counts alike is mostly theirs."""
    power = np.square(np.abs(heard)).mean(1, keepdims=True)
    return np.asarray(NOISE_MEMORY * earlier + (heard / (power + 1e-12)) @ adjoint(heard))


class Beamformer:
    def __init__(self, frequencies: int, channels: int) -> None:
        self._talker = np.zeros((frequencies, channels, channels), np.complex64)
        self._noise = self._talker.copy()
        self._weights = np.ones((frequencies, channels, 1), np.complex64)
        self._reference = 0

    def __call__(self, heard: Spectra) -> Spectra:
        """(frequencies, steps): the talker as the channel that hears them best does."""
        self._talker = TALKER_MEMORY * self._talker + heard @ adjoint(heard)
        self._noise = background_after(self._noise, heard)
        levels = np.einsum("fii->i", self._talker).real
        if levels.max() > CLEARER * levels[self._reference]:
            self._reference = int(levels.argmax())
        # One step of the power method a call keeps up with the main generalised eigenvector.
        steering = self._talker @ self._weights
        steering[:, self._reference] += 1e-15
        steering /= np.abs(steering).max(1, keepdims=True)
        weights = np.linalg.solve(loaded(self._noise, LOADING), steering)
        self._weights = weights / (adjoint(steering) @ weights).real
        return np.asarray(steering[:, self._reference] * (adjoint(self._weights) @ heard)[:, 0])
