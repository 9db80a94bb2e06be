"""Silences a speaker's track wherever it holds only what another's does, more faintly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from switchscribe.core.audio import FRAME, Block, Floats, Samples, framed, to_frames
from switchscribe.devices.opening import Track, held

BAND_EDGES = [3, 10, 20, 40, 80]  # in steps of 50 Hz
MARGIN = 3  # times what bleed would explain; an own voice stands out by more
FADING, LINGERING = 0.8, to_frames(0.4)  # bleed comes through a room, and so dies away slowly
STEADY, SOFT_EDGE = to_frames(0.14), to_frames(0.1)
LOUD = 0.05  # of the power that a track's loudest moments have
BLEED_PERCENTILE = 30
ONE_SOURCE = 0.4  # two tracks whose gains into each other multiply to more hold the same voice
PART = 1 << 12  # frames


def without_bleed(tracks: Sequence[Track]) -> list[Track]:
    frames = max(-(-len(own.samples) // FRAME) for own in tracks)
    powers = np.stack([_powers(own.samples, frames) for own in tracks])  # (tracks, bands, frames)
    gains = np.array([[_gains(into, source) for source in powers] for into in powers])
    totals = np.exp(np.log(gains + 1e-12).mean(2))
    for one, other in zip(*np.nonzero(totals * totals.T > ONE_SOURCE), strict=True):
        # Where only one of the two ever speaks, the louder track keeps the voice.
        if (totals[one, other], -one) >= (totals[other, one], -other):
            gains[one, other] = 0
    lingering = ndimage.maximum_filter1d(powers, 3, 2)
    for lag in range(2, LINGERING):
        faded = powers[..., :-lag] * FADING ** (lag - 2)
        lingering[..., lag:] = np.maximum(lingering[..., lag:], faded)
    return [
        replace(
            track,
            samples=held(
                _gated(track.samples, _own(power, np.einsum("tb,tbf->bf", gain, lingering)))
            ),
        )
        for track, power, gain in zip(tracks, powers, gains, strict=True)
    ]


def _powers(samples: Samples, frames: int) -> Floats:
    powers, taper = (
        np.zeros((len(BAND_EDGES) - 1, frames), np.float32),
        np.hanning(FRAME).astype(np.float32),
    )
    for first in range(0, -(-len(samples) // FRAME), PART):
        spectra = np.square(
            np.abs(fft.rfft(framed(samples[first * FRAME :][: PART * FRAME]) * taper))
        )
        powers[:, first : first + len(spectra)] = np.add.reduceat(spectra, BAND_EDGES, 1)[:, :-1].T
    return np.asarray(ndimage.uniform_filter1d(powers, 3, 1).clip(0))


def _gains(into: Floats, source: Floats) -> Floats:
    """For each band, from the source's loud moments, in most of which the other is quiet."""
    loud = source.sum(0) > LOUD * np.percentile(source.sum(0), 98)
    if not loud.any():
        return np.zeros(len(source), np.float32)
    return np.asarray(
        np.percentile(into[:, loud] / (source[:, loud] + 1e-20), BLEED_PERCENTILE, 1), np.float32
    )


def _own(power: Floats, bleed: Floats) -> NDArray[np.bool_]:
    """The frames in which its own voice, or nobody's, is heard."""
    beyond = (power - MARGIN * bleed).clip(0).sum(0) > 0.2 * power.sum(0)
    return np.asarray(
        ndimage.maximum_filter1d(ndimage.median_filter(beyond, STEADY), 2 * SOFT_EDGE + 1)
    )


def _gated(samples: Samples, kept: NDArray[np.bool_]) -> Iterator[Block]:
    levels = ndimage.uniform_filter1d(kept.astype(np.float32), 3)
    for start in range(0, len(samples), PART * FRAME):
        part, first = samples[start : start + PART * FRAME], start // FRAME
        steps = np.arange(first, min(first + PART + 1, len(levels)))
        gain = np.interp(np.arange(start, start + len(part)) / FRAME - 0.5, steps, levels[steps])
        yield Block(start, (part * gain).astype(np.float32))
