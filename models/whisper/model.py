"""A loaded Whisper, as a recogniser and as a language model."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import torch
from torch import Tensor

from switchscribe.core.audio import FRAME, WINDOW, Floats, Samples, levelled
from switchscribe.core.segments import Word
from switchscribe.models.allocator import release_freed_memory
from switchscribe.models.recogniser import CELL, Identified, Request, Slices
from switchscribe.models.whisper.alignment import timed_words
from switchscribe.models.whisper.checkpoint import Checkpoint
from switchscribe.models.whisper.features import Features
from switchscribe.models.whisper.kernels import Kernels, Weights
from switchscribe.models.whisper.network import Decoder, Encoder
from switchscribe.models.whisper.search import FRAMES, Decoded, Search
from switchscribe.models.whisper.vocabulary import Vocabulary

CPU_CACHE_BYTES = 800 << 20
MOST_CPU_ROWS = 12  # beyond this, reading the weights once for many rows gains nothing more
MOST_GPU_ROWS = 128
GPU_ENCODER_ROWS = 16
SHORT_WINDOWS = WINDOW // 3, WINDOW // 2


class Whisper:
    def __init__(
        self,
        name: str,
        checkpoint: Checkpoint,
        weights: Weights,
        kernels: Kernels,
        static: bool | None = None,
    ) -> None:
        """`static` decodes with the fixed shapes of a GPU, and is the default there."""
        self.name, self.checkpoint, self.kernels = name, checkpoint, kernels
        self.setup = f"torch, {kernels.device.type}, {kernels.precision}"
        self.vocabulary = Vocabulary(checkpoint.folder)
        self.languages: Sequence[str] = tuple(self.vocabulary.languages)
        self._features = Features(checkpoint.mel_bins, kernels.device)
        self._encoder = Encoder(checkpoint, weights, kernels)
        self._decoder = Decoder(checkpoint, weights, kernels)
        self._on_gpu = kernels.device.type == "cuda"
        self._static = self._on_gpu if static is None else static
        self.search: Search | None = None
        self.batch_size = self._rows_that_fit()

    def recognise(self, requests: Sequence[Request]) -> list[list[Word]]:
        if not self._on_gpu:
            release_freed_memory()
        prompts = [self.vocabulary.prompt_for(request) for request in requests]
        decodes = self.decode(
            [request.samples for request in requests], prompts, list(map(self._window, requests))
        )
        return [
            timed_words(decoded, self.vocabulary, request.language, len(request.samples))
            for decoded, request in zip(decodes, requests, strict=True)
        ]

    @torch.inference_mode()
    def decode(
        self, batch: Sequence[Samples], prompts: Sequence[list[int]], windows: Sequence[int] = ()
    ) -> list[Decoded]:
        if self.search is None or self.search.capacity < len(batch):
            self.search = None  # frees the old buffers before the new ones are made
            self.search = Search(
                self.checkpoint,
                self.vocabulary,
                self._decoder,
                self.kernels,
                len(batch),
                self._static,
            )
        # Neighbouring rows with the very same audio share one pass of the encoder.
        groups = [list(rows) for _, rows in groupby(range(len(batch)), lambda row: id(batch[row]))]
        for first, encoded in self._encode(
            [batch[rows[0]] for rows in groups], [windows[rows[0]] for rows in groups if windows]
        ):
            own = groups[first : first + len(encoded)]
            self.search.hear(own[0][0], encoded[[i for i, rows in enumerate(own) for _ in rows]])
        return self.search.decode(prompts)

    @torch.inference_mode()
    def identify(self, requests: Sequence[Slices]) -> list[Identified]:
        results: list[Identified] = []
        for row, encoded in self._encode([levelled(request.samples) for request in requests]):
            slices = [request.frames for request in requests[row : row + len(encoded)]]
            features = (
                torch.unflatten(encoded, 1, (-1, CELL // FRAME)).mean(2).float().cpu().numpy()
            )
            results += map(Identified, self._languages(encoded, slices), features)
        return results

    def _languages(
        self, encoded: Tensor, slices: Sequence[Sequence[tuple[int, int]]]
    ) -> list[Floats]:
        """The decoder's first step, once a slice, each seeing only its own frames."""
        device, most = self.kernels.device, max(map(len, slices))
        filled = [[*own, *[own[0]] * (most - len(own))] for own in slices]
        starts, ends = torch.tensor(filled, device=device)[:, None, :, :, None].unbind(3)
        frames = torch.arange(encoded.shape[1], device=device)
        mask = torch.where((frames >= starts) & (frames < ends), 0, -torch.inf)
        mask = mask.to(self.kernels.dtype)

        def cross(layer: int, query: Tensor) -> Tensor:
            key, value = self._decoder.audio_keys_values(layer, encoded)
            return self.kernels.attend(query, key, value, mask)

        tokens = torch.full((len(slices), most), self.vocabulary.start, device=device)
        # A first token can attend only to itself, which gives its own value.
        states = self._decoder(tokens, torch.zeros_like(tokens), lambda _, q, k, v: v, cross)
        logits = self._decoder.logits(states)[..., list(self.vocabulary.languages.values())]
        probabilities = logits.softmax(-1).cpu().numpy()
        return [row[: len(own)] for row, own in zip(probabilities, slices, strict=True)]

    def _encode(
        self, batch: Sequence[Samples], windows: Sequence[int] = ()
    ) -> Iterator[tuple[int, Tensor]]:
        """Groups of encoded rows, each with its first row. One window fills a CPU's caches."""
        size = GPU_ENCODER_ROWS if self._on_gpu else 1
        for row in range(0, len(batch), size):
            window = max(windows[row : row + size], default=WINDOW)
            encoded = self._encoder(self._features(batch[row : row + size], window))
            # Attention gives the same over copies of its keys, so the decoder keeps its shapes.
            yield row, encoded.repeat(1, WINDOW // window, 1)

    def _window(self, request: Request) -> int:
        """A short window is several times cheaper on a CPU, but the decoder stops less reliably
        in it. That is a good trade for second tries, which are brief and often not even words."""
        if self._on_gpu or not request.second_try:
            return WINDOW
        fitting = (size for size in SHORT_WINDOWS if len(request.samples) <= 0.7 * size)
        return next(fitting, WINDOW)

    def _rows_that_fit(self) -> int:
        checkpoint = self.checkpoint
        values = 2 * checkpoint.decoder_layers * (FRAMES + checkpoint.max_tokens) * checkpoint.width
        scores = len(checkpoint.alignment_heads) * FRAMES * checkpoint.max_tokens // 2
        row_bytes = values * self.kernels.dtype.itemsize + scores * 4
        if not self._on_gpu:
            return min(max(CPU_CACHE_BYTES // row_bytes, 1), MOST_CPU_ROWS)
        free_bytes, _ = torch.cuda.mem_get_info(self.kernels.device)
        rows = min(max(free_bytes // 3 // row_bytes, 1), MOST_GPU_ROWS)
        return 1 << (rows.bit_length() - 1)
