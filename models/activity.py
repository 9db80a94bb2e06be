"""Who is speaking within ten seconds, from pyannote's segmentation-3.0."""

from collections.abc import Sequence

import numpy as np

from switchscribe.core.audio import FRAME, Floats, Samples, levelled, to_samples
from switchscribe.models.hub import hub_file
from switchscribe.models.onnx import across_cores, open_session

SOURCE = "onnx-community/pyannote-segmentation-3.0", "onnx/model.onnx"
SPAN = to_samples(10)
STEP, FIELD = 270, 991  # samples from one output to the next, and that each one hears
# Its classes are sets of up to two out of three people: none, A, B, C, AB, AC, BC.
MEMBERS = np.array([[0, 1, 0, 0, 1, 1, 0], [0, 0, 1, 0, 1, 0, 1], [0, 0, 0, 1, 0, 1, 1]], bool)


class ActivityModel:
    span = SPAN

    def __init__(self) -> None:
        self._session = open_session(hub_file(*SOURCE))

    def detect(self, windows: Sequence[Samples]) -> list[Floats]:
        """(frames, people): the probability that each speaks. Their order differs by window."""
        return across_cores(self._detect, windows)

    def _detect(self, samples: Samples) -> Floats:
        padded = np.pad(levelled(samples), (0, SPAN - len(samples)))
        (logs,) = self._session.run(None, {"input_values": padded[None, None]})[0]
        return on_frames((np.exp(logs)[:, None] * MEMBERS).sum(2), FIELD / 2, STEP, len(samples))


def on_frames(values: Floats, first_centre: float, step: float, samples: int) -> Floats:
    """A network's outputs along time, brought to the frames of so many samples."""
    centres = np.arange(0, samples, FRAME) + FRAME / 2
    nearest = ((centres - first_centre) / step).round().astype(int)
    return np.asarray(values.take(nearest, 0, mode="clip"), np.float32)
