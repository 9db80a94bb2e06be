"""Sound at microphones in a simulated room."""

import numpy as np
import pytest
from scipy import signal

from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.devices.profiles import profile_named

RING = profile_named("respeaker-usb").layout(4, "")
ROOM, TABLE = np.array([5.0, 4.2, 2.7]), np.array([2.3, 2.0, 0.8])


def places(layout):
    return np.array([[*own, 0][:3] for own in layout.positions])


def seat(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0.4])


def heard_at(mics, audio, source, decay_s=0.4):
    """(samples, mics), from the direct sound's first arrival. Places are from the table."""
    rooms = pytest.importorskip("pyroomacoustics")
    absorption, order = rooms.inverse_sabine(decay_s, ROOM)
    room = rooms.ShoeBox(
        ROOM, SAMPLE_RATE, materials=rooms.Material(absorption), max_order=min(order, 25)
    )
    room.add_source(TABLE + source).add_microphone_array((TABLE + mics).T).compute_rir()
    nearest = np.linalg.norm(mics - source, axis=1).min()
    lag = round(nearest / 343 * SAMPLE_RATE) + rooms.constants.get("frac_delay_length") // 2
    heard = [signal.fftconvolve(audio, own)[lag : lag + len(audio)] for (own,) in room.rir]
    return (np.stack(heard, 1) * audio.std() / np.std(heard)).astype(np.float32)


def round_a_table(audio, turns, sources, mics=None, decay_s=0.4):
    """`turns` have a start and an end, and `sources` the place of each."""
    mics, total = places(RING) if mics is None else mics, 0
    for own in np.unique(sources, axis=0):
        said = np.zeros_like(audio)
        for (start, end), source in zip(turns, sources, strict=True):
            part = slice(int(start * SAMPLE_RATE), int(end * SAMPLE_RATE))
            said[part] = audio[part] * np.allclose(source, own)
        total += heard_at(mics, said, own, decay_s)
    return total + np.random.default_rng(0).normal(0, 1e-3, total.shape).astype(np.float32)
