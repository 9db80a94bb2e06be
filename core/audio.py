"""Audio as the pipeline sees it: mono, 16 kHz, with time counted in samples."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from switchscribe.core.bearings import Bearing

if TYPE_CHECKING:
    from switchscribe.core.segments import SpeakerTurn

SAMPLE_RATE = 16_000
FRAME = 320  # 20 ms, the step of Whisper's encoder; cues and word times share this grid
WINDOW = 30 * SAMPLE_RATE  # the most that Whisper hears at once
ROUNDING = 160  # a source's starts may be off by this many samples without there being a hole
LEVEL = 0.05  # the root mean square of ordinary speech

Floats = NDArray[np.float32]
Samples = Floats  # (samples,), nominally within ±1


def to_samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)


def to_frames(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / FRAME)


def to_seconds(samples: int) -> float:
    return round(samples * 1000 / SAMPLE_RATE) / 1000  # several times quicker than round(..., 3)


def clock(seconds: float) -> str:
    """A time as people read it: 1:02:03.4."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def framed(samples: Samples, size: int = FRAME) -> Floats:
    """(frames, size), with the last frame filled up with zeros."""
    lacking = -len(samples) % size
    return (np.pad(samples, (0, lacking)) if lacking else samples).reshape(-1, size)


def levelled(samples: Samples) -> Samples:
    """Without any offset, and at the level of ordinary speech."""
    centred = np.asarray(samples - samples.mean(), np.float32)
    centred *= LEVEL / (np.sqrt(np.square(centred).mean()) + 1e-9)
    return centred


def smoothed(values: Floats, width: int) -> Floats:
    """The mean of the `width` values around each; `width` is odd."""
    padded = np.pad(values, width // 2, mode="edge")
    return np.convolve(padded, np.full(width, 1 / width, np.float32), "valid").astype(np.float32)


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Start and end of each stretch where `mask` holds."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


@dataclass(frozen=True)
class Block:
    """A stretch of audio. Its start is on the source's clock, so a hole stays a hole."""

    start_sample: int
    samples: Samples
    # The probability of speech in each frame. Sources leave it empty, and the pipeline adds it.
    speech: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    # Who speaks in it, in order, if speakers are labelled. A live block's turns reach some seconds
    # back too, and are the latest opinion on those.
    turns: tuple["SpeakerTurn", ...] = ()
    bearings: tuple[Bearing, ...] = ()  # if its device tells directions

    @property
    def end_sample(self) -> int:
        return self.start_sample + len(self.samples)

    def moved(self, samples: int) -> "Block":
        """For one that comes from a source, and so has no turns."""
        bearings = tuple(own._replace(sample=own.sample + samples) for own in self.bearings)
        return replace(self, start_sample=self.start_sample + samples, bearings=bearings)
