"""Audio from any file that PyAV reads, decoded block by block."""

import math
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import Any, BinaryIO, Self

import av
from av.container import InputContainer

from switchscribe.core.audio import Block, clock
from switchscribe.core.errors import InputError, UsageError, first_line
from switchscribe.devices.conversion import APART, Run, format_of
from switchscribe.devices.profiles import Profile, layout_in
from switchscribe.devices.truncation import missing_bytes

Source = str | os.PathLike[str] | BinaryIO

# Playlists and concat lists name other files and URLs. With no protocol allowed, FFmpeg can read
# only the bytes that we hand it.
SEALED = {"protocol_whitelist": "none"}
SHORTEST_HOLE_S = 0.1  # timestamps jitter by less than this
CLOCK_RESET_S = (-1, 24 * 3600)  # a jump beyond these is a new clock, and no hole
SHORTFALL_S = 0.5  # codecs pad and headers round by less than this
UNTIMED_FORMATS = {"mp3", "aac", "ac3", "eac3"}  # bare frames: FFmpeg only guesses their times
TAGS = (b"ID3", b"TAG", b"APETAGEX")  # in joined MP3 files, these reach the decoder


class Clock:
    """Follows the timestamps of one track."""

    def __init__(self, container: InputContainer) -> None:
        self._timed = container.format.name not in UNTIMED_FORMATS
        self.start_s = self._origin_s = (container.start_time or 0) / av.time_base

    def hole_before(self, frame: av.AudioFrame, end_s: float) -> float:
        """In seconds, from the end of the audio so far."""
        if not self._timed or frame.time is None:
            return 0
        jump_s = frame.time - self._origin_s - end_s
        if not CLOCK_RESET_S[0] < jump_s < CLOCK_RESET_S[1]:
            self._origin_s, jump_s = self._origin_s + jump_s, 0
        return jump_s if jump_s >= SHORTEST_HOLE_S else 0


class AudioFile:
    """Close it after use. Once the blocks are read, `damage` says what could not be."""

    def __init__(
        self,
        source: Source,
        name: str | None = None,
        profile: Profile | None = None,
        track: int | None = None,
    ) -> None:
        """`track` counts from 1. Without it, the default one is read."""
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        self.name = name or path or "the input"
        self.damage: str | None = None
        self._faults: list[float] = []
        self._end_s = 0.0  # of the audio so far
        self._last_packet_s = 0.0  # of any stream
        with ExitStack() as stack:
            try:
                file = stack.enter_context(open(path, "rb")) if path is not None else source  # noqa: PTH123
                self._container = stack.enter_context(self._open(file, stack))  # type: ignore[arg-type]
            except av.FFmpegError as error:
                raise InputError(
                    f"{self.name} is no audio or video file, or its header is damaged"
                ) from error
            except OSError as error:
                raise InputError(f"cannot read {self.name}: {first_line(error)}") from error
            streams = [s for s in self._container.streams.audio if s.codec_context is not None]
            if not streams:
                raise InputError(f"{self.name} has no audio track that can be decoded")
            default = av.stream.Disposition.default
            self._stream = next((s for s in streams if s.disposition & default), streams[0])
            if track is not None:
                if not 1 <= track <= len(streams):
                    raise UsageError(
                        f"{self.name} has {len(streams)} audio track(s), and no track {track}"
                    )
                self._stream = streams[track - 1]
            self.audio_tracks = len(streams) if track is None else 1
            self.title: str | None = self._stream.metadata.get("title")
            self.rate, self._profile = self._stream.rate, profile
            self.channel_names = self._names(self._stream.layout)
            self.layout = layout_in(profile, len(self.channel_names), self.name)
            self._resources = stack.pop_all()

    def _open(self, file: BinaryIO, stack: ExitStack) -> InputContainer:
        if not file.seekable():  # MP4 keeps its index at the end
            copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(file, copy)
            file = copy
        self._size = file.seek(0, os.SEEK_END)
        if not self._size:
            raise InputError(f"{self.name} is empty")
        self._missing_bytes = missing_bytes(file)
        file.seek(0)
        options = SEALED | ({"ignore_length": "1"} if self._missing_bytes < 0 else {})
        return av.open(_Nameless(file), "r", container_options=options, metadata_errors="replace")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    @property
    def duration(self) -> float | None:
        """In seconds, as far as the header tells."""
        return self._container.duration / av.time_base if self._container.duration else None

    def blocks(self, apart: bool = False) -> Iterator[Block]:
        """If the channels are to stay `apart`, samples are (samples, channels)."""
        times = Clock(self._container)
        run: Run | None = None
        for frame in self._frames():
            hole_s = times.hole_before(frame, self._end_s)
            if run is None or hole_s or run.format != format_of(frame):
                yield from run.finish() if run else ()
                names = self._names(frame.layout)
                layout = layout_in(self._profile, len(names), self.name)
                run = Run(frame, self._end_s + hole_s, names, APART if apart else layout)
            yield from run.add(frame)
            self._end_s = run.end_s
        if run is None:
            raise InputError(f"{self.name} holds no audio that can be decoded")
        yield from run.finish()
        self.damage = self._describe_damage()

    def _names(self, layout: av.AudioLayout) -> list[str]:
        """FLAC names its channels by their number alone, so its names declare nothing."""
        declared = self._stream.codec_context.name != "flac"
        return [channel.name * declared for channel in layout.channels] or [""] * layout.nb_channels

    def _frames(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self._container.demux():
                if packet.pts is not None and packet.time_base:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                    self._last_packet_s = max(self._last_packet_s, end)
                if packet.stream.index == self._stream.index:
                    yield from self._decode(packet)
        except (av.FFmpegError, OSError):
            self._faults.append(self._end_s)

    def _decode(self, packet: "av.Packet[Any]") -> list[av.AudioFrame]:
        try:
            return [frame for frame in self._stream.decode(packet) if frame.samples]
        except av.FFmpegError:
            if not bytes(packet).startswith(TAGS):
                self._faults.append(self._end_s)
            return []

    def _describe_damage(self) -> str | None:
        stated_s = self._stated_duration()
        reached_s = max(self._last_packet_s, self._end_s)
        if self._end_s > (self.duration or math.inf) - SHORTFALL_S:  # what follows is padding
            self._faults = [fault for fault in self._faults if fault < self._end_s]
        if (
            self._missing_bytes > 0
            or (stated_s and reached_s < stated_s - SHORTFALL_S)
            or self._end_s in self._faults
        ):
            return f"damaged or cut short: the audio stops at {clock(self._end_s)}"
        if not self._faults:
            return None
        first, last = self._faults[0], self._faults[-1]
        more = f" and in later places up to {clock(last)}" if last > first + 1 else ""
        return f"damaged: audio is missing at {clock(first)}{more}"

    def _stated_duration(self) -> float | None:
        """Not the one that FFmpeg guesses from the file's size and its first frames."""
        size = (self.duration or 0) * (self._stream.bit_rate or 0) / 8
        bare = self._container.format.name in UNTIMED_FORMATS
        return None if bare and size <= 1.001 * self._size else self.duration


class _Nameless:
    """Hides a file's name, so that its content alone decides how it is read."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell
