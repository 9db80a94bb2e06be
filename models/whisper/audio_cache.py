"""How the keys and values of the audio are kept. Each step reads them all, for every row."""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from switchscribe.models.whisper.checkpoint import HEAD_SIZE

RANGE_BYTES = 8  # a scale and an offset follow each line of bytes
FEW_QUERIES = 8  # for more, it pays to turn the bytes back into floats

Shape = tuple[int, int, int]


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """The decoder's attention, for a few scaled queries. `mask` is added to the scores."""
    if query.device.type != "cpu":
        return F.scaled_dot_product_attention(query, key, value, mask, scale=1.0)
    # For so few queries, torch's fused CPU kernel is up to four times slower than this.
    scores = query.to(key.dtype) @ key.mT
    return (scores if mask is None else scores.add_(mask)).softmax(-1) @ value


class AudioCache:
    """As they come: (rows, heads, frames, 64)."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.dtype = dtype

    def shapes(self, heads: int, frames: int) -> tuple[Shape, Shape]:
        """Of a row's keys, and of its values."""
        return (heads, frames, HEAD_SIZE), (heads, frames, HEAD_SIZE)

    def stowed(self, key: Tensor, value: Tensor, frames: int) -> tuple[Tensor, Tensor]:
        """Filled up to so many frames."""
        # Softmax ignores what all keys share, and without it scores keep more digits.
        key = key - key.mean(2, True)
        if not (lacking := frames - key.shape[2]):
            return key, value
        return F.pad(key, (0, 0, 0, lacking)), F.pad(value, (0, 0, 0, lacking))

    def keys(self, stowed: Tensor) -> Tensor:
        return stowed

    def attend(self, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
        return attend(query, keys, values, bias)


class ByteCache(AudioCache):
    """A byte for each number, on a CPU.

    Both products of attention are weighted sums of lines, once the keys lie transposed. That is an
    embedding bag, for which torch has a kernel that reads bytes as fast as memory gives them. Its
    matrix products take four times as long for a single query.
    """

    def __init__(self) -> None:
        super().__init__(torch.uint8)

    def shapes(self, heads: int, frames: int) -> tuple[Shape, Shape]:
        return (heads, HEAD_SIZE, frames + RANGE_BYTES), (heads, frames, HEAD_SIZE + RANGE_BYTES)

    def stowed(self, key: Tensor, value: Tensor, frames: int) -> tuple[Tensor, Tensor]:
        key, value = super().stowed(key, value, frames)
        return _packed(key.mT), _packed(value)

    def keys(self, stowed: Tensor) -> Tensor:
        return _unpacked(stowed).mT

    def attend(self, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
        if query.shape[2] > FEW_QUERIES:  # a row at a time, which stays in the processor's cache
            biases = [None] * len(query) if bias is None else bias.expand(len(query), 1, 1, -1)
            rows = zip(query, keys, values, biases, strict=True)
            return torch.stack([attend(q, self.keys(k), _unpacked(v), b) for q, k, v, b in rows])
        scores = _weighted_sums(query, keys)
        return _weighted_sums((scores if bias is None else scores.add_(bias)).softmax(-1), values)


def _packed(lines: Tensor) -> Tensor:
    floats = lines.to(torch.float32, memory_format=torch.contiguous_format).contiguous()
    packed: Tensor = torch.ops.quantized.embedding_bag_byte_prepack(floats)
    return packed


def _unpacked(lines: Tensor) -> Tensor:
    floats: Tensor = torch.ops.quantized.embedding_bag_byte_unpack(lines)
    return floats


def _weighted_sums(weights: Tensor, lines: Tensor) -> Tensor:
    """From (rows, heads, queries, lines) and (rows, heads, lines, bytes)."""
    rows, heads, queries, count = weights.shape
    sums: Tensor = torch.ops.quantized.embedding_bag_byte_rowwise_offsets.default(
        lines.flatten(0, 2),
        *_bags(rows * heads, queries, count),
        False,
        0,
        False,
        weights.flatten(),
    )
    return sums.view(rows, heads, queries, -1)


@lru_cache(maxsize=32)
def _bags(tables: int, queries: int, count: int) -> tuple[Tensor, Tensor]:
    """Each query's bag holds all the lines of its table."""
    lines = torch.arange(tables * count, dtype=torch.int32).view(tables, 1, count)
    starts = torch.arange(0, tables * queries * count, count, dtype=torch.int32)
    return lines.expand(-1, queries, -1).flatten(), starts
