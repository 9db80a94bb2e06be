"""The offset and the clock drift between two recordings of the same sound."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import NDArray
from scipy import fft, ndimage, signal

from switchscribe.core.audio import SAMPLE_RATE, Floats, Samples, to_samples

HOP, SIZE = 160, 512
BAND_EDGES = [4, 10, 20, 36, 64, 110]  # up to 3.4 kHz, which even a telephone keeps
MOST_DRIFT = 1e-3
PROBES, LONGEST_PROBE, SHORTEST_PROBE = 48, 2000, 300  # lengths in hops
GUESSES = 3  # of each probe, since a recording may repeat itself
NEAR = 4 * HOP
CLOSE_LOOKS, CLOSE_LOOK, REACH = 240, to_samples(2), to_samples(0.06)
DISTINCT = 5.0  # standard deviations, which chance hardly ever gives
LEAST_AGREEING, LEAST_SHARE = 3, 0.1
AGREEING = to_samples(0.008)  # talkers at other seats are heard that much sooner or later
PART = 1 << 20

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Timing:
    """A recording's sample n lies at `offset + n * (1 + drift)` on the other's clock."""

    offset: float = 0.0
    drift: float = 0.0

    def at(self, sample: Doubles | float) -> Doubles:
        return np.asarray(self.offset + sample * (1 + self.drift), np.float64)

    def applied(self, samples: Samples) -> Iterator[Samples]:
        """In parts, from sample 0 of the other clock. The offset must not be negative."""
        for start in range(0, lead := round(self.offset), PART):
            yield np.zeros((min(PART, lead - start), *samples.shape[1:]), np.float32)
        channels = samples.shape[1] if samples.ndim > 1 else 1
        stretch = soxr.ResampleStream(SAMPLE_RATE, SAMPLE_RATE * (1 + self.drift), channels)
        for start in range(0, len(samples), PART):
            part = np.ascontiguousarray(samples[start : start + PART])
            yield stretch.resample_chunk(part, start + PART >= len(samples)) if self.drift else part


def timing_between(reference: Samples, other: Samples) -> Timing | None:
    """None unless they share sound. Loudness finds the place, and the waves confirm it."""
    rough = _by_onsets(_onsets(reference), _onsets(other))
    return rough and _by_waves(reference, other, rough)


def _onsets(samples: Samples) -> Floats:
    """(bands, hops): how the level of each band differs from that just around it."""
    taper, parts = (
        np.hanning(SIZE).astype(np.float32),
        [np.zeros((0, len(BAND_EDGES) - 1), np.float32)],
    )
    for start in range(0, len(samples) - SIZE, 4096 * HOP):
        part = samples[start : start + 4095 * HOP + SIZE]
        windows = np.lib.stride_tricks.sliding_window_view(part, SIZE)[::HOP]
        power = np.square(np.abs(fft.rfft(windows * taper)))
        parts.append(np.add.reduceat(power, BAND_EDGES, 1)[:, :-1])
    bands = np.concatenate(parts).T
    levels = np.log(bands + 1e-3 * bands.sum(1, keepdims=True) / max(bands.shape[1], 1) + 1e-20)
    return np.asarray((levels - ndimage.uniform_filter1d(levels, 25, 1)).clip(-2, 2))


def _by_onsets(reference: Floats, other: Floats) -> Timing | None:
    if (shorter := min(reference.shape[1], other.shape[1])) < SHORTEST_PROBE:
        return None
    length = min(max(shorter // 6, SHORTEST_PROBE), LONGEST_PROBE)
    size = fft.next_fast_len(reference.shape[1] + length, True)
    heard, found = fft.rfft(reference, size), []
    count = min(2 * other.shape[1] // length, max(PROBES, 4 * other.shape[1] // shorter))
    for start in np.linspace(0, other.shape[1] - length, count, dtype=int):
        probe = fft.rfft(other[:, start : start + length], size)
        fit = fft.irfft((heard * probe.conj()).sum(0), size)[: reference.shape[1]]
        peaks, _ = signal.find_peaks(fit, distance=50)
        for peak in peaks[fit[peaks].argsort()[-GUESSES:]]:
            found.append((HOP * (start + length / 2), HOP * (peak - start), fit[peak] / fit.std()))
    if not found:
        return None
    places, offsets, strengths = np.array(found).T
    return _line(places, offsets, np.square(strengths), NEAR)[0]


def _by_waves(reference: Samples, other: Samples, rough: Timing) -> Timing | None:
    first = max((REACH - rough.offset) / (1 + rough.drift), 0)
    last = (
        min((len(reference) - REACH - rough.offset) / (1 + rough.drift), len(other))
        - CLOSE_LOOK
        - 2
    )
    count = int(min(max(2 * (last - first) / CLOSE_LOOK + 1, 0), CLOSE_LOOKS)) * (last > first)
    size, found, sounding = fft.next_fast_len(CLOSE_LOOK + 2 * REACH, True), [], 0
    hertz = fft.rfftfreq(size, 1 / SAMPLE_RATE)
    for start in np.linspace(first + 1, last, count, dtype=int):
        there = int(rough.at(float(start))) - REACH
        ours, theirs = (
            other[start : start + CLOSE_LOOK],
            reference[there : there + CLOSE_LOOK + 2 * REACH],
        )
        if not (ours.any() and theirs.any()):
            continue
        sounding += 1
        # Untapered, the edges of the two stretches would match each other.
        one, two = (
            fft.rfft(own * signal.windows.tukey(len(own), 0.1), size) for own in (theirs, ours)
        )
        cross = one * two.conj()
        phases = cross / (np.abs(cross) + 1e-20) * ((hertz > 150) & (hertz < 3400))
        fit = np.abs(fft.ifft(phases, size)[: 2 * REACH])
        if fit.max() > DISTINCT * np.sqrt(np.square(fit).mean() / 2) > 0:
            found.append((start + CLOSE_LOOK / 2, there + fit.argmax() - start))
    if len(found) < LEAST_AGREEING:
        return None
    places, offsets = np.array(found).T
    timing, agreeing = _line(places, offsets, np.ones(len(places)), AGREEING)
    return timing if agreeing >= max(LEAST_AGREEING, LEAST_SHARE * sounding) else None


def _line(places: Doubles, offsets: Doubles, weights: Doubles, near: float) -> tuple[Timing, int]:
    """The one that most points lie near, and how many do."""
    span = np.ptp(places) + 1
    drifts = np.linspace(-MOST_DRIFT, MOST_DRIFT, 2 * int(2 * MOST_DRIFT * span / near) + 3)
    best, kept = -1.0, np.ones(len(places), bool)
    for drift in sorted(drifts, key=abs):
        rests = offsets - drift * places
        close = np.abs(rests[:, None] - rests) <= near
        if (support := (close * weights).sum(1)).max() > best:
            best, kept = support.max(), close[support.argmax()]
    for _ in range(2):
        times, middle = places[kept] - places[kept].mean(), offsets[kept].mean()
        # Over a short time, scatter would pass for drift, so that is held back.
        drift = (times * (offsets[kept] - middle)).sum() / (
            np.square(times).sum() + (near / 8 / MOST_DRIFT) ** 2
        )
        timing = Timing(float(middle - drift * places[kept].mean()), float(drift))
        kept = kept | (np.abs(timing.at(places) - places - offsets) <= near / 2)
    return timing, int(kept.sum())
