"""Whisper's encoder and decoder, on whichever kernels they are given."""

from collections.abc import Callable, Container
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from switchscribe.models.scheduler import give_way
from switchscribe.models.whisper.checkpoint import HEAD_SIZE, Checkpoint
from switchscribe.models.whisper.frames import Frames
from switchscribe.models.whisper.kernels import Kernels, Layer, Weights
from switchscribe.models.whisper.weights import PRODUCT

# From a layer's index, queries, keys and values to what its attention gives; all split by head.
SelfAttention = Callable[[int, Tensor, Tensor, Tensor], Tensor]
CrossAttention = Callable[[int, Tensor], Tensor]


class _Parts:
    """Hands out the layers whose names start with `prefix`."""

    def __init__(self, weights: Weights, kernels: Kernels, prefix: str) -> None:
        self._weights, self._kernels, self._prefix = weights, kernels, prefix

    def tensor(self, name: str, dtype: torch.dtype | None = None) -> Tensor:
        stored = self._weights.pop(self._prefix + name)
        return stored.to(self._kernels.device, dtype or self._kernels.stream_dtype)

    def norm(self, name: str) -> Layer:
        weight, bias = self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
        return lambda x: F.layer_norm(x, weight.shape, weight, bias)

    def convolution(self, name: str, stride: int) -> Layer:
        dtype = self._kernels.dtype
        weight, bias = self.tensor(f"{name}.weight", dtype), self.tensor(f"{name}.bias", dtype)
        return lambda x: F.conv1d(x.to(dtype), weight, bias, stride, padding=1)

    def linear(self, name: str, to_stream: bool = False) -> Layer:
        output = self._kernels.stream_dtype if to_stream else self._kernels.dtype
        return self._kernels.linear(self._weights, PRODUCT + self._prefix + name, output)


class _Block:
    def __init__(self, parts: _Parts) -> None:
        self._attention_norm = parts.norm("self_attn_layer_norm")
        self._qkv = parts.linear("qkv")
        self._out = parts.linear("out", to_stream=True)
        self._feed_norm = parts.norm("final_layer_norm")
        self._expand = parts.linear("expand")
        self._contract = parts.linear("contract", to_stream=True)

    def attend(self, x: Tensor, index: int, attention: SelfAttention) -> None:
        query, key, value = _split(self._qkv(self._attention_norm(x))).chunk(3, 1)
        x += self._out(_merge(attention(index, query, key, value)))

    def feed_forward(self, x: Tensor) -> None:
        x += self._contract(torch.ops.aten.gelu_(self._expand(self._feed_norm(x))))


class _DecoderBlock(_Block):
    def __init__(self, parts: _Parts, for_audio: _Parts) -> None:
        super().__init__(parts)
        self._cross_norm = parts.norm("encoder_attn_layer_norm")
        self._cross_q = parts.linear("cross_q")
        self._cross_out = parts.linear("cross_out", to_stream=True)
        self.cross_kv = for_audio.linear("cross_kv")

    def listen(self, x: Tensor, index: int, attention: CrossAttention) -> None:
        query = _split(self._cross_q(self._cross_norm(x)))
        x += self._cross_out(_merge(attention(index, query)))


class Encoder:
    def __init__(self, checkpoint: Checkpoint, weights: Weights, kernels: Kernels) -> None:
        self._kernels = kernels
        parts = _Parts(weights, kernels, "encoder.")
        self._convolutions = [parts.convolution("conv1", 1), parts.convolution("conv2", 2)]
        self._positions = parts.tensor("embed_positions.weight")
        self._norm = parts.norm("layer_norm")
        self._blocks = [
            _Block(_Parts(weights, kernels, f"encoder.layers.{index}."))
            for index in range(checkpoint.encoder_layers)
        ]

    def __call__(
        self, features: Tensor, frames: Frames, halvings: Container[int] = ()
    ) -> tuple[Tensor, Frames]:
        """From (rows, mel bins, 2 × dense frames) to (rows, frames, width), and those frames.

        Before each of the layers in `halvings`, neighbouring frames are joined.
        """
        for convolution in self._convolutions:
            features = F.gelu(convolution(features))
        positions = frames.positions.to(features.device)
        # Only the very last frame is to feel the edge of the features. Silence lies just before it.
        sources = positions.clamp(max=frames.dense - 2)
        sources[-1] = frames.dense - 1
        x = features.mT[:, sources].to(self._positions) + self._positions[positions]
        for index, block in enumerate(self._blocks):
            give_way()
            if index in halvings:
                x, frames = frames.halved(x)
            if index == 0 or index in halvings:  # each copy to a GPU waits for it
                bias = None if frames.bias is None else frames.bias.to(x.device)
            block.attend(x, index, partial(self._attend, bias))
            block.feed_forward(x)
        return self._norm(x), frames

    def _attend(self, bias: Tensor | None, _: int, *parts: Tensor) -> Tensor:
        query, key, value = parts
        return self._kernels.attend_window(query, key, value, bias)


class Decoder:
    """The caller supplies both attentions, and so owns whatever is cached."""

    def __init__(self, checkpoint: Checkpoint, weights: Weights, kernels: Kernels) -> None:
        for_audio, kernels = kernels, kernels.for_tokens
        parts = _Parts(weights, kernels, "decoder.")
        self._embeddings = weights.pop("decoder.embed_tokens.weight").to(kernels.device)
        self._positions = parts.tensor("embed_positions.weight")
        self._norm = parts.norm("layer_norm")
        self._logits = _Parts(weights, kernels, "").linear("logits", to_stream=True)
        self._blocks = [
            _DecoderBlock(_Parts(weights, kernels, name), _Parts(weights, for_audio, name))
            for name in (f"decoder.layers.{index}." for index in range(checkpoint.decoder_layers))
        ]

    def audio_keys_values(self, index: int, encoded: Tensor) -> tuple[Tensor, Tensor]:
        """What layer `index` attends to in the audio: twice (rows, heads, frames, 64)."""
        key, value = _split(self._blocks[index].cross_kv(encoded)).chunk(2, 1)
        return key, value

    def __call__(
        self, tokens: Tensor, positions: Tensor, own: SelfAttention, cross: CrossAttention
    ) -> Tensor:
        """From (rows, length) to (rows, length, width)."""
        x = self._positions[positions] + self._embeddings[tokens].to(self._positions)
        for index, block in enumerate(self._blocks):
            block.attend(x, index, own)
            block.listen(x, index, cross)
            block.feed_forward(x)
        return x

    def logits_of(self, tokens: list[int], x: Tensor) -> Tensor:
        return self._norm(x).float() @ self._embeddings[tokens].float().T

    def logits(self, x: Tensor) -> Tensor:
        return self._logits(self._norm(x)).float()


def _split(x: Tensor) -> Tensor:
    return x.view(*x.shape[:-1], -1, HEAD_SIZE).transpose(1, 2)


def _merge(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)
