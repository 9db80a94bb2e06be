"""A meeting's audio: raw and append-only while it runs, FLAC after."""

import hashlib
import os
from pathlib import Path

import numpy as np
import soundfile

from switchscribe.core.audio import Block
from switchscribe.core.errors import OutputError
from switchscribe.core.pcm import PcmFormat
from switchscribe.devices.conversion import Converter
from switchscribe.devices.profiles import Layout
from switchscribe.disk import open_private, sync_folder, write_at, writing
from switchscribe.pacing import quietest

FRAMES_A_WRITE = 1 << 18


class Recording:
    def __init__(self, path: Path, format: PcmFormat, layout: Layout | None = None) -> None:
        self._path, self.format, self.layout = path, format, layout
        self._file = open(open_private(path), "r+b", buffering=0)  # noqa: PTH123, SIM115
        self.frames = path.stat().st_size // format.frame_bytes
        self.synced = 0  # frames that would outlast a power cut
        self.sync()

    @property
    def end_sample(self) -> int:
        return self.format.to_samples(self.frames)

    def append(self, pcm: bytes) -> None:
        count = self.format.count(pcm)
        with writing(self._path):
            write_at(self._file.fileno(), pcm, self.frames * self.format.frame_bytes)
        self.frames += count

    def append_silence(self, frames: int) -> None:
        with writing(self._path):
            self._file.truncate((self.frames + frames) * self.format.frame_bytes)
        self.frames += frames

    def sync(self) -> None:
        frames = self.frames
        with writing(self._path):
            os.fsync(self._file.fileno())
        self.synced = max(self.synced, frames)

    def read(self, start_sample: int, end_sample: int) -> bytes:
        size = self.format.frame_bytes
        start, end = (self.format.to_frames(s) * size for s in (start_sample, end_sample))
        return os.pread(self._file.fileno(), end - start, start)

    def quietest(self, start_sample: int, end_sample: int) -> int:
        """The best place in this stretch to hand over from one pipeline to another."""
        samples = Playback(self, start_sample).to(end_sample, last=True).samples
        return start_sample + quietest(samples)

    def close(self) -> None:
        self._file.close()


class Playback:
    """Reads on from a place, which becomes sample 0."""

    def __init__(self, recording: Recording, start_sample: int) -> None:
        self._recording, self.position = recording, start_sample
        format = recording.format
        self._convert = Converter(format.sample_rate, [""] * format.channels, recording.layout)

    def to(self, end_sample: int, last: bool) -> Block:
        pcm = self._recording.read(self.position, end_sample)
        self.position = end_sample
        return self._convert(self._recording.format.floats(pcm), last)


def compress(pcm: Path, format: PcmFormat, flac: Path) -> None:
    """The FLAC file gets its name only after it has been read back as the very same samples."""
    draft = flac.with_name(f".{flac.name}")
    written, read = hashlib.sha1(), hashlib.sha1()
    try:
        with writing(flac), pcm.open("rb") as source, open(open_private(draft), "r+b") as target:  # noqa: PTH123
            target.truncate(0)
            with soundfile.SoundFile(
                draft, "w", format.sample_rate, format.channels, "PCM_16", format="FLAC"
            ) as sound:
                while len(part := source.read(FRAMES_A_WRITE * format.frame_bytes)):
                    part = part[: len(part) - len(part) % format.frame_bytes]
                    written.update(part)
                    sound.write(np.frombuffer(part, "<i2").reshape(-1, format.channels))
            for block in soundfile.blocks(draft, FRAMES_A_WRITE, dtype="int16"):
                read.update(block.astype("<i2").tobytes())
            if read.digest() != written.digest():
                raise OutputError(f"cannot write {flac}: it does not read back whole")
            os.fsync(target.fileno())
            draft.replace(flac)
            sync_folder(flac.parent)
    except soundfile.SoundFileError as error:
        raise OutputError(f"cannot write {flac}; the disk may be full") from error
    finally:
        draft.unlink(missing_ok=True)
