"""Takes out late reverberation, by weighted prediction error (Nakatani et al., 2010)."""

import numpy as np

from switchscribe.devices.arrays.spectra import Spectra, adjoint, loaded

SKIP = 2  # steps; the nearest past holds the speech itself and its early echoes
TAPS = 8
WIDEST = 32  # channels times taps; the work grows with its square
MEMORY = 0.98  # of each lesson at the next
LOADING = 1e-4
FLOOR = 0.1  # of the mean power; quieter moments are noise, and must not count for more


class Dereverberation:
    """The filter belongs to the room, so it is learnt slowly, from what has been heard so far."""

    def __init__(self, frequencies: int, channels: int) -> None:
        self._taps = max(min(TAPS, WIDEST // channels), 1)
        width = self._taps * channels
        self._past = np.zeros((frequencies, channels, SKIP + self._taps - 1), np.complex64)
        self._filter = np.zeros((frequencies, channels, width), np.complex64)
        self._moments = np.zeros((frequencies, width, width + channels), np.complex64)
        self._unlearnt: list[tuple[Spectra, Spectra, Spectra]] = []

    def __call__(self, heard: Spectra) -> Spectra:
        steps, joined = heard.shape[2], np.concatenate([self._past, heard], 2)
        self._past = joined[:, :, steps:]
        earlier = np.concatenate([joined[:, :, tap : tap + steps] for tap in range(self._taps)], 1)
        dry = heard - self._filter @ earlier
        self._unlearnt.append((earlier, heard, dry))
        return dry

    def learn(self) -> None:
        earlier, heard, dry = (np.concatenate(own, 2) for own in zip(*self._unlearnt, strict=True))
        self._unlearnt.clear()
        power = np.square(np.abs(dry)).mean(1, keepdims=True)
        weights = 1 / (power + FLOOR * power.mean(2, keepdims=True) + 1e-12)
        self._moments *= MEMORY
        self._moments += (earlier * weights) @ adjoint(np.concatenate([earlier, heard], 1))
        own, cross = np.split(self._moments, [earlier.shape[1]], 2)
        self._filter = adjoint(np.linalg.solve(loaded(own, LOADING), cross))
