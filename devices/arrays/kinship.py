"""Which channels hear one and the same sound field, as an array's microphones do."""

import numpy as np
from numpy.typing import NDArray

from switchscribe.devices.arrays.spectra import HERTZ, Spectra, adjoint

BAND = (HERTZ > 120) & (HERTZ < 500)  # where even reverberation is alike at nearby microphones
MEMORY = 0.99
COHERENT = 0.25
FAINT = 1e-3  # of the loudest channel's power

Channels = NDArray[np.bool_]


class Kinship:
    def __init__(self, channels: int) -> None:
        self._covariance = np.zeros((BAND.sum(), channels, channels), np.complex64)

    def __call__(self, heard: Spectra) -> tuple[Channels, Channels]:
        """Those that are not silent, and the largest group of them that belong together."""
        self._covariance = MEMORY * self._covariance + heard[BAND] @ adjoint(heard[BAND])
        powers = np.einsum("fii->fi", self._covariance).real.astype(np.float64)
        products = (powers[:, :, None] * powers[:, None]).sum(0)
        coherence = np.square(np.abs(self._covariance).astype(np.float64)).sum(0) / (
            products + 1e-40
        )
        alive = powers.sum(0) > FAINT * powers.sum(0).max()
        kin = (coherence > COHERENT) & alive & alive[:, None]
        return alive, kin[np.lexsort([powers.sum(0), kin.sum(1)])[-1]]
