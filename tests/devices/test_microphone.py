"""Capture through real PortAudio, from a PulseAudio server of the test's own."""

import asyncio
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from ctypes.util import find_library
from pathlib import Path

import numpy as np
import pytest

from serving import TINY, Process, assert_whole, eventually, said
from support import TURNS, command, error_rate, turn_audio
from switchscribe.core.pcm import Lost, PcmFormat, to_pcm
from switchscribe.devices import microphone
from switchscribe.devices.levels import Levels


class Room:
    """What is played into it comes out of its microphone."""

    def __init__(self, folder):
        self._socket = Path(folder, "socket")
        own = {"HOME": folder, "XDG_RUNTIME_DIR": folder, "PULSE_SERVER": f"unix:{self._socket}"}
        self.environment = os.environ | own | {"DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        self.environment["HF_HOME"] = os.environ.get("HF_HOME", f"{Path.home()}/.cache/huggingface")

    def plug(self):
        modules = (
            "module-null-sink norewinds=1",
            f"module-native-protocol-unix socket={self._socket}",
        )
        line = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
        line += [f"--load={module}" for module in modules]
        self._server = subprocess.Popen(line, env=self.environment, stderr=subprocess.DEVNULL)
        eventually(self._socket.exists)

    def unplug(self):
        self._server.kill()
        self._server.wait()
        self._socket.unlink(missing_ok=True)

    def play(self, audio):
        line = ["pacat", "--rate=16000", "--channels=1", "--format=s16le"]
        subprocess.run(line, input=to_pcm(audio), env=self.environment, check=True, timeout=60)

    def listen(self, data):
        line = "listen", *TINY, "-l", "en", "--input", "pulse", "--events", "--data", data
        return Process(*line, env=self.environment)


@pytest.fixture
def room():
    if not (shutil.which("pulseaudio") and shutil.which("pacat") and find_library("portaudio")):
        pytest.skip("needs PulseAudio with ALSA's plugin for it, and PortAudio")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        room = Room(folder)
        room.plug()
        yield room
        room.unplug()


def test_speech_is_heard_across_a_pulled_plug_and_time_stays_true(room, tmp_path, sample):
    with room.listen(tmp_path) as run:
        run.expect_event("ack")
        began = time.monotonic()
        run.expect("the input is silent")
        room.play(np.pad(turn_audio(sample, 0), (0, 16_000)))
        room.unplug()
        run.expect("unplugged")
        assert run.expect_event("gap")["reason"] == "microphone unplugged"
        room.plug()
        run.expect("is back")
        room.play(np.pad(turn_audio(sample, 2), (0, 16_000)))
        run.process.send_signal(signal.SIGINT)
        lasted = time.monotonic() - began
        assert run.wait() == 0
    assert_whole(run.events)
    assert error_rate(f"{TURNS[0]['words']} {TURNS[2]['words']}", said(run.events)) < 0.15
    assert run.events[-1]["duration"] == pytest.approx(lasted, abs=1.5)


def test_an_overflow_is_a_gap_as_long_as_what_was_lost(room, monkeypatch):
    """PulseAudio buffers minutes, so here the real stream's callback is made to miss a second."""
    monkeypatch.setenv("PULSE_SERVER", room.environment["PULSE_SERVER"])
    sounddevice = pytest.importorskip("sounddevice")
    real, calls = sounddevice.RawInputStream, itertools.count()

    def overflowing(*settings, callback):
        def lossy(data, frames, times, status):
            status.input_overflow = (call := next(calls)) == 35
            if not 10 <= call < 35:
                callback(data, frames, times, status)

        return real(*settings, callback=lossy)

    monkeypatch.setattr(sounddevice, "RawInputStream", overflowing)
    monkeypatch.setattr(microphone, "SILENCE_S", 30)

    async def first_loss():
        source, losses = microphone.Microphone("pulse", print, rescan=True), []
        async for chunk in source.chunks():
            if isinstance(chunk, Lost):
                losses.append(chunk)
                source.stop()
        return losses

    (lost,) = asyncio.run(asyncio.wait_for(first_loss(), 60))
    assert lost.reason == "input overflow"
    assert lost.frames == pytest.approx(16_000, abs=8000)


def test_an_unknown_input_is_refused_with_those_there_are(room, tmp_path):
    done = command("listen", "--input", "kazoo", "--data", tmp_path, env=room.environment)
    assert done.returncode == 1
    assert "no input matches 'kazoo'" in done.stderr and "pulse" in done.stderr


@pytest.mark.parametrize(
    ("gain", "offset", "expected"), [(1, 0, []), (0, 0.1, ["silent"]), (30, 0, ["clipping"])]
)
def test_only_a_silent_or_clipping_input_gets_a_warning(sample, gain, offset, expected):
    notices = []
    levels = Levels(PcmFormat(), notices.append)
    for part in np.array_split(sample * gain + offset, 600):
        levels.add(to_pcm(part))
    assert [notice.split()[3].rstrip(";") for notice in notices] == expected


def test_devices_lists_inputs_and_shows_a_level_for_each_channel(room):
    listed = command("devices", env=room.environment).stdout
    assert "pulse" in listed and "respeaker-usb" in listed
    with Process(
        "devices",
        "--levels",
        "--input",
        "pulse",
        "--profile",
        "respeaker-usb",
        env=room.environment,
    ) as run:
        assert run.expect("-99").split() == ["-99"] * 6
