"""The microphones in a recording of Project Aria's glasses."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from switchscribe.core.audio import Block, Floats, clock, to_samples
from switchscribe.core.errors import InputError, first_line
from switchscribe.core.extras import require
from switchscribe.devices.conversion import APART, Converter
from switchscribe.devices.file import SHORTEST_HOLE_S
from switchscribe.devices.profiles import Layout, Profile, profile_named

MAGIC = b"VisionRe"


class VrsFile:
    """Times count from its first sample of audio."""

    audio_tracks, title = 1, None

    def __init__(self, path: str, name: str | None = None, profile: Profile | None = None) -> None:
        require("projectaria_tools", extra="aria")
        from projectaria_tools.core import data_provider

        self.name = name or path
        self.damage: str | None = None
        try:
            with _unlogged():
                self._provider = provider = data_provider.create_vrs_data_provider(path)
            if provider is None or (stream := provider.get_stream_id_from_label("mic")) is None:
                raise InputError(f"{self.name} holds no stream of Aria's microphones")
            configuration = provider.get_audio_configuration(stream)
            self._stream, self._records = stream, provider.get_num_data(stream)
            self.rate: int = configuration.sample_rate
            self.channel_names = [""] * int(configuration.num_channels)
            self._origin_ns = self._record(0)[0]
            start_ns, frames = self._record(self._records - 1)
        except (RuntimeError, ValueError, IndexError) as error:
            raise InputError(f"{self.name} is a damaged VRS file ({first_line(error)})") from error
        self.duration: float | None = (start_ns - self._origin_ns) / 1e9 + len(frames) / self.rate
        profile = profile or profile_named(f"aria-{provider.get_device_version().name}")
        self.layout: Layout | None = profile.layout(len(self.channel_names), self.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._provider = None

    def blocks(self, apart: bool = False) -> Iterator[Block]:
        def run_from(start_s: float) -> Converter:
            layout = APART if apart else self.layout
            return Converter(self.rate, self.channel_names, layout, to_samples(start_s))

        convert, end_s = run_from(0), 0.0
        nothing = np.zeros((0, len(self.channel_names)), np.float32)
        for index in range(self._records):
            try:
                start_ns, frames = self._record(index)
            except (RuntimeError, ValueError, IndexError):
                self.damage = self.damage or f"damaged: audio is missing at {clock(end_s)}"
                continue
            if (start_s := (start_ns - self._origin_ns) / 1e9) - end_s >= SHORTEST_HOLE_S:
                yield convert(nothing, last=True)
                convert, end_s = run_from(start_s), start_s
            end_s += len(frames) / self.rate
            if len((block := convert(frames, last=False)).samples):
                yield block
        yield convert(nothing, last=True)

    def _record(self, index: int) -> tuple[int, Floats]:
        audio: Any
        audio, record = self._provider.get_audio_data_by_index(self._stream, index)
        frames = np.array(audio.data, np.float32).reshape(-1, len(self.channel_names))
        return record.capture_timestamps_ns[0], frames / np.float32(audio.max_amplitude)


@contextmanager
def _unlogged() -> Iterator[None]:
    """The library writes dozens of lines about every stream, past Python's own streams."""
    kept = [os.dup(descriptor) for descriptor in (1, 2)]
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 1), os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        for descriptor, copy in enumerate(kept, 1):
            os.dup2(copy, descriptor)
            os.close(copy)
