"""Which channels hear one and the same sound field, as an array's microphones do."""

import numpy as np
from numpy.typing import NDArray

from switchscribe.devices.arrays.spectra import HERTZ, Spectra, adjoint

BAND = (HERTZ > 120) & (HERTZ < 500)  # where even reverberation is alike at nearby microphones
MEMORY = 0.99
COHERENT = 0.25
FAINT = 1e-3  # of the loudest channel's power
SPREAD_DB = 0.02, 6

Channels = NDArray[np.bool_]


class Kinship:
    def __init__(self, channels: int) -> None:
        self._covariance = np.zeros((BAND.sum(), channels, channels), np.complex64)
        self._spread = self._weight = 1e-20

    @property
    def is_array(self) -> bool:
        """Copies always have just one level, and people's own microphones nothing like it."""
        return bool(SPREAD_DB[0] < self._spread / self._weight < SPREAD_DB[1])

    def __call__(self, heard: Spectra) -> Channels:
        """The largest group that belong together."""
        self._covariance = MEMORY * self._covariance + heard[BAND] @ adjoint(heard[BAND])
        powers = np.einsum("fii->fi", self._covariance).real.astype(np.float64)
        products = (powers[:, :, None] * powers[:, None]).sum(0)
        coherence = np.square(np.abs(self._covariance).astype(np.float64)).sum(0) / (
            products + 1e-40
        )
        alive = powers.sum(0) > FAINT * powers.sum(0).max()
        kin = (coherence > COHERENT) & alive & alive[:, None]
        group = kin[np.lexsort([powers.sum(0), kin.sum(1)])[-1]]
        if len(levels := np.square(np.abs(heard[:, group])).sum((0, 2), float) + 1e-20):
            size = np.sqrt(levels.max())
            self._spread = MEMORY * self._spread + size * np.ptp(10 * np.log10(levels))
            self._weight = MEMORY * self._weight + size
        return np.asarray(group)
