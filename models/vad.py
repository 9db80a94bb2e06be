"""Voice activity, from Silero's network."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from switchscribe.core.audio import FRAME, Floats, Samples, framed
from switchscribe.models.cache import building, cache_path
from switchscribe.models.onnx import CORES, open_session

STEP = 512  # samples that the network takes at a time
CONTEXT = 64  # samples that it wants from before
SPEECH_ON = 0.5
SPEECH_OFF = 0.35  # Silero's own values; the lower one keeps a dip from ending speech


@dataclass(frozen=True)
class VoiceState:
    """What the network remembers of a stream."""

    context: Samples = field(default_factory=lambda: np.zeros(CONTEXT, np.float32))
    memory: Floats = field(default_factory=lambda: np.zeros((2, 1, 1, 128), np.float32))


class VoiceDetector:
    def __init__(self) -> None:
        # Importing silero_vad would set torch to one thread, so only its file is used.
        model = distribution("silero-vad").locate_file(
            "silero_vad/data/silero_vad_16k_sequence.onnx"
        )
        self._session = open_session(_quick(Path(str(model))), max(CORES // 4, 1))

    def detect(
        self, requests: Sequence[tuple[Samples, VoiceState]]
    ) -> list[tuple[Floats, VoiceState]]:
        """For each stream, the probability of speech in each frame, and the state to go on from."""
        return [self._detect(*request) for request in requests]

    def _detect(self, samples: Samples, state: VoiceState) -> tuple[Floats, VoiceState]:
        centres = np.arange(0, len(samples), FRAME) + FRAME / 2
        if not samples.any():
            return np.zeros(len(centres), np.float32), VoiceState()
        steps = framed(samples, STEP)
        contexts = np.vstack([state.context, steps[:-1, -CONTEXT:]])
        inputs = {"input": np.hstack([contexts, steps]), "h": state.memory[0], "c": state.memory[1]}
        speech, *memory = self._session.run(None, inputs)
        speech = np.interp(centres, (np.arange(len(steps)) + 0.5) * STEP, speech)
        return speech.astype(np.float32), VoiceState(steps[-1, -CONTEXT:], np.stack(memory))


def _quick(source: Path) -> Path:
    """Without a cache to write to, Silero's own file gives the same results."""
    if not os.path.exists(path := cache_path([source], "products-1.onnx")):
        from switchscribe.models.vad_graph import rewritten

        with suppress(OSError), building(path) as draft:
            draft.write_bytes(rewritten(source))
    return path if os.path.exists(path) else source
