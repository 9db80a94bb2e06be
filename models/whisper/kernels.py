"""The arithmetic that the network is built from, in plain floating point on any device."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from switchscribe.models.whisper.audio_cache import AudioCache

Layer = Callable[[Tensor], Tensor]
Weights = dict[str, Tensor]


@dataclass(frozen=True)
class Kernels:
    device: torch.device
    dtype: torch.dtype  # of products and of the key-value caches
    stream_dtype: torch.dtype  # of the residual stream

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    @property
    def for_tokens(self) -> "Kernels":
        """Those for the decoder's steps, whose products have only a few rows."""
        return self

    @property
    def audio_cache(self) -> AudioCache:
        return AudioCache(self.dtype)

    def linear(self, weights: Weights, name: str, output: torch.dtype) -> Layer:
        """Take the product called `name` out of `weights`."""
        weight = weights.pop(f"{name}.weight").to(self.device, self.dtype)
        bias = weights.pop(f"{name}.bias").to(self.device, self.dtype)
        return lambda x: F.linear(x.to(self.dtype), weight, bias).to(output)

    def attend_window(
        self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        """The encoder's attention over a whole window, on (rows, heads, frames, 64).

        `bias` is added to the scores of each key. Queries come scaled.
        """
        mask = None if bias is None else bias.to(query).view(1, 1, 1, -1)
        return F.scaled_dot_product_attention(query, key, value, mask, scale=1.0)
