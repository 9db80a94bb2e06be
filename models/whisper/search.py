"""Greedy decoding of a batch, in buffers that never move."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import cycle

import torch
from torch import Tensor

from switchscribe.models.scheduler import give_way
from switchscribe.models.whisper.audio_cache import Shape, attend
from switchscribe.models.whisper.branches import Trail
from switchscribe.models.whisper.checkpoint import HEAD_SIZE, Checkpoint
from switchscribe.models.whisper.frames import FRAMES
from switchscribe.models.whisper.kernels import Kernels
from switchscribe.models.whisper.loops import loop_start
from switchscribe.models.whisper.network import Decoder
from switchscribe.models.whisper.rules import Rules, Style
from switchscribe.models.whisper.vocabulary import Vocabulary

STEPS_BETWEEN_CHECKS = 8  # on a GPU, where each look at the tokens waits for the device
# Each shape that occurs is compiled and then kept in memory, so lengths are rounded up:
LENGTH_STEP = 32  # of the cache that is read
OPENING_STEP = 16
PROPOSAL_STEP = 8


@dataclass(frozen=True)
class Opening:
    """How a row begins. Only one without timestamps can have more than a prompt."""

    prompt: Sequence[int]
    settled: Sequence[int] = ()  # taken as decoded
    draft: Sequence[int] = ()  # taken as far as the decoder agrees, which one pass shows
    goes_on: bool = False  # it may not end with what is settled, as none may with its prompt
    most: int | None = None  # tokens after the prompt
    may_loop: bool = False
    mixed: bool = False  # as in a style
    temperature: float = 0.0
    revise: Callable[["Decoded", Trail], "Decoded"] | None = None  # the finished row


@dataclass(frozen=True)
class Decoded:
    tokens: list[int]  # after the prompt; the last is the end token
    log_probabilities: list[float]
    scores: Tensor  # (alignment heads, tokens, frames): attention to the audio, before softmax


@dataclass(frozen=True)
class _Rows:
    """All that a row owns. The first axis of every field is the row."""

    audio_cache: list[Tensor]  # keys, then values, of each layer
    text_cache: list[Tensor]  # likewise: (rows, heads, tokens, 64)
    audio_bias: Tensor  # (rows, 1, 1, frames), added to the scores of the audio's frames
    queries: Tensor  # (rows, tokens, alignment heads, 64)
    states: Tensor  # (rows, tokens, width)
    tokens: Tensor  # (rows, tokens)
    log_probabilities: Tensor
    position: Tensor  # of the newest token
    prompt_end: Tensor  # the position after which the rules for a first token hold
    latest_time: Tensor
    timed: Tensor
    mixed: Tensor
    done: Tensor

    def tensors(self) -> list[Tensor]:
        rest = [getattr(self, field.name) for field in fields(self)[2:]]
        return [*self.audio_cache, *self.text_cache, *rest]

    def first(self, count: int) -> "_Rows":
        layers = len(self.audio_cache)
        views = [tensor[:count] for tensor in self.tensors()]
        return _Rows(views[:layers], views[layers : 2 * layers], *views[2 * layers :])

    def with_frames(self, frames: int, shapes: Sequence[Shape]) -> "_Rows":
        """The same memory laid out for fewer frames, so that products get it in one piece."""

        def shrunk(tensor: Tensor, shape: Shape) -> Tensor:
            return tensor.view(-1)[: len(tensor) * math.prod(shape)].view(-1, *shape)

        audio_cache = list(map(shrunk, self.audio_cache, cycle(shapes)))
        return replace(
            self, audio_cache=audio_cache, audio_bias=shrunk(self.audio_bias, (1, 1, frames))
        )


class Search:
    """Unfinished rows stay at the front of the buffers, and a step runs on that front only.

    With `static`, the front is rounded up to a power of two and the whole text cache is read, so
    that a step has one of a few fixed shapes. On a GPU, each shape is captured as a CUDA graph.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        vocabulary: Vocabulary,
        decoder: Decoder,
        kernels: Kernels,
        capacity: int,
        static: bool,
    ) -> None:
        self.capacity = _round_up(capacity) if static else capacity
        self._checkpoint, self._vocabulary = checkpoint, vocabulary
        self._decoder, self._kernels, self._static = decoder, kernels, static
        self._audio, self._cleared = kernels.audio_cache, 0  # so many places of the text cache
        self._rules = Rules(checkpoint, vocabulary, kernels.device)
        self._slots = torch.arange(checkpoint.max_tokens, device=kernels.device)
        self._row_numbers = torch.arange(self.capacity, device=kernels.device)[:, None]
        self._aligned: dict[int, tuple[slice, Tensor]] = {}  # layer: place in `queries`, heads
        layers = [layer for layer, _ in checkpoint.alignment_heads]
        for layer in dict.fromkeys(layers):
            place = slice(layers.index(layer), layers.index(layer) + layers.count(layer))
            heads = [head for _, head in checkpoint.alignment_heads[place]]
            self._aligned[layer] = place, torch.tensor(heads, device=kernels.device)
        self._rows = self._buffers = self._allocate()
        self.graphs = self._capture() if static and kernels.device.type == "cuda" else {}

    def expect(self, frames: int) -> None:
        """Make ready for a batch whose longest row has this many frames."""
        shapes = self._audio.shapes(self._checkpoint.heads, frames)
        self._rows = self._buffers if self._static else self._buffers.with_frames(frames, shapes)

    def hear(self, numbers: Sequence[int], encoded: Tensor, bias: Tensor | None) -> None:
        """Give these rows their audio, (rows, frames, width)."""
        rows, frames = torch.tensor(numbers, device=encoded.device), encoded.shape[1]
        shown = self._rows.audio_bias
        shown[rows, 0, 0, :frames] = 0 if bias is None else bias.to(shown)
        shown[rows, 0, 0, frames:] = -torch.inf
        for layer in range(self._checkpoint.decoder_layers):
            give_way()
            heard = self._decoder.audio_keys_values(layer, encoded)
            stowed = self._audio.stowed(*heard, shown.shape[3])
            for index, part in enumerate(stowed, 2 * layer):
                self._rows.audio_cache[index].index_copy_(0, rows, part)

    def decode(self, openings: Sequence[Opening]) -> list[Decoded]:
        """Continue each row until it ends, is caught in a loop, or has its most tokens."""
        longest = self._start(openings)
        owners = list(range(len(openings)))  # which opening each row at the front belongs to
        results: dict[int, Decoded] = {}
        while True:
            front = self._rows.first(len(owners))
            tokens = front.tokens[:, :longest].tolist()
            states = torch.stack([front.position, front.done.long()], 1).tolist()
            for row in reversed(range(len(owners))):
                (position, done), opening = states[row], openings[owners[row]]
                decoded = tokens[row][len(opening.prompt) : position + 1]
                if (kept := self._finished(decoded, done, opening)) is not None:
                    results[owners[row]] = self._result(row, opening, kept)
                    self._drop(row, owners)
            if not owners:
                return [results[index] for index in range(len(openings))]
            give_way()
            size = _round_up(len(owners)) if self._static else len(owners)
            front = self._rows.first(size)
            heats = [openings[own].temperature for own in owners] + [0.0] * (size - len(owners))
            heat = front.log_probabilities.new_tensor(heats) if any(heats) else None
            for _ in range(STEPS_BETWEEN_CHECKS if self._static else 1):
                if size in self.graphs and heat is None:
                    self.graphs[size].replay()
                else:
                    self._step(front, longest, heat)
                longest += 1

    def _finished(self, decoded: list[int], done: bool, opening: Opening) -> list[int] | None:
        """What to keep of a row's tokens, if it is to stop."""
        loop = None if opening.may_loop else loop_start(decoded, self._vocabulary.end)
        if loop is not None:
            return decoded[: max(loop, len(opening.settled))][: opening.most]
        if done or (opening.most is not None and len(decoded) >= opening.most):
            return decoded[: len(decoded) - done][: opening.most]
        return None

    def _allocate(self) -> _Rows:
        checkpoint, kernels = self._checkpoint, self._kernels

        def zeros(*shape: int, dtype: torch.dtype = kernels.dtype) -> Tensor:
            return torch.zeros(self.capacity, *shape, dtype=dtype, device=kernels.device)

        def cache(shape: Shape, dtype: torch.dtype) -> Tensor:
            """Only what is used takes memory, and only a static step reads more than that."""
            make = torch.zeros if self._static else torch.empty
            return make(self.capacity, *shape, dtype=dtype, device=kernels.device)

        heads, length, layers = checkpoint.heads, checkpoint.max_tokens, checkpoint.decoder_layers
        return _Rows(
            audio_cache=[
                cache(own, self._audio.dtype) for own in self._audio.shapes(heads, FRAMES) * layers
            ],
            text_cache=[
                cache((heads, length, HEAD_SIZE), kernels.dtype) for _ in range(2 * layers)
            ],
            audio_bias=zeros(1, 1, FRAMES),
            queries=zeros(length, len(checkpoint.alignment_heads), HEAD_SIZE),
            states=zeros(length, checkpoint.width, dtype=kernels.stream_dtype),
            tokens=zeros(length, dtype=torch.long),
            log_probabilities=zeros(length, dtype=torch.float32),
            position=zeros(dtype=torch.long),
            prompt_end=zeros(dtype=torch.long),
            latest_time=zeros(dtype=torch.long),
            timed=zeros(dtype=torch.bool),
            mixed=zeros(dtype=torch.bool),
            done=~zeros(dtype=torch.bool),
        )

    def _capture(self) -> dict[int, torch.cuda.CUDAGraph]:
        """Every row is `done` now, so the steps that capturing takes change nothing."""
        graphs, pool = {}, torch.cuda.graph_pool_handle()
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        try:
            for size in (self.capacity >> shift for shift in range(self.capacity.bit_length())):
                front = self._rows.first(size)
                with torch.cuda.stream(stream):
                    self._step(front, 0)  # libraries set themselves up, which no graph can hold
                graphs[size] = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graphs[size], pool, stream, "thread_local"):
                    self._step(front, 0)
        except RuntimeError as error:
            warnings.warn(f"decoding without CUDA graphs: {error}", stacklevel=1)
            graphs.clear()
        torch.cuda.synchronize()
        return graphs

    def _start(self, openings: Sequence[Opening]) -> int:
        """Read the openings in one pass, and add a token to each. Gives a bound on their lengths.

        Shorter ones are filled up; decoding overwrites what that and a refuted draft leave.
        """
        room = self._checkpoint.max_tokens - 2
        given = [[*o.prompt, *o.settled, *o.draft][:room] for o in openings]
        self._rows.done.fill_(True)
        front, longest = self._rows.first(len(given)), max(map(len, given))
        longest = min(longest + -longest % OPENING_STEP, room)
        self._cleared = 0
        front.tokens[:, :longest] = torch.tensor([g + g[-1:] * (longest - len(g)) for g in given])
        front.log_probabilities.zero_()
        begins = [len(o.prompt) + o.goes_on * len(o.settled) for o in openings]
        front.prompt_end.copy_(torch.tensor(begins) - 1)
        untimed = self._vocabulary.no_timestamps
        front.timed.copy_(torch.tensor([o.prompt[-1] != untimed for o in openings]))
        front.mixed.copy_(torch.tensor([o.mixed for o in openings]))
        front.latest_time.fill_(-1)
        states = self._forward(front, self._slots[:longest].expand(len(given), -1), longest)

        # Each place from the last settled token on proposes a next one.
        places = [
            range(min(len(opening.prompt) + len(opening.settled), len(own)) - 1, len(own))
            for opening, own in zip(openings, given, strict=True)
        ]
        pairs = [(row, place) for row, own in enumerate(places) for place in own]
        pairs += pairs[-1:] * (-len(pairs) % PROPOSAL_STEP)
        row, place = torch.tensor(pairs, device=states.device).unbind(1)
        tokens, likelihoods = self._rules.choose(
            self._decoder.logits(states[row, place]),
            place - front.prompt_end[row],
            torch.stack([front.tokens[row, (place - 1).clamp(min=0)], front.tokens[row, place]], 1),
            front.latest_time[row],
            Style(front.timed[row], front.mixed[row]),
        )
        front.tokens[row, place + 1], front.log_probabilities[row, place + 1] = tokens, likelihoods
        ends = [
            next((at for at in own[1:] if proposed[at] != draft[at]), len(draft))
            for own, proposed, draft in zip(places, front.tokens.tolist(), given, strict=True)
        ]
        front.position.copy_(torch.tensor(ends))
        newest = front.tokens.gather(1, front.position[:, None])[:, 0]
        front.latest_time.clamp_(min=newest - self._vocabulary.first_timestamp)
        front.done.copy_(newest == self._vocabulary.end)
        return max(ends) + 1

    def _forward(self, rows: _Rows, positions: Tensor, longest: int) -> Tensor:
        """Run the tokens at `positions` (rows, length) through the decoder, filling the caches."""
        slots = self._slots if self._static else self._slots[: longest + -longest % LENGTH_STEP]
        # A mask would not keep out a NaN that lay there. A trail includes the next token's place.
        if (needed := len(slots) + 1) > self._cleared:
            for cache in rows.text_cache:
                cache[:, :, self._cleared : needed] = 0
            self._cleared = needed
        future = slots > positions[:, None, :, None]
        mask = torch.zeros_like(future, dtype=self._kernels.dtype).masked_fill_(future, -torch.inf)
        row = self._row_numbers[: len(positions)]

        def own(layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            keys, values = (
                c[:, :, : len(slots)] for c in rows.text_cache[2 * layer : 2 * layer + 2]
            )
            keys[row, :, positions] = key.transpose(1, 2)
            values[row, :, positions] = value.transpose(1, 2)
            return attend(query, keys, values, mask)

        def cross(layer: int, query: Tensor) -> Tensor:
            if layer in self._aligned:
                place, heads = self._aligned[layer]
                rows.queries[row, positions, place] = query.index_select(1, heads).transpose(1, 2)
            keys, values = rows.audio_cache[2 * layer : 2 * layer + 2]
            return self._audio.attend(query, keys, values, rows.audio_bias)

        states = self._decoder(rows.tokens.gather(1, positions), positions, own, cross)
        rows.states[row, positions] = states
        return states

    def _step(self, rows: _Rows, longest: int, heat: Tensor | None = None) -> None:
        """Add a token to each row. One that is done writes past its end, where nobody reads."""
        last = self._checkpoint.max_tokens - 1
        position = rows.position[:, None]
        logits = self._decoder.logits(self._forward(rows, position, longest)[:, 0])
        recent = rows.tokens.gather(1, torch.cat([(position - 1).clamp(min=0), position], 1))
        count = rows.position - rows.prompt_end
        style = Style(rows.timed, rows.mixed, heat)
        token, likelihood = self._rules.choose(logits, count, recent, rows.latest_time, style)
        token = token.masked_fill(rows.position >= last - 1, self._vocabulary.end)
        following = (position + 1).clamp(max=last)
        rows.tokens.scatter_(1, following, token[:, None])
        rows.log_probabilities.scatter_(1, following, likelihood[:, None])
        rows.latest_time.clamp_(min=token - self._vocabulary.first_timestamp)
        rows.position.add_((~rows.done).long())
        rows.done.logical_or_(token == self._vocabulary.end)

    def _result(self, row: int, opening: Opening, tokens: list[int]) -> Decoded:
        rows, begin, count = self._rows, len(opening.prompt), len(tokens) + 1
        choosing = slice(begin - 1, begin - 1 + count)  # each chose the token after it
        stowed = [rows.audio_cache[2 * layer][row, h] for layer, (_, h) in self._aligned.items()]
        keys = self._audio.keys(torch.cat(stowed))
        decoded = Decoded(
            [*tokens, self._vocabulary.end],
            rows.log_probabilities[row, begin : begin + count].tolist(),
            rows.queries[row, choosing].transpose(0, 1).float() @ keys.float().mT,
        )
        if not (opening.revise and tokens):
            return decoded
        text, audio, (bias,) = (
            [tensor[row : row + 1] for tensor in own]
            for own in (rows.text_cache, rows.audio_cache, [rows.audio_bias])
        )
        return opening.revise(decoded, Trail(begin, rows.states[row, choosing], text, audio, bias))

    def _drop(self, row: int, owners: list[int]) -> None:
        """The last unfinished row takes the place of a finished one."""
        last = len(owners) - 1
        if row != last:
            used = [cache[:, :, : self._cleared] for cache in self._rows.text_cache]
            for tensor in replace(self._rows, text_cache=used).tensors():
                tensor[row] = tensor[last]
            owners[row] = owners[last]
        self._rows.done[last] = True
        owners.pop()


def _round_up(count: int) -> int:
    return 1 << (count - 1).bit_length()
