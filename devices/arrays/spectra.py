"""Short-time spectra of several channels, and the way back to samples."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from switchscribe.core.audio import SAMPLE_RATE, Floats, Samples

SIZE, HOP = 1024, 256
HERTZ = fft.rfftfreq(SIZE, 1 / SAMPLE_RATE)
TAPER = np.sin(np.pi * np.arange(SIZE) / SIZE).astype(np.float32)
GAIN = np.float32(2 * HOP / SIZE)  # of tapering twice, and overlapping
DELAY = SIZE - HOP

Spectra = NDArray[np.complex64]  # (frequencies, channels, steps)


class Analysis:
    def __init__(self, channels: int) -> None:
        self._past = np.zeros((channels, DELAY), np.float32)

    def __call__(self, frames: Floats) -> Spectra:
        """From (frames, channels), in whole hops."""
        joined = np.concatenate([self._past, frames.T], 1)
        self._past = joined[:, -DELAY:]
        windows = np.lib.stride_tricks.sliding_window_view(joined, SIZE, 1)[:, ::HOP]
        return np.ascontiguousarray(fft.rfft(windows * TAPER).transpose(2, 0, 1))


class Synthesis:
    """What comes out is `DELAY` samples behind what went into the analysis."""

    def __init__(self) -> None:
        self._tail = np.zeros(DELAY, np.float32)

    def __call__(self, spectra: Spectra) -> Samples:
        """From (frequencies, steps)."""
        windows = fft.irfft(spectra.T) * (TAPER * GAIN)
        samples = np.pad(self._tail, (0, len(windows) * HOP))
        for step, window in enumerate(windows):
            samples[step * HOP : step * HOP + SIZE] += window
        self._tail = samples[-DELAY:]
        return samples[:-DELAY]


def adjoint(matrices: Spectra) -> Spectra:
    return matrices.conj().swapaxes(-1, -2)


def loaded(covariance: Spectra, share: float) -> Spectra:
    """With this share of its mean power added on the diagonal, so that it can be inverted."""
    size = covariance.shape[-1]
    power = np.einsum("fii->f", covariance).real / size
    return np.asarray(
        covariance + (share * power + 1e-20)[:, None, None] * np.eye(size, dtype=np.float32)
    )
