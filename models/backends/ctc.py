"""CTC models through transformers: wav2vec2, XLS-R, MMS and their kin."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import langcodes
import torch
from safetensors.torch import load_file
from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer

from switchscribe.core.audio import FRAME, SAMPLE_RATE
from switchscribe.core.errors import ModelError, UsageError
from switchscribe.core.languages import CODES
from switchscribe.models.backends.pretrained import network, quieten, setup_of
from switchscribe.models.backends.simple import Mark, Simple, loading, stated_languages
from switchscribe.models.cache import read_json
from switchscribe.models.catalogue import entry_of, is_folder
from switchscribe.models.hub import hub_file, repository_of
from switchscribe.models.recogniser import Can, Request
from switchscribe.models.whisper.kernels import Kernels

# Where MMS does not go by the plain three-letter code.
ADAPTERS = {
    "az": "azj-script_latin",
    "jw": "jav",
    "lv": "lav",
    "ms": "zlm",
    "ne": "npi",
    "no": "nob",
    "sr": "srp-script_cyrillic",
    "sw": "swh",
    "ur": "urd-script_arabic",
    "uz": "uzb-script_latin",
    "yue": "yue-script_traditional",
    "zh": "cmn-script_simplified",
}
TAIL = 2 * FRAME  # a letter is marked as it begins, and goes on sounding


class Ctc(Simple):
    can = Can.TIMES | Can.PROBABILITIES | Can.PARTIALS

    def __init__(
        self,
        name: str,
        folder: Path,
        kernels: Kernels,
        routed: Sequence[str],
        wanted: Sequence[str],
    ) -> None:
        """`routed` are the languages that the user says it has, and `wanted` those to be heard."""
        quieten()
        self.name, self.setup, self._kernels = name, setup_of(kernels), kernels
        with loading(folder):
            self._adapters = adapters_of(name, folder, wanted)
            entry = entry_of(name)
            known = list(self._adapters) or (entry.languages if entry else ())
            self.languages = stated_languages(name, known, routed)
            self._features: Any = AutoFeatureExtractor.from_pretrained(folder)
            first = {"target_lang": min(self._adapters.values())[0]} if self._adapters else {}
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, **first)
            self._model = network(AutoModelForCTC, folder, kernels)
        self._adapted: str | None = None

    @torch.inference_mode()
    def _hear(self, request: Request) -> tuple[str, Sequence[Mark]]:
        if self._adapters and self._adapted != request.language:
            self._adapt(request.language)
        inputs = self._features(request.samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        logits = self._model(**inputs.to(self._kernels.device, self._kernels.dtype)).logits[0]
        likelihoods, tokens = (own.tolist() for own in logits.float().log_softmax(-1).max(-1))
        step, tokenizer, marks = len(request.samples) / len(tokens), self._tokenizer, []
        delimiter = getattr(tokenizer, "word_delimiter_token", None)
        special = set(tokenizer.all_special_ids)
        for token, own in groupby(range(len(tokens)), tokens.__getitem__):
            frames, piece = list(own), tokenizer.convert_ids_to_tokens(token)
            if piece == delimiter or token not in special:
                letters = " " if piece == delimiter else piece.replace("▁", " ")
                start, end = round(frames[0] * step), round((frames[-1] + 1) * step) + TAIL
                marks.append(Mark(start, end, letters, max(likelihoods[n] for n in frames)))
        return "".join(mark.letters for mark in marks).lower(), marks

    def _adapt(self, language: str) -> None:
        """The library's own call would look for the file on the hub each time."""
        key, file = self._adapters[language]
        with loading(file):
            weights = load_file(file)
            width, head = len(weights["lm_head.bias"]), self._model.lm_head
            self._model.lm_head = torch.nn.Linear(head.in_features, width).to(head.weight)
            if unknown := self._model.load_state_dict(weights, strict=False).unexpected_keys:
                raise ModelError(f"{file} is no adapter of {self.name}: it has {unknown[0]}")
            self._tokenizer.set_target_lang(key)
        self._adapted = language


def adapters_of(name: str, folder: Path, wanted: Sequence[str]) -> dict[str, tuple[str, Path]]:
    """Of MMS, for each language: its name there, and its weights, which are downloaded."""
    vocabularies = read_json(folder / "vocab.json")
    keys = {code: ADAPTERS.get(code) or _three_letters(code) for code in sorted(CODES)}
    offered = {c: key for c, key in keys.items() if isinstance(vocabularies.get(key), dict)}
    needed = {code: key for code, key in offered.items() if code in wanted or not wanted}
    if offered and not needed:
        raise UsageError(f"{name} does not know the language {', '.join(wanted)}; choose another")
    files = {code: f"adapter.{key}.safetensors" for code, key in needed.items()}
    return {
        code: (
            needed[code],
            folder / file if is_folder(name) else hub_file(repository_of(name), file),
        )
        for code, file in files.items()
        if not is_folder(name) or (folder / file).exists()
    }


def _three_letters(code: str) -> str:
    return langcodes.Language.get(code, normalize=False).to_alpha3()
