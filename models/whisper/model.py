"""A loaded Whisper, as a recogniser and as a language model."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import groupby
from statistics import fmean

import torch
from torch import Tensor

from switchscribe.core.audio import FRAME, WINDOW, Floats, levelled
from switchscribe.core.segments import Word
from switchscribe.models.allocator import release_freed_memory
from switchscribe.models.recogniser import CELL, WHISPER, Can, Identified, Request, Slices
from switchscribe.models.scheduler import give_way
from switchscribe.models.whisper.alignment import timed_words
from switchscribe.models.whisper.audio_cache import attend
from switchscribe.models.whisper.beam import BeamSearch
from switchscribe.models.whisper.branches import Branches, Trail
from switchscribe.models.whisper.checkpoint import Checkpoint
from switchscribe.models.whisper.features import Features
from switchscribe.models.whisper.frames import FRAMES, Frames, frames_for
from switchscribe.models.whisper.kernels import Kernels, Weights
from switchscribe.models.whisper.lexicon import Lexicon
from switchscribe.models.whisper.network import Decoder, Encoder
from switchscribe.models.whisper.search import Decoded, Opening, Search
from switchscribe.models.whisper.spotting import Spotting
from switchscribe.models.whisper.vocabulary import Vocabulary

CPU_CACHE_BYTES = 1000 << 20
MOST_CPU_ROWS = 24  # beyond this, reading the weights once for many rows gains nothing more
MOST_GPU_ROWS = 128
GPU_ENCODER_FRAMES, CPU_ENCODER_FRAMES = 16 * FRAMES, FRAMES // 2  # that are encoded together
GPU_SIZES = WINDOW // 10, WINDOW // 3, WINDOW
MOST_LEXICONS = 64
HALVINGS = 1 / 6, 7 / 12  # how deep in the encoder a rough look joins frames
INVENTED = 0.25  # a translation whose tokens are less likely has little to do with what was said


class Whisper:
    can = WHISPER | Can.TERMS | Can.TEMPERATURE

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
        # Those with a shortened decoder, large-v3-turbo among them, were taught only to transcribe.
        whole = checkpoint.decoder_layers >= checkpoint.encoder_layers
        self.translates = whole and self.vocabulary.multilingual
        self._features = Features(checkpoint.mel_bins, kernels.device)
        self._encoder = Encoder(checkpoint, weights, kernels)
        self._decoder = Decoder(checkpoint, weights, kernels)
        self._beam = BeamSearch(checkpoint, self.vocabulary, self._decoder, kernels.for_tokens)
        self._lexicon = lru_cache(MOST_LEXICONS)(partial(Lexicon, vocabulary=self.vocabulary))
        self._halvings = {int(share * checkpoint.encoder_layers) for share in HALVINGS}
        self._on_gpu = kernels.device.type == "cuda"
        self._static = self._on_gpu if static is None else static
        self.searches: list[Search] = []  # those not in use
        self.batch_size = self._rows_that_fit()

    def recognise(self, requests: Sequence[Request]) -> list[list[Word]]:
        if not (self._on_gpu or all(request.brief for request in requests)):
            release_freed_memory()
        vocabulary, requests = self.vocabulary, list(requests)

        def opening_of(row: int, encoded: Tensor, frames: Frames) -> Opening:
            if among := requests[row].among:
                whole = self._languages([(encoded, frames)], [[(0, FRAMES)]])[0][0]
                likeliest = max(among, key=lambda code: whole[self.languages.index(code)])
                requests[row] = replace(requests[row], language=likeliest)
            request = requests[row]
            opening = Opening(
                vocabulary.prompt_for(request),
                vocabulary.spell(request.settled),
                vocabulary.spell(request.draft),
                request.goes_on,
                request.most_tokens,
                request.plain,
                request.mixed,
                request.temperature,
            )
            revise = partial(self._with_terms, request)
            if request.beam == 1:
                return replace(opening, revise=revise)
            # Its tokens then go through the greedy search in one pass, which gives their times.
            best = self._beam.best(encoded, frames.bias, opening, request.beam)
            likelihoods = [*best.log_probabilities, 0.0][: len(best.tokens) + 1]
            return Opening(
                opening.prompt,
                best.tokens,
                most=len(best.tokens),
                revise=lambda own, trail: revise(
                    replace(own, log_probabilities=likelihoods), trail
                ),
            )

        decodes = self.decode(requests, opening_of)
        return [
            timed_words(
                own, vocabulary, r.language, len(r.samples), len(vocabulary.spell(r.settled))
            )
            for own, r in zip(decodes, requests, strict=True)
        ]

    def _with_terms(self, request: Request, decoded: Decoded, trail: Trail) -> Decoded:
        if not request.terms:
            return decoded
        branches, vocabulary = (
            Branches(trail, self._decoder, self.kernels.for_tokens),
            self.vocabulary,
        )
        spotting = Spotting(decoded, branches, vocabulary, request.language)
        firm = len(vocabulary.spell(request.settled))
        return spotting.revised(self._lexicon(request.terms), firm)

    def translate(self, requests: Sequence[Request]) -> list[str]:
        vocabulary = self.vocabulary
        openings = [
            Opening(vocabulary.prompt_to_translate(request.language), most=request.most_tokens)
            for request in requests
        ]
        return [
            " ".join(word.text for word in vocabulary.words(own.tokens, "en"))
            if fmean(own.log_probabilities) >= math.log(INVENTED)
            else ""
            for own in self.decode(requests, lambda row, *_: openings[row])
        ]

    @torch.inference_mode()
    def decode(
        self, requests: Sequence[Request], opening_of: Callable[[int, Tensor, Frames], Opening]
    ) -> list[Decoded]:
        """`opening_of` is asked for each row once that is encoded, and is given the encoding."""
        search, openings = self._idle_search(len(requests)), {}
        search.expect(max(len(self._frames(request)) for request in requests))
        # Neighbouring rows with the very same audio share one pass of the encoder.
        rows = range(len(requests))
        groups = [list(own) for _, own in groupby(rows, lambda row: id(requests[row].samples))]
        for numbers, encoded, frames in self._encode([requests[own[0]] for own in groups]):
            copies = {row: index for index, own in enumerate(numbers) for row in groups[own]}
            search.hear(list(copies), encoded[list(copies.values())], frames.bias)
            for row, index in copies.items():
                openings[row] = opening_of(row, encoded[index : index + 1], frames)
        decodes = search.decode([openings[row] for row in rows])
        self.searches.append(search)
        return decodes

    def _idle_search(self, rows: int) -> Search:
        """Live work that interrupts a batch finds that one's buffers taken, and gets its own."""
        self.searches.sort(key=lambda search: search.capacity)
        if (index := sum(search.capacity < rows for search in self.searches)) < len(self.searches):
            return self.searches.pop(index)
        del self.searches[-1:]  # frees the old buffers before the new ones are made
        parts = self.checkpoint, self.vocabulary, self._decoder, self.kernels.for_tokens
        return Search(*parts, rows, self._static)

    @torch.inference_mode()
    def identify(self, requests: Sequence[Slices]) -> list[Identified]:
        requests = [replace(request, samples=levelled(request.samples)) for request in requests]
        groups = list(self._encode(requests))
        rows = [row for own, _, _ in groups for row in own]
        found = self._languages([own[1:] for own in groups], [requests[row].frames for row in rows])
        features = (own for _, encoded, frames in groups for own in _cells(encoded, frames))
        results = dict(zip(rows, map(Identified, found, features), strict=True))
        return [results[row] for row in range(len(requests))]

    def _languages(
        self, groups: Sequence[tuple[Tensor, Frames]], slices: Sequence[Sequence[tuple[int, int]]]
    ) -> list[Floats]:
        """The decoder's first step, once a slice, each seeing only its own frames."""
        device, most = self.kernels.device, max(map(len, slices))
        sizes = [len(encoded) for encoded, _ in groups]
        filled = torch.tensor(
            [[*own, *[own[0]] * (most - len(own))] for own in slices], device=device
        )
        masks = []
        for edges, (_, frames) in zip(torch.split(filled, sizes), groups, strict=True):
            (starts, ends), positions = (
                edges[:, None, :, :, None].unbind(3),
                frames.positions.to(device),
            )
            bias = 0.0 if frames.bias is None else frames.bias.to(device)
            inside = (positions >= starts) & (positions < ends)
            masks.append(torch.where(inside, bias, -torch.inf).to(self.kernels.dtype))

        def cross(layer: int, query: Tensor) -> Tensor:
            give_way()
            heard = (self._decoder.audio_keys_values(layer, encoded) for encoded, _ in groups)
            parts = zip(torch.split(query, sizes), heard, masks, strict=True)
            return torch.cat([attend(own, *audio, mask) for own, audio, mask in parts])

        tokens = torch.full((len(slices), most), self.vocabulary.start, device=device)
        # A first token can attend only to itself, which gives its own value.
        states = self._decoder(tokens, torch.zeros_like(tokens), lambda _, q, k, v: v, cross)
        logits = self._decoder.logits_of(list(self.vocabulary.languages.values()), states)
        probabilities = logits.softmax(-1).cpu().numpy()
        return [row[: len(own)] for row, own in zip(probabilities, slices, strict=True)]

    def _encode(
        self, batch: Sequence[Request | Slices]
    ) -> Iterator[tuple[list[int], Tensor, Frames]]:
        """Groups of rows of one shape, encoded. One window fills a CPU's caches."""
        alike = defaultdict(list)
        for row, own in enumerate(batch):
            alike[self._frames(own).dense, _is_rough(own)].append(row)
        for (_, rough), rows in alike.items():
            frames = self._frames(batch[rows[0]])
            size = max(
                (GPU_ENCODER_FRAMES if self._static else CPU_ENCODER_FRAMES) // len(frames), 1
            )
            for group in (rows[first : first + size] for first in range(0, len(rows), size)):
                features = self._features(
                    [batch[row].samples for row in group], frames.dense * FRAME
                )
                yield group, *self._encoder(features, frames, self._halvings if rough else ())

    def _frames(self, request: Request | Slices) -> Frames:
        """A GPU has only a few sizes, so that many rows share one."""
        whole = isinstance(request, Request) and not (request.brief or request.trial)
        samples = WINDOW if whole else len(request.samples)
        sizes = (own for own in GPU_SIZES if self._static and own >= samples)
        return frames_for(next(sizes, samples), _is_rough(request))

    def _rows_that_fit(self) -> int:
        checkpoint = self.checkpoint
        cache, layers = self.kernels.audio_cache, checkpoint.decoder_layers
        audio = sum(map(math.prod, cache.shapes(checkpoint.heads, FRAMES))) * cache.dtype.itemsize
        text = 2 * checkpoint.max_tokens * checkpoint.width * 2  # on a CPU, half of it in float32
        scores = len(checkpoint.alignment_heads) * FRAMES * checkpoint.max_tokens // 2
        row_bytes = layers * (audio + text) + scores * 4
        if not self._on_gpu:
            return min(max(CPU_CACHE_BYTES // row_bytes, 1), MOST_CPU_ROWS)
        free_bytes, _ = torch.cuda.mem_get_info(self.kernels.device)
        rows = min(max(free_bytes // 3 // row_bytes, 1), MOST_GPU_ROWS)
        return 1 << (rows.bit_length() - 1)


def _is_rough(request: Request | Slices) -> bool:
    return isinstance(request, Slices) and request.rough


def _cells(encoded: Tensor, frames: Frames) -> Floats:
    """(rows, cells, width): the mean of the frames in each."""
    size = CELL // FRAME
    places = torch.arange(frames.dense - frames.dense % size)
    nearest = torch.searchsorted(frames.positions, places, right=True) - 1
    return torch.unflatten(encoded[:, nearest], 1, (-1, size)).mean(2).float().cpu().numpy()
