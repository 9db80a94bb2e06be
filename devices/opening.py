"""Recordings of any kind, block by block or whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Protocol, Self

import numpy as np

from switchscribe.core.audio import SAMPLE_RATE, Block, Samples, to_seconds
from switchscribe.core.errors import OutputError, UsageError, first_line
from switchscribe.devices.file import AudioFile, Source
from switchscribe.devices.profiles import Layout, Profile
from switchscribe.devices.vrs import MAGIC, VrsFile


class Audio(Protocol):
    name: str
    rate: int
    channel_names: list[str]
    layout: Layout | None
    damage: str | None

    @property
    def title(self) -> str | None: ...

    @property
    def audio_tracks(self) -> int: ...

    @property
    def duration(self) -> float | None: ...

    def blocks(self, apart: bool = False) -> Iterator[Block]: ...

    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None: ...


@dataclass(frozen=True, eq=False)
class Track:
    """One channel that has been read whole."""

    name: str
    samples: Samples
    damage: str | None = None
    layout: Layout | None = None
    audio_tracks: int = 1

    def blocks(self) -> Iterator[Block]:
        for start in range(0, len(self.samples), SAMPLE_RATE):
            yield Block(start, self.samples[start : start + SAMPLE_RATE])

    @property
    def duration(self) -> float:
        return to_seconds(len(self.samples))


def open_audio(
    source: Source,
    name: str | None = None,
    profile: Profile | None = None,
    track: int | None = None,
) -> Audio:
    if isinstance(source, str | os.PathLike) and _is_vrs(path := os.fspath(source)):
        if track not in (None, 1):
            raise UsageError(f"{name or path} has 1 audio track, and no track {track}")
        return VrsFile(path, name, profile)
    return AudioFile(source, name, profile, track)


def stated_duration(source: Source) -> float:
    """In seconds; zero if its header does not tell."""
    with open_audio(source) as audio:
        return audio.duration or 0.0


def read_samples(
    source: Source, name: str | None = None, profile: Profile | None = None
) -> Samples:
    with open_audio(source, name, profile) as audio:
        return np.array(held(audio.blocks()))


def held(blocks: Iterable[Block]) -> Samples:
    """All samples on their own clock, with holes as silence. They lie in a nameless file."""
    shape: tuple[int, ...] = (0,)
    try:
        with TemporaryFile() as file:
            for block in blocks:
                if shape[0] and block.samples.shape[1:] != shape[1:]:
                    raise UsageError("a recording changes its number of channels midway")
                shape = block.end_sample, *block.samples.shape[1:]
                file.seek(4 * block.start_sample * int(np.prod(shape[1:])))
                file.write(block.samples.tobytes())
            file.truncate(4 * int(np.prod(shape)))
            file.flush()
            return np.asarray(
                np.memmap(file, np.float32, "r+", shape=shape)
                if shape[0]
                else np.zeros(shape, np.float32)
            )
    except OSError as error:
        raise OutputError(
            f"cannot hold the audio in a temporary file: {first_line(error)}"
        ) from error


def _is_vrs(path: str) -> bool:
    """A pipe is not looked into, since that would take its first bytes."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):  # noqa: PTH113
            with open(path, "rb") as file:  # noqa: PTH123
                return file.read(len(MAGIC)) == MAGIC
    return False
