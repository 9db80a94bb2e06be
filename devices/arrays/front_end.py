"""Streams a device's channels into what is recognised, and bearings."""

from collections.abc import Iterator

import numpy as np

from switchscribe.core.audio import Block, Floats, Samples
from switchscribe.core.bearings import OTHERS, REMOTE, Bearing
from switchscribe.core.pcm import FULL_SCALE
from switchscribe.core.threads import one_thread
from switchscribe.devices.arrays.beamformer import Beamformer
from switchscribe.devices.arrays.dereverberation import Dereverberation
from switchscribe.devices.arrays.direction import Direction
from switchscribe.devices.arrays.kinship import Kinship
from switchscribe.devices.arrays.spectra import DELAY, HERTZ, HOP, Analysis, Spectra, Synthesis
from switchscribe.devices.mixdown import Mixdown
from switchscribe.devices.profiles import Layout

STEP = 8 * HOP  # 128 ms; the result does not depend on how the audio arrives
STEPS_A_LESSON = 16
AUDIBLE = 0.003  # the root mean square of a far end that speaks
NOISE_RISE = 1.005  # at each step, until a pause shows it again
ECHO_KEPT = 0.25  # of the room meanwhile: enough to hear someone break in, too little to be written


class FrontEnd:
    """Its output has the input's length and timing, and comes up to 176 ms after it."""

    def __init__(
        self, layout: Layout, channels: int, start_sample: int, known: bool = True
    ) -> None:
        """Unless the layout is `known`, whatever is no array is mixed, and nothing left out."""
        self._layout, self._known, count = layout, known, len(layout.mics)
        self._waiting = np.zeros((0, channels), np.float32)
        self._late = np.zeros((DELAY, channels), np.float32)  # as the spectra are
        self._start, self._made, self._taken = start_sample, -DELAY, 0
        self._analysis, self._synthesis, self._kinship = (
            Analysis(count),
            Synthesis(),
            Kinship(count),
        )
        self._direction = Direction(layout) if layout.positions else None
        if layout.processed is None:
            self._dry, self._beam = (
                Dereverberation(len(HERTZ), count),
                Beamformer(len(HERTZ), count),
            )
        self._mix, self._mix_analysis = Mixdown([""] * channels), Analysis(1)
        self._steps, self._room_gain, self._line_noise = 0, 1.0, 1.0

    def __call__(self, frames: Floats, last: bool) -> Block:
        """From (frames, channels) at 16 kHz."""
        self._taken += len(frames)
        waiting = np.concatenate([self._waiting, frames])
        if last:
            waiting = np.pad(waiting, ((0, DELAY + -(len(waiting) + DELAY) % STEP), (0, 0)))
        ready, self._waiting = np.split(waiting, [len(waiting) - len(waiting) % STEP])
        first, parts, bearings = self._made, [np.zeros(0, np.float32)], list[Bearing]()
        for step in ready.reshape(-1, STEP, ready.shape[1]):
            with one_thread():
                samples, found = self._step(step)
            parts.append(samples)
            bearings += (Bearing(self._start + self._made + STEP // 2, *own) for own in found)
            self._made += STEP
        samples = np.concatenate(parts)[max(-first, 0) : self._taken - first]
        return Block(self._start + max(first, 0), samples, bearings=tuple(bearings))

    def _step(self, frames: Floats) -> tuple[Samples, list[tuple[float, float]]]:
        layout = self._layout
        late, self._late = np.split(np.concatenate([self._late, frames]), [STEP])
        places = list(self._reported(late))
        if layout.mics:
            heard = self._analysis(frames[:, layout.mics])
            kin = self._kinship(heard)
            others, heard = heard[:, ~kin].sum(1), heard * kin[:, None]
            places += [self._direction(heard, kin)] if self._direction and kin.sum() > 1 else []
        if layout.processed is not None:
            room = late[:, layout.processed]
        elif self._known:
            room = self._synthesis(self._voice(heard) if kin.sum() > 1 else heard.sum(1))
        else:
            mixed = self._mix_analysis(self._mix(frames)[:, None])[:, 0]
            if self._kinship.is_array:
                mixed = (int(kin.sum()) * self._voice(heard) + others) / len(kin)
            room = self._synthesis(mixed)
        if layout.playback is None:
            return room, places
        remote = late[:, layout.playback]
        self._line_noise = min(level := float(remote.std()), self._line_noise * NOISE_RISE + 1e-6)
        calling = level > max(AUDIBLE, 3 * self._line_noise)
        # The echo lingers, so the room comes back more slowly than it goes.
        gain = ECHO_KEPT if calling else min(self._room_gain * 1.6, 1)
        room, self._room_gain = (
            room * np.linspace(self._room_gain, gain, STEP, dtype=np.float32),
            gain,
        )
        if gain < 1:
            return room + remote, [(REMOTE, 0.1)] * bool(calling)
        return room + remote, places if self._direction else places or [(OTHERS, 0.1)]

    def _voice(self, heard: Spectra) -> Spectra:
        dry = self._dry(heard) * np.asarray(heard.any((0, 2)))[:, None]
        self._steps += 1
        if self._steps % STEPS_A_LESSON == 0:
            self._dry.learn()
        return self._beam(dry)

    def _reported(self, frames: Floats) -> Iterator[tuple[float, float]]:
        """The channel holds one more than the degrees, so that silence is no direction."""
        if self._layout.azimuth is not None:
            level = round(float(np.median(frames[:, self._layout.azimuth])) * FULL_SCALE)
            yield from [(level - 1.0, 0.1)] * (0 < level <= 360)
