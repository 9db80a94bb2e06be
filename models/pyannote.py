"""Any pipeline or segmentation checkpoint of pyannote.audio, as a source of speakers' activity."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from switchscribe.core.audio import FRAME, SAMPLE_RATE, Floats, Samples, to_frames, to_samples
from switchscribe.core.errors import ModelError, first_line
from switchscribe.models.activity import on_frames


class Checkpoint:
    """A model that hears one window at a time."""

    def __init__(self, name: str, device: str) -> None:
        self._model, self._device = _load("Model", name, device).eval(), device
        task = self._model.specifications
        if isinstance(task, tuple) or task.resolution.name != "FRAME":
            raise ModelError(f"{name} is no segmentation model: it does not label frames")
        self.span = to_samples(task.duration) // FRAME * FRAME
        self._powerset = None
        if task.powerset:
            from pyannote.audio.utils.powerset import Powerset

            self._powerset = Powerset(len(task.classes), task.powerset_max_classes)

    @torch.inference_mode()
    def detect(self, windows: Sequence[Samples]) -> list[Floats]:
        """(frames, people) for each."""
        padded = np.stack([np.pad(samples, (0, self.span - len(samples))) for samples in windows])
        audio = torch.from_numpy(padded)[:, None]
        if self._model.audio.sample_rate != SAMPLE_RATE:
            audio = torch.stack([self._model.audio(_file(row))[0] for row in audio])
        scores = self._model(audio.to(self._device)).cpu()
        if self._powerset is not None:
            scores = self._powerset.to_multilabel(scores, soft=True)
        field = self._model.receptive_field
        centre, step = field[0].middle * SAMPLE_RATE, field.step * SAMPLE_RATE
        return [
            on_frames(own, centre, step, len(samples))
            for own, samples in zip(scores.numpy(), windows, strict=True)
        ]


class Pipeline:
    """One that takes audio of any length, and gives turns."""

    span = None

    def __init__(self, name: str, device: str) -> None:
        self._name, self._pipeline = name, _load("Pipeline", name, device)

    def detect(self, stretches: Sequence[Samples]) -> list[Floats]:
        """(frames, people) for each, in ones and zeros."""
        return [self._detect(samples) for samples in stretches]

    def _detect(self, samples: Samples) -> Floats:
        with warnings.catch_warnings(action="ignore"):
            result = self._pipeline(_file(torch.from_numpy(samples)[None]))
        turns = getattr(result, "speaker_diarization", result)
        if not hasattr(turns, "itertracks"):
            raise ModelError(f"the pipeline {self._name} gives no turns")
        labels = turns.labels()
        activity = np.zeros((-(-len(samples) // FRAME), len(labels) or 1), np.float32)
        for turn, _, label in turns.itertracks(yield_label=True):
            activity[max(to_frames(turn.start), 0) : to_frames(turn.end), labels.index(label)] = 1
        return activity


def _file(waveform: torch.Tensor) -> dict[str, Any]:
    return {"waveform": waveform, "sample_rate": SAMPLE_RATE}


def _load(kind: str, name: str, device: str) -> Any:
    """The hub's client finds the user's token by itself."""
    os.environ["PYANNOTE_METRICS_ENABLED"] = "0"  # its telemetry is on by default
    path = Path(name).expanduser()
    cure = "check the name; a gated one needs its terms accepted, and your token in HF_TOKEN"
    try:
        with warnings.catch_warnings(action="ignore"):  # of decoders, which it does not need here
            import pyannote.audio
    except (ImportError, OSError) as error:
        message = "its torchaudio must be built as torch is, both for the CPU or both for CUDA"
        raise ModelError(
            f"cannot import pyannote.audio ({first_line(error)}); {message}"
        ) from error
    try:
        with warnings.catch_warnings(action="ignore"):  # of the versions that it was trained with
            loaded = getattr(pyannote.audio, kind).from_pretrained(path if path.exists() else name)
    except Exception as error:  # whatever its many libraries raise
        raise ModelError(f"pyannote cannot load {name} ({first_line(error)}); {cure}") from error
    if loaded is None:
        raise ModelError(f"pyannote cannot load {name}; {cure}")
    return loaded.to(torch.device(device))
