"""Capture through PortAudio."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.core.errors import DeviceError, first_line
from switchscribe.core.pcm import MOST_CHANNELS, RATES, Chunk, Lost, PcmFormat
from switchscribe.devices.profiles import Profile, layout_in, recognised

CHUNK_S = 0.04
BUFFER_S = 0.25  # this process may be held up for so long; more would make audio come in bursts
SILENCE_S = 1.0  # a device that calls no more for this long is gone
START_S = 5.0  # some take this long to wake
RETRY_S = 1.0
UNPLUGGED = "microphone unplugged"


def portaudio() -> ModuleType:
    try:
        import sounddevice
    except OSError as error:
        raise DeviceError(
            "PortAudio is missing; on Debian and Raspberry Pi OS, run: apt install libportaudio2"
        ) from error
    except Exception as error:  # its own error class cannot be imported then
        raise DeviceError(f"PortAudio cannot start: {first_line(error)}") from error
    module: ModuleType = sounddevice
    return module


def inputs_of(audio: ModuleType) -> list[dict[str, Any]]:
    return [device for device in audio.query_devices() if device["max_input_channels"]]


def preferred(inputs: list[dict[str, Any]], default: int) -> dict[str, Any]:
    """A device that has a profile comes before the system's default, with most channels first."""

    def rank(device: dict[str, Any]) -> tuple[int, bool]:
        known = recognised(device["name"]) is not None
        return known * device["max_input_channels"], device["index"] == default

    return max(inputs, key=rank)


@dataclass(frozen=True)
class _Captured:
    pcm: bytes
    at: float  # when its first frame was heard, on the monotonic clock
    overflowed: bool


