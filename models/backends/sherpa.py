"""SenseVoice, Paraformer and WeNet's CTC models, through sherpa-onnx."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import sherpa_onnx
import torch

from switchscribe.core.audio import SAMPLE_RATE, to_samples
from switchscribe.core.errors import ModelError
from switchscribe.models.backends.simple import Mark, Simple, loading, stated_languages
from switchscribe.models.catalogue import entry_of
from switchscribe.models.onnx import open_session
from switchscribe.models.recogniser import Can, Request

SENSE_VOICE = "en", "ja", "ko", "yue", "zh"
_FEATURES = {"vocab_size", "lfr_window_size", "lfr_window_shift", "neg_mean", "inv_stddev"}
# What each needs in its file. Where something lacks, the library ends the process.
FAMILIES = {
    "SenseVoice": _FEATURES
    | {"with_itn", "without_itn", "normalize_samples", "lang_auto"}
    | {f"lang_{code}" for code in SENSE_VOICE},
    "Paraformer": _FEATURES,
    "WeNet": {"vocab_size", "subsampling_factor"},
}
LONGEST_TOKEN = to_samples(0.4)  # only their starts are known


class Sherpa(Simple):
    def __init__(self, name: str, folder: Path, routed: Sequence[str]) -> None:
        self._file, self._tokens = _network_in(folder), folder / "tokens.txt"
        self._family = family = _family_of(self._file, self._tokens)
        entry = entry_of(name)
        known = SENSE_VOICE if family == "SenseVoice" else entry.languages if entry else ()
        self.name, self.setup = name, f"sherpa-onnx, {family}, cpu"
        self.languages = stated_languages(name, known, routed)
        self.can = Can(0) if family == "Paraformer" else Can.TIMES | Can.PARTIALS
        self._recogniser = cache(self._load)
        self._recogniser_for(next((own for own in routed if own in self.languages), "zh"))

    def _recogniser_for(self, language: str) -> Any:
        """SenseVoice is told its language when it is loaded."""
        return self._recogniser(language if self._family == "SenseVoice" else "")

    def _load(self, language: str) -> Any:
        make, parts = sherpa_onnx.OfflineRecognizer, (str(self._file), str(self._tokens))
        threads = torch.get_num_threads()
        with loading(self._file.parent):
            if language:  # its normalised form is the one with punctuation
                return make.from_sense_voice(*parts, threads, language=language, use_itn=True)
            return (make.from_wenet_ctc if self._family == "WeNet" else make.from_paraformer)(
                *parts, threads
            )

    def _hear(self, request: Request) -> tuple[str, Sequence[Mark]]:
        recogniser = self._recogniser_for(request.language)
        stream = recogniser.create_stream()
        stream.accept_waveform(SAMPLE_RATE, request.samples)
        recogniser.decode_stream(stream)
        result = stream.result
        starts = [to_samples(max(own, 0)) for own in result.timestamps]
        ends = (
            min(b, a + LONGEST_TOKEN) for a, b in zip(starts, [*starts[1:], 1 << 30], strict=False)
        )
        marks = list(map(Mark, starts, ends, result.tokens))
        text = result.text.replace("<unk>", " ").replace("▁", " ")
        return text.lower() if self._family == "WeNet" else text, marks


def _network_in(folder: Path) -> Path:
    files = [folder / "model.int8.onnx", folder / "model.onnx", *sorted(folder.glob("*.onnx"))]
    return next(file for file in files if file.exists())


def _family_of(file: Path, tokens: Path) -> str:
    stated = open_session(file).get_modelmeta().custom_metadata_map
    kind = stated.get("model_type", "").lower().replace("_", "").replace("-", "")
    fitting = (
        own for own, keys in FAMILIES.items() if own.lower() in kind and keys <= stated.keys()
    )
    if not (family := next(fitting, None)):
        raise ModelError(
            f"{file} is no SenseVoice, Paraformer or WeNet model as sherpa-onnx exports them"
        )
    if (lines := len(tokens.read_bytes().splitlines())) < int(stated["vocab_size"]):
        raise ModelError(f"{tokens} has {lines} tokens, and its model {stated['vocab_size']}")
    return family
