"""A voice as a vector, from a WeSpeaker or 3D-Speaker network in ONNX."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from switchscribe.core.audio import SAMPLE_RATE, Floats, Samples, levelled, to_samples
from switchscribe.core.errors import ModelError, first_line
from switchscribe.models.hub import hub_file
from switchscribe.models.onnx import across_cores, open_session

# CAM++ needs about a third of the arithmetic of WeSpeaker's ResNet34.
DEFAULT = "Wespeaker/wespeaker-voxceleb-campplus-LM", "voxceleb_CAM++_LM.onnx"
MEL_BINS = 80
SHORTEST = to_samples(0.3)  # less is repeated: the networks pool over several of their own steps
# The two families differ in their input's name. With it go a scale of the samples and a taper.
FAMILIES = {"feats": (32768, "hamming"), "feature": (1, "povey")}


class Embedder:
    def __init__(self, path: Path | None = None) -> None:
        self._path = path = path.expanduser() if path else hub_file(*DEFAULT)
        if not path.is_file():
            raise ModelError(f"the speaker model {path} is no file; give one that ends in .onnx")
        self.name = path.name
        self._session = open_session(path)
        inputs = [node.name for node in self._session.get_inputs()]
        if len(inputs) != 1 or inputs[0] not in FAMILIES:
            raise ModelError(
                f"{path} takes {', '.join(inputs)}, so it is neither WeSpeaker's model (feats) "
                "nor 3D-Speaker's (feature)"
            )
        self._input = inputs[0]
        try:
            noise = np.random.default_rng(0).standard_normal(SHORTEST, np.float32)
            self.width = len(self._embed(noise))
        except Exception as error:  # onnxruntime's errors have no common class
            message = f"{path} must take any number of frames of {MEL_BINS} filters"
            raise ModelError(f"{message}: {first_line(error)}") from error

    @cached_property
    def fingerprint(self) -> str:
        """Vectors can be compared only if this is the same."""
        with self._path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def embed(self, clips: Sequence[Samples]) -> list[Floats]:
        """A vector of length one for each."""
        return across_cores(self._embed, clips)

    def features(self, samples: Samples) -> Floats:
        """(10 ms steps, filters): Kaldi's filter bank, less its mean over time."""
        import kaldi_native_fbank as kaldi

        scale, taper = FAMILIES[self._input]
        options = kaldi.FbankOptions()
        options.frame_opts.dither, options.frame_opts.window_type = 0, taper
        options.mel_opts.num_bins = MEL_BINS
        bank = kaldi.OnlineFbank(options)
        bank.accept_waveform(SAMPLE_RATE, (levelled(samples) * scale).tolist())
        logs = np.stack([bank.get_frame(index) for index in range(bank.num_frames_ready)])
        return np.asarray(logs - logs.mean(0), np.float32)

    def _embed(self, samples: Samples) -> Floats:
        features = self.features(np.resize(samples, max(len(samples), SHORTEST)))
        vector = np.nan_to_num(self._session.run(None, {self._input: features[None]})[0].ravel())
        return np.asarray(vector / (np.linalg.norm(vector) + 1e-9), np.float32)
