"""Silences a stretch of a recording for good, in the format that the recording has."""

import stat
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, cast

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from switchscribe.core.audio import to_samples
from switchscribe.core.errors import InputError, first_line
from switchscribe.core.segments import Span
from switchscribe.devices.file import SEALED, AudioFile, Clock
from switchscribe.devices.profiles import MIX

MUXERS = {"aac": "adts", "mov": "mp4", "mpeg": "vob"}  # where they are not named as the readers
SUFFIXES = {".mov": "mov", ".webm": "webm"}
ENCODERS = {"opus": "libopus", "vorbis": "libvorbis"}
SHIFT = to_samples(0.15)  # an encoder's delay and padding are less than this
SAME_LENGTH = to_samples(1)
FAINT = 0.002


def silence(path: Path, span: Span, duration: float, target: BinaryIO) -> None:
    """Writes all of it to `target`, and reads that back. Pictures are copied, and each audio track
    is encoded again. `duration` is what the recording must have, to be the right one."""
    if not path.stat().st_mode & stat.S_IWUSR:
        raise InputError(f"{path.name} is read-only, so nothing was erased")
    if path.suffix.lower() == ".vrs":
        raise InputError(f"VRS cannot be written; to erase the text alone, move {path.name} away")
    try:
        with (
            path.open("rb") as file,
            av.open(file, "r", container_options=SEALED, metadata_errors="replace") as source,
            av.open(target, "w", _muxer(source, path)) as copy,
        ):
            _copy(source, copy, span)
    except (av.FFmpegError, OSError, ValueError) as error:
        raise InputError(
            f"cannot write {path.name} again ({first_line(error)}), so nothing was erased"
        ) from error
    end, inside = 0, Span(span.start_sample + SHIFT, span.end_sample - SHIFT)
    with AudioFile(target, path.name, MIX) as written:
        for block in written.blocks():
            first, last = (
                max(at - block.start_sample, 0) for at in (inside.start_sample, inside.end_sample)
            )
            if np.abs(block.samples[first:last]).max(initial=0) > FAINT:
                raise InputError(f"{path.name} cannot be silenced exactly, so nothing was erased")
            end = block.end_sample
    if abs(end - to_samples(duration)) > SAME_LENGTH:
        raise InputError(f"{path.name} is not as long as the transcript, so nothing was erased")


def _muxer(source: InputContainer, path: Path) -> str:
    names = source.format.name.split(",")
    named = SUFFIXES.get(path.suffix.lower())
    return named if named in names else MUXERS.get(names[0], names[0])


def _copy(source: InputContainer, copy: OutputContainer, span: Span) -> None:
    copy.metadata.update(source.metadata)
    copy.set_chapters(source.chapters())
    streams: dict[int, Any] = {}
    tracks: dict[int, _Track] = {}
    for stream in source.streams:
        if isinstance(stream, av.AudioStream):
            tracks[stream.index] = _Track(stream, Clock(source), copy, span)
            own = tracks[stream.index].output
        elif stream.type in ("video", "subtitle", "attachment"):
            own = streams[stream.index] = copy.add_stream_from_template(stream)
        else:
            continue
        own.metadata.update(stream.metadata)
        own.disposition = stream.disposition
    for packet in source.demux():
        if track := tracks.get(packet.stream.index):
            copy.mux(list(track.encode(packet)))
        elif packet.stream.index in streams and packet.size:
            packet.stream = streams[packet.stream.index]
            copy.mux(packet)
    for track in tracks.values():
        copy.mux(track.output.encode(None))


class _Track:
    def __init__(
        self, stream: av.AudioStream, clock: Clock, copy: OutputContainer, span: Span
    ) -> None:
        self._stream, self._clock, self._span = stream, clock, span
        self._end_s = 0.0
        codec, layout = stream.codec_context, stream.layout
        name = codec.codec.canonical_name
        self.output: Any = cast(Any, copy.add_stream(ENCODERS.get(name, name), codec.sample_rate))
        # A WAV file need not say which channel is which, and most encoders want to know.
        known = all(channel.name not in ("NONE", "UNK") for channel in layout.channels)
        self.output.layout = layout if known else f"{layout.nb_channels}c"
        if codec.format.name in {own.name for own in self.output.codec.audio_formats or ()}:
            self.output.format = codec.format
        shared = stream.container.bit_rate if len(stream.container.streams) == 1 else 0  # type: ignore[attr-defined]
        self.output.bit_rate = codec.bit_rate or shared or 64_000 * layout.nb_channels

    def encode(self, packet: "av.Packet[Any]") -> Iterator["av.Packet[Any]"]:
        for frame in self._stream.decode(packet):
            start_s = self._end_s + self._clock.hole_before(frame, self._end_s)
            rate, self._end_s = frame.sample_rate, start_s + frame.samples / frame.sample_rate
            first, last = (
                min(max(round((at - start_s) * rate), 0), frame.samples)
                for at in (self._span.start, self._span.end)
            )
            if first < last:
                size = frame.format.bytes * (
                    frame.layout.nb_channels if frame.format.is_packed else 1
                )
                quiet = b"\x80" if frame.format.name.startswith("u8") else b"\0"
                frame.make_writable()
                for plane in frame.planes:
                    memoryview(plane)[first * size : last * size] = quiet * size * (last - first)
            frame.time_base = Fraction(1, rate)
            frame.pts = round((self._clock.start_s + start_s) * rate)
            # Bare AAC cannot say that its first packet is only the encoder's delay.
            bare = self._stream.container.format.name == "aac"
            yield from (own for own in self.output.encode(frame) if not (bare and own.pts < 0))
