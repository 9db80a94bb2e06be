"""Whisper on CTranslate2, through faster-whisper."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from switchscribe.core.audio import FRAME, WINDOW
from switchscribe.core.errors import ModelError, first_line
from switchscribe.core.extras import require
from switchscribe.core.segments import Word
from switchscribe.models.cache import building, cache_path
from switchscribe.models.recogniser import WHISPER, Request
from switchscribe.models.whisper.checkpoint import Checkpoint
from switchscribe.models.whisper.features import HOP
from switchscribe.models.whisper.loops import loop_start
from switchscribe.models.whisper.vocabulary import Vocabulary


def converted_folder(folder: Path) -> Path:
    """The checkpoint in CTranslate2's format, converted and cached if it is not."""
    require("faster_whisper", extra="faster-whisper")
    if (folder / "model.bin").exists():
        return folder
    path = cache_path(Checkpoint.read(folder).weight_files, "ctranslate2")
    if not path.exists():
        require("transformers", extra="faster-whisper")
        from ctranslate2.converters import TransformersConverter

        extras = ["tokenizer.json", "preprocessor_config.json"]
        try:
            with building(path) as draft:
                converter = TransformersConverter(str(folder), copy_files=extras)
                converter.convert(str(draft), quantization="float16")  # as OpenAI published them
        except (OSError, ValueError) as error:
            message = f"cannot convert {folder} for faster-whisper: {first_line(error)}"
            raise ModelError(message) from error
    return path


class FasterWhisper:
    batch_size = 8
    can = WHISPER

    def __init__(self, name: str, folder: Path, device: str, precision: str) -> None:
        folder = converted_folder(folder)
        import ctranslate2
        from faster_whisper import WhisperModel

        if device == "auto":
            device = "cuda" if ctranslate2.get_cuda_device_count() else "cpu"
        if precision == "auto":
            precision = "float16" if device == "cuda" else "int8"
        self._vocabulary = Vocabulary(folder)
        try:
            self._whisper = WhisperModel(
                str(folder), device, compute_type=precision, cpu_threads=torch.get_num_threads()
            )
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"faster-whisper cannot load {name}: {first_line(error)}") from error
        self.name, self.setup = name, f"faster-whisper, {device}, {precision}"
        self.languages: Sequence[str] = tuple(self._vocabulary.languages)

    def recognise(self, requests: Sequence[Request]) -> list[list[Word]]:
        # CTranslate2 wants the prompts of a batch to be equally long.
        results: dict[int, list[Word]] = {}
        kinds = [(r.prompt, r.brief, r.plain, r.beam, tuple(r.settled)) for r in requests]
        for kind in set(kinds):
            indices = [index for index, own in enumerate(kinds) if own == kind]
            results.update(
                zip(indices, self._recognise([requests[i] for i in indices]), strict=True)
            )
        return [results[index] for index in range(len(requests))]

    def _recognise(self, requests: Sequence[Request]) -> list[list[Word]]:
        vocabulary, network = self._vocabulary, self._whisper.model
        padded = [np.pad(r.samples, (0, WINDOW - len(r.samples))) for r in requests]
        features = [self._whisper.feature_extractor(p)[:, : WINDOW // HOP] for p in padded]
        encoded = self._whisper.encode(np.stack(features))
        if any(request.among for request in requests):
            requests = list(map(_with_language, requests, network.detect_language(encoded)))
        settled = vocabulary.spell(requests[0].settled)
        prompts = [vocabulary.prompt_for(request) + settled for request in requests]
        decodes = []
        results = network.generate(encoded, prompts, beam_size=requests[0].beam)
        for request, result in zip(requests, results, strict=True):
            tokens = result.sequences_ids[0]
            tokens = tokens[
                : request.most_tokens if request.plain else loop_start(tokens, vocabulary.end)
            ]
            decodes.append([token for token in tokens if token < vocabulary.end])

        frames = [max(len(request.samples) // HOP, 2) for request in requests]
        words: list[list[Word]] = [[] for _ in requests]
        for language in {request.language for request in requests}:  # one language a call
            own = [
                d if r.language == language else [] for d, r in zip(decodes, requests, strict=True)
            ]
            aligned = network.align(encoded, vocabulary.prompt(language), own, frames)
            for row, tokens in enumerate(own):
                if tokens:
                    words[row] = self._words(tokens, len(settled), aligned[row], language)
        return words

    def _words(self, tokens: list[int], settled: int, aligned: Any, language: str) -> list[Word]:
        token_path, frame_path = np.array(aligned.alignments).T
        firsts = token_path.searchsorted(np.arange(len(tokens) + 1)).clip(max=len(frame_path) - 1)
        starts = (frame_path[firsts] * FRAME).tolist()
        return [
            Word(
                starts[word.first],
                starts[word.last + 1],
                word.text,
                language,
                float(np.mean(aligned.text_token_probs[word.first : word.last + 1])),
                word.spaced,
            )
            for word in self._vocabulary.words(tokens, language)
            if word.first >= settled
        ]


def _with_language(request: Request, ranked: Sequence[tuple[str, float]]) -> Request:
    codes = (token.strip("<|>") for token, _ in ranked)
    return replace(
        request, language=next((c for c in codes if c in request.among), request.language)
    )
