"""Times the model alone, on random weights, with a set number of tokens for each window."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
import torch

from switchscribe.bench.shapes import write_random
from switchscribe.bench.speed import OURS, Run, alternating
from switchscribe.core.audio import LEVEL, SAMPLE_RATE, WINDOW, Samples, to_seconds
from switchscribe.core.errors import SwitchscribeError, UsageError
from switchscribe.core.extras import require
from switchscribe.models.recogniser import Request
from switchscribe.models.whisper.loading import choose_kernels, load_whisper
from switchscribe.models.whisper.model import Whisper
from switchscribe.models.whisper.search import Opening

FILE_TOKENS, LIVE_TOKENS = 100, 24
LIVE_WINDOW = WINDOW // 3

Row = TypeVar("Row")


@dataclass(frozen=True)
class Forced:
    """With `live`, a row is one meeting's step."""

    shape: str
    rows: int
    tokens: int
    live: bool

    def run(self, device: str, precision: str, peers: Sequence[str], rounds: int) -> Iterator[Run]:
        if set(peers) - {"transformers"}:
            raise UsageError("only transformers can be a peer on random weights")
        kernels, size = choose_kernels(device, precision), LIVE_WINDOW if self.live else WINDOW
        noise = np.random.default_rng(0).standard_normal((self.rows, size), np.float32) * LEVEL
        with TemporaryDirectory() as name:
            write_random(self.shape, folder := Path(name))
            model = load_whisper(self.shape, folder, kernels, cached=False)
            works = {OURS: self._ours(model, list(noise))}
            works |= {own: self._transformers(folder, model, list(noise)) for own in peers}
            for work in works.values():  # compiles, and captures graphs
                work()
            for runner, seconds in alternating(works, rounds):
                yield Run(runner, seconds, self.rows * to_seconds(size))

    def _ours(self, model: Whisper, audio: list[Samples]) -> Callable[[], None]:
        requests = [Request(own, "en", brief=self.live) for own in audio]
        prompt = model.vocabulary.prompt("en", timestamps=False)
        opening = Opening(prompt, most=self.tokens, may_loop=True)

        def work() -> None:
            for batch in _batches(requests, model.batch_size):
                for own in model.decode(batch, lambda *_: opening):
                    self._check(len(own.tokens) - 1)

        return work

    def _transformers(
        self, folder: Path, ours: Whisper, audio: list[Samples]
    ) -> Callable[[], None]:
        """At its best on a GPU: one large batch, with a static cache, which it compiles."""
        require("transformers", extra="faster-whisper")
        import transformers

        device = ours.kernels.device
        dtype = torch.float32 if device.type == "cpu" else ours.kernels.dtype
        model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(folder, dtype=dtype).to(
            device
        )
        extract = transformers.WhisperFeatureExtractor(ours.checkpoint.mel_bins)  # type: ignore[no-untyped-call]
        options = {"min_new_tokens": self.tokens, "max_new_tokens": self.tokens}
        options |= {
            "decoder_start_token_id": ours.vocabulary.start,
            "eos_token_id": ours.vocabulary.end,
        }
        options |= {"cache_implementation": "static"} if device.type == "cuda" else {}  # type: ignore[dict-item]

        def work() -> None:
            for batch in _batches(audio, ours.batch_size):
                heard = extract(
                    batch, sampling_rate=SAMPLE_RATE, return_tensors="pt", device=device.type
                )
                features = heard.input_features.to(device, dtype)
                written = transformers.GenerationMixin.generate(model, features, **options).cpu()
                self._check(written.shape[1] - 1)

        return work

    def _check(self, tokens: int) -> None:
        if tokens != self.tokens:
            raise SwitchscribeError(f"a row has {tokens} tokens, and was to have {self.tokens}")


def _batches(rows: list[Row], most: int) -> list[list[Row]]:
    count = -(-len(rows) // most)
    return [rows[number::count] for number in range(count)]
