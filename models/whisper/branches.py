"""Other continuations of a finished decode, tried from many of its places in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from switchscribe.models.whisper.audio_cache import attend
from switchscribe.models.whisper.kernels import Kernels
from switchscribe.models.whisper.network import Decoder

# Each shape that occurs is compiled and then kept in memory, so lengths are rounded up.
TIP_STEP, KEY_STEP = 16, 64


@dataclass(frozen=True)
class Trail:
    """What the decoder holds of one row, as long as that keeps its place in the buffers."""

    begin: int  # the position of the first token after the prompt
    states: Tensor  # (tokens, width): each chose the token with its index
    text_cache: Sequence[Tensor]  # keys, then values, of each layer: (1, heads, positions, 64)
    audio_cache: Sequence[Tensor]
    audio_bias: Tensor


@dataclass(frozen=True)
class Tip:
    """The end of a branch, which leaves the decode before its token `fork`."""

    fork: int
    token: int
    ancestors: tuple[int, ...] = ()  # the numbers of the earlier tips on this branch


class Branches:
    def __init__(self, trail: Trail, decoder: Decoder, kernels: Kernels) -> None:
        self._trail, self._decoder, self._kernels = trail, decoder, kernels
        self._trunk = trail.begin + len(trail.states) - 1
        self._cache = [cache[:, :, : self._trunk] for cache in trail.text_cache]
        self.count = 0  # of tips so far, which are numbered in order

    def along_trunk(self) -> Tensor:
        """(tokens, vocabulary): the log-probabilities of all that could have been each token."""
        states = self._trail.states
        padded = F.pad(states, (0, 0, 0, -len(states) % TIP_STEP))
        return self._decoder.logits(padded)[: len(states)].log_softmax(-1)

    def grow(self, tips: Sequence[Tip]) -> Tensor:
        """(tips, vocabulary): the log-probabilities of what follows each."""
        trail, kernels, count = self._trail, self._kernels, len(tips)
        tips = [*tips, *[tips[-1]] * (-count % TIP_STEP)]
        known = self._trunk + self.count
        spare = -(known + len(tips)) % KEY_STEP
        mask = torch.full((len(tips), known + len(tips) + spare), -torch.inf, dtype=kernels.dtype)
        for row, tip in enumerate(tips):
            mask[row, : trail.begin + tip.fork] = 0
            mask[row, [known + row, *(self._trunk + number for number in tip.ancestors)]] = 0
        mask = mask.to(kernels.device)

        def own(layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            for index, new in enumerate((key, value), 2 * layer):
                parts = self._cache[index][:, :, :known], F.pad(new, (0, 0, 0, spare))
                self._cache[index] = torch.cat(parts, 2)
            return attend(query, self._cache[2 * layer], self._cache[2 * layer + 1], mask)

        def cross(layer: int, query: Tensor) -> Tensor:
            keys, values = trail.audio_cache[2 * layer : 2 * layer + 2]
            return kernels.audio_cache.attend(query, keys, values, trail.audio_bias)

        places = [(tip.token, trail.begin + tip.fork + len(tip.ancestors)) for tip in tips]
        tokens, positions = torch.tensor([places], device=kernels.device).unbind(2)
        last = trail.text_cache[0].shape[2] - 1
        states = self._decoder(tokens, positions.clamp(max=last), own, cross)[0]
        self.count += count
        return self._decoder.logits(states)[:count].log_softmax(-1)
