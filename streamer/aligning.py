"""Copies of a meeting's recordings that all keep the same time."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import soundfile

from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.core.errors import OutputError, UsageError, say_once
from switchscribe.devices.alignment import Timing
from switchscribe.devices.ensemble import read_track, timings_of
from switchscribe.devices.opening import held, open_audio
from switchscribe.devices.profiles import MIX
from switchscribe.disk import replacing
from switchscribe.gatherings import names_of


def align_files(
    files: Sequence[Path], folder: Path | None, overwrite: bool
) -> list[dict[str, Any]]:
    if len(files) < 2:
        raise UsageError("aligning takes two or more recordings")
    names = names_of(files)
    copies = [folder / f"{name}.wav" for name in names] if folder else []
    for copy in filter(os.path.exists, copies):
        if any(own.exists() and copy.samefile(own) for own in files):
            raise UsageError(f"the copy {copy} would replace a recording; choose another -o")
        if not overwrite:
            raise UsageError(f"{copy} exists; add --overwrite to replace it")
    tracks = [read_track(file, str(file), MIX) for file in files]
    for damage in (own.damage for own in tracks if own.damage):
        say_once(damage)
    timings = timings_of(tracks, strict=True)
    for file, timing, copy in zip(files, timings, copies, strict=False):
        _write(file, timing, copy)
    return [
        {"file": str(file), "offset": own.offset / SAMPLE_RATE, "drift_ppm": own.drift * 1e6}
        for file, own in zip(files, timings, strict=True)
    ]


def _write(file: Path, timing: Timing, copy: Path) -> None:
    with open_audio(file) as audio:
        frames = held(audio.blocks(apart=True))
    kind = "WAV" if timing.at(len(frames)) * frames.shape[1] * 3 < 4e9 else "RF64"
    try:
        with (
            replacing(copy) as target,
            soundfile.SoundFile(
                target, "w", SAMPLE_RATE, frames.shape[1], "PCM_24", format=kind
            ) as sound,
        ):
            for part in timing.applied(frames):
                sound.write(part.clip(-1, 1))
    except soundfile.SoundFileError as error:
        raise OutputError(f"cannot write {copy}; the disk may be full") from error
