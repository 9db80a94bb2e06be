"""Direction of arrival: the steered response, after whitening by what is always there.

Without that, a fan or a keyboard would outvote the talker in most of the spectrum.
"""

import numpy as np

from switchscribe.core.bearings import OTHERS, WEARER
from switchscribe.devices.arrays.beamformer import background_after
from switchscribe.devices.arrays.kinship import Channels
from switchscribe.devices.arrays.spectra import HERTZ, Spectra, adjoint, loaded
from switchscribe.devices.profiles import Layout

SOUND_M_S = 343
BAND = np.flatnonzero((HERTZ > 200) & (HERTZ < 4000))[::3]
VOICED = (200 / HERTZ[BAND]).astype(np.float32)  # speech stands out most at low frequencies
AZIMUTHS = np.arange(0, 360, 3.0)
ELEVATION = np.radians(20)  # of a seated talker's mouth, from a table
ONSET = 2  # times the power of the recent past, so that the direct sound is still ahead of echoes
FADING, USUAL_FADING = 0.7, 0.997
LOADING = 0.01


class Direction:
    def __init__(self, layout: Layout) -> None:
        positions = np.array([[*own, 0][:3] for own in layout.positions], float)
        turn = np.radians(AZIMUTHS)
        level, up = np.cos(ELEVATION), np.full(len(turn), np.sin(ELEVATION))
        paths = -positions @ np.stack([level * np.cos(turn), level * np.sin(turn), up])
        self._places, sizes = AZIMUTHS, np.ones(paths.shape)
        if layout.mouth:  # a head turns, so it tells only its own mouth from all around it
            near = np.linalg.norm(positions - layout.mouth, axis=1) + 1e-3
            around = -positions @ np.stack([np.sin(turn), 0 * turn, np.cos(turn)])
            paths, sizes = np.column_stack([around, near]), np.column_stack([sizes, 1 / near])
            self._places = np.array([*[OTHERS] * len(turn), WEARER])
        phases = np.exp(-2j * np.pi * HERTZ[BAND, None, None] * paths / SOUND_M_S)
        self._steering = (sizes * phases).astype(np.complex64)  # (frequencies, channels, places)
        self._background = np.zeros((len(BAND), len(positions), len(positions)), np.complex64)
        self._recent = self._usual = np.zeros(len(BAND), np.float32)

    def __call__(self, heard: Spectra, working: Channels) -> tuple[float, float]:
        """The place, and how much speaks for it."""
        band = heard[BAND]
        power = np.square(np.abs(band)).sum(1)
        onsets = np.zeros(power.shape, np.float32)
        for step, own in enumerate(power.T):
            onsets[:, step] = own > np.maximum(ONSET * self._recent, self._usual)
            self._recent = FADING * self._recent + (1 - FADING) * own
            self._usual = USUAL_FADING * self._usual + (1 - USUAL_FADING) * own
        self._background = background_after(self._background, band)
        inverse = np.linalg.inv(loaded(self._background, LOADING)) * (working & working[:, None])
        whitened = inverse @ self._steering
        sizes = (band.conj() * (inverse @ band)).real.sum(1) + 1e-30
        fits = np.square(np.abs(adjoint(band) @ whitened)) * (onsets / sizes)[:, :, None]
        response = VOICED @ (fits.sum(1) / (self._steering.conj() * whitened).real.sum(1))
        lead = (response.max() - response.mean()) / (VOICED.sum() * heard.shape[2])
        return float(self._places[response.argmax()]), float(lead)
