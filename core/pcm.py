"""Audio as microphones give it and as it is sent and stored: interleaved 16-bit little-endian."""

from dataclasses import dataclass

import numpy as np

from switchscribe.core.audio import SAMPLE_RATE, Floats
from switchscribe.core.errors import UsageError

RATES = range(8_000, 192_001)
MOST_CHANNELS = 8  # all that FLAC can hold
FULL_SCALE = 32_768


@dataclass(frozen=True)
class PcmFormat:
    """A frame is one sample of each channel."""

    sample_rate: int = SAMPLE_RATE
    channels: int = 1

    def __post_init__(self) -> None:
        if self.sample_rate not in RATES:
            raise UsageError(f"the sample rate must be from {RATES[0]} to {RATES[-1]} Hz")
        if self.sample_rate > 65_535 and self.sample_rate % 10:  # FLAC could not store it
            raise UsageError("a sample rate above 65535 Hz must be a multiple of 10")
        if not 1 <= self.channels <= MOST_CHANNELS:
            raise UsageError(f"there must be from 1 to {MOST_CHANNELS} channels")

    @property
    def frame_bytes(self) -> int:
        return 2 * self.channels

    def count(self, chunk: "Chunk") -> int:
        """The frames in it."""
        if isinstance(chunk, Lost):
            return chunk.frames
        frames, rest = divmod(len(chunk), self.frame_bytes)
        if rest:
            raise UsageError(
                f"{len(chunk)} bytes are no whole number of frames; "
                f"{self.channels} channel(s) of 16 bits need a multiple of {self.frame_bytes}"
            )
        return frames

    def floats(self, pcm: bytes) -> Floats:
        """(frames, channels)."""
        values = np.frombuffer(pcm, "<i2").reshape(-1, self.channels)
        return values.astype(np.float32) / np.float32(FULL_SCALE)

    def to_samples(self, frames: int) -> int:
        """To the pipeline's 16 kHz."""
        return frames * SAMPLE_RATE // self.sample_rate

    def to_frames(self, samples: int) -> int:
        return samples * self.sample_rate // SAMPLE_RATE


@dataclass(frozen=True)
class Lost:
    """Frames that a source could not deliver. They are stored as silence, and marked as a gap."""

    frames: int
    reason: str


Chunk = bytes | Lost


def to_pcm(samples: Floats) -> bytes:
    return (samples * FULL_SCALE).round().clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()