class Microphone:
    """Time goes on while it cannot deliver: an overflow or a pulled plug gives `Lost`."""

    def __init__(
        self,
        wanted: str | None,
        on_notice: Callable[[str], object],
        rescan: bool = False,
        profile: Profile | None = None,
    ) -> None:
        """`wanted` is a number or part of a name; without it, a known array is taken, or else the
        system's default.

        `rescan` finds what has been plugged in since this process last looked.
        """
        self._audio, self._on_notice = portaudio(), on_notice
        if rescan:
            self._rescan()
        device = self._find(wanted)
        self.name: str = device["name"]
        self._host_api = device["hostapi"]
        self.profile = profile or recognised(self.name)
        self.format = self._choose_format(device)
        self.layout = layout_in(self.profile, self.format.channels, self.name)
        self._queue: asyncio.Queue[_Captured | None] = asyncio.Queue()
        self._stopped = asyncio.Event()
        self._heard_to = 0.0  # on the monotonic clock

    def stop(self) -> None:
        self._stopped.set()
        self._queue.put_nowait(None)

    async def chunks(self) -> AsyncIterator[Chunk]:
        try:
            stream = await self._open()
        except self._audio.PortAudioError as error:
            raise DeviceError(
                f"cannot open {self.name} ({first_line(error)}); another program may be using it"
            ) from error
        self._heard_to, missing = time.monotonic(), False
        while stream:
            try:
                async for chunk in self._delivered(missing):
                    if missing and isinstance(chunk, bytes):
                        self._on_notice(f"{self.name} is back")
                        missing = False
                    yield chunk
            finally:
                await asyncio.to_thread(stream.close)
            if self._stopped.is_set():
                break
            if not missing:
                self._on_notice(f"{self.name} gives no audio: it seems to be unplugged")
                yield self._lost_until(time.monotonic(), UNPLUGGED)
            missing, stream = True, await self._reopen()
        if missing:
            yield self._lost_until(time.monotonic(), UNPLUGGED)

    async def _delivered(self, missing: bool) -> AsyncIterator[Chunk]:
        """Until it is stopped, or the device falls silent."""
        patience = START_S
        while captured := await self._next(patience):
            if missing or captured.overflowed:
                yield self._lost_until(captured.at, UNPLUGGED if missing else "input overflow")
            missing, patience = False, SILENCE_S
            self._heard_to = captured.at + self.format.count(captured.pcm) / self.format.sample_rate
            yield captured.pcm

    async def _next(self, patience_s: float) -> _Captured | None:
        # In short waits, so that a stall of this very process is not taken for the device's.
        for _ in range(round(patience_s / 0.1)):
            with suppress(TimeoutError):
                async with asyncio.timeout(0.1):
                    return await self._queue.get()
        return None

    def _lost_until(self, moment: float, reason: str) -> Lost:
        seconds, self._heard_to = max(moment - self._heard_to, 0.001), moment
        return Lost(round(seconds * self.format.sample_rate), reason)

    async def _open(self) -> Any:
        loop = asyncio.get_running_loop()

        def on_audio(data: Any, frames: int, times: Any, status: Any) -> None:
            age = times.currentTime - times.inputBufferAdcTime if times.inputBufferAdcTime else 0
            at = time.monotonic() - max(age, CHUNK_S)
            captured = _Captured(bytes(data), at, status.input_overflow)
            loop.call_soon_threadsafe(self._queue.put_nowait, captured)

        def start() -> Any:
            own = (self.name, self._host_api)
            device = next((d for d in self._inputs() if (d["name"], d["hostapi"]) == own), None)
            if device is None:  # a USB device can come back under another number
                device = self._find(self.name.partition(" (hw:")[0])
            stream = self._audio.RawInputStream(
                self.format.sample_rate,
                round(CHUNK_S * self.format.sample_rate),
                device["index"],
                self.format.channels,
                "int16",
                BUFFER_S,
                callback=on_audio,
            )
            stream.start()
            return stream

        return await asyncio.to_thread(start)

    async def _reopen(self) -> Any:
        """Tries until it works, or until capture is stopped."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), RETRY_S)
                return None
            with suppress(self._audio.PortAudioError, DeviceError):
                await asyncio.to_thread(self._rescan)
                return await self._open()

    def _rescan(self) -> None:
        """PortAudio lists the devices only when it starts."""
        with suppress(self._audio.PortAudioError):
            self._audio._terminate()
        try:
            self._audio._initialize()
        except self._audio.PortAudioError as error:
            raise DeviceError(f"PortAudio cannot start: {first_line(error)}") from error

    def _inputs(self) -> list[dict[str, Any]]:
        return inputs_of(self._audio)

    def _find(self, wanted: str | None) -> dict[str, Any]:
        if not (inputs := self._inputs()):
            raise DeviceError("there is no microphone; plug one in, or play a file with --replay")
        if wanted is None:
            found = [preferred(inputs, self._audio.default.device[0])]
        else:
            found = [d for d in inputs if wanted in (d["name"], str(d["index"]))]
            if not wanted.isdecimal():
                found = found or [d for d in inputs if wanted.casefold() in d["name"].casefold()]
        if len(found) != 1:
            listed = "; ".join(f"{d['index']}: {d['name']}" for d in found or inputs)
            problem = "several inputs match" if found else "no input matches"
            raise DeviceError(f"{problem} '{wanted}'; give one of these to --input: {listed}")
        return found[0]

    def _choose_format(self, device: dict[str, Any]) -> PcmFormat:
        """All that a profile names. Without one, both sides of a stereo input, and of more only the
        first, since sound servers offer any number."""
        most, usual = device["max_input_channels"], round(device["default_samplerate"])
        counts = [2 if most == 2 else 1, min(most, MOST_CHANNELS)]
        if self.profile and not self.profile.layouts[0].mixes:
            layouts = (own for own in self.profile.layouts if own.azimuth is None)
            counts = [own.least_channels for own in layouts if own.least_channels <= most] or [most]
        for channels in counts:
            for rate in (rate for rate in (SAMPLE_RATE, usual, 48_000) if rate in RATES):
                with suppress(self._audio.PortAudioError):
                    self._audio.check_input_settings(device["index"], channels, "int16", None, rate)
                    return PcmFormat(rate, channels)
        raise DeviceError(f"{self.name} accepts no usual format; another program may be using it")
