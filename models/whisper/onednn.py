"""Int8 products and fused attention on x86 processors, through torch's oneDNN operators.

Those operators are not a stable API. They appear only here, in `prepacking` and in
`audio_cache`, and `int8_kernels` tries them against float32 before anything relies on them.
"""

import platform
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache

import torch
from torch import Tensor

from switchscribe.models.whisper.audio_cache import AudioCache, ByteCache
from switchscribe.models.whisper.kernels import Kernels, Layer, Weights
from switchscribe.models.whisper.prepacking import Prepacker
from switchscribe.models.whisper.weights import PRODUCT

BLOCK = 64
EXPONENT_SHIFT = -64.0
FEWEST_FRAMES = 320  # below this, a call for each head costs more than it saves
LARGEST_TOTAL = 2.0**-8  # below this, sigmoid and exp agree as far as bfloat16 can tell

_STEP = torch.tensor(1 / 126.5)  # half a level is spare, because the scale is rounded too
_MIDDLE = torch.tensor(128.5)  # the half makes cutting off the fraction a rounding


@cache
def _hadamard(dtype: torch.dtype) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix.div(BLOCK**0.5).to(dtype)


def _rotated(x: Tensor) -> tuple[Tensor, Tensor]:
    """And the largest size in each row.

    Whisper has a few channels far larger than the rest, which would leave the rest hardly any
    levels. A rotation spreads them over their block. Both sides of a product get the same
    rotation, so it cancels.
    """
    rotated = x.reshape(-1, BLOCK).mm(_hadamard(x.dtype)).view(x.shape)
    if x.dtype == torch.float32:
        return rotated, rotated.abs().amax(-1, True)
    # Without its sign bit, a float orders as the integer with the same bits, which is far faster.
    return rotated, (rotated.view(torch.int16) & 0x7FFF).amax(-1, True).view(x.dtype)


def _unsigned(x: Tensor) -> tuple[Tensor, Tensor]:
    """Rows of bytes around 128, and the scale of each. For a row of zeros that is zero, so its
    bytes do not matter."""
    rotated, largest = _rotated(x)
    scale = largest.mul_(_STEP)
    if x.dtype == torch.float32:
        return torch.addcdiv(_MIDDLE, rotated, scale, out=rotated).to(torch.uint8), scale
    return rotated.div_(scale).round_().to(torch.int8).view(torch.uint8).bitwise_xor_(128), scale


@dataclass(frozen=True)
class Int8Kernels(Kernels):
    levels: int  # of a weight, either side of zero
    prepacked: Prepacker = field(default_factory=Prepacker, compare=False)

    @property
    def precision(self) -> str:
        return "int8"

    @property
    def for_tokens(self) -> Kernels:
        """There each call costs more than its arithmetic, and float32 needs the fewest."""
        return replace(self, dtype=torch.float32)

    @property
    def audio_cache(self) -> AudioCache:
        return ByteCache()

    def quantise(self, weights: Iterable[tuple[str, Tensor]]) -> Weights:
        result: Weights = {}
        for name, tensor in weights:
            if name.startswith(PRODUCT) and name.endswith(".weight"):
                rotated, largest = _rotated(tensor)
                scale = largest.clamp_(min=1e-20).div_(self.levels - 0.5)
                values = rotated.div_(scale).round_().to(torch.int8)
                # oneDNN is fast only on unsigned inputs. Ours get 128 added; this takes it out.
                offset = -128 * values.sum(1, dtype=torch.int32) * scale[:, 0]
                result |= {name: values, f"{name}.scale": scale[:, 0], f"{name}.offset": offset}
            else:
                result[name] = tensor.half() if "embed_tokens" in name else tensor.clone()
        return result

    def linear(self, weights: Weights, name: str, output: torch.dtype) -> Layer:
        scale, offset = (weights.pop(f"{name}.weight.{part}") for part in ("scale", "offset"))
        sums = (offset.double() / scale / -128).round().int()
        packed = self.prepacked(weights.pop(f"{name}.weight"), sums)
        bias = weights.pop(f"{name}.bias").to(output)
        zeros = torch.zeros(len(scale), dtype=torch.long)
        multiply = torch.ops.onednn.qlinear_pointwise.default

        def product(x: Tensor) -> Tensor:
            unsigned, row_scale = _unsigned(x.to(self.dtype))
            y: Tensor = multiply(
                unsigned, 1.0, 0, packed, scale, zeros, offset, 1.0, 0, output, "none", [], ""
            )
            return torch.addcmul(bias, y, row_scale.to(output), out=y)

        return product

    def attend_window(
        self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        """A head at a time, so that the scores stay in the processor's cache.

        Softmax would be a third of the work. Far below zero a sigmoid is an exponential, and
        oneDNN applies one for free inside the product. Centred keys give every query a score of
        zero or more, so after the shift nothing that matters underflows.
        """
        if self.dtype != torch.bfloat16 or (bias is not None and len(bias) < FEWEST_FRAMES):
            return super().attend_window(query, key, value, bias)
        key = key - key.mean(2, True)
        bias = torch.zeros(key.shape[2]) if bias is None else bias
        shift = (bias + EXPONENT_SHIFT).to(self.dtype)
        result = torch.empty_like(query)
        for row in range(len(query)):
            for q, k, v, out in zip(query[row], key[row], value[row], result[row], strict=True):
                weights = torch.ops.mkldnn._linear_pointwise(
                    q.contiguous(), k.contiguous(), shift, "sigmoid", [], ""
                )
                totals = weights.sum(1, True)
                torch.div(weights @ v, totals, out=out)
                if totals.max() > LARGEST_TOTAL:
                    sharp = totals[:, 0] > LARGEST_TOTAL
                    out[sharp] = (q[sharp].float() @ k.T.float() + bias).softmax(1).to(v) @ v
        return result


@cache
def int8_kernels() -> Int8Kernels | None:
    """The widest kernels that are right on this processor, if any are.

    Without VNNI, pairs of products are summed in 16 bits, so weights must leave a bit unused.
    """
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return None
    try:
        native = torch.ops.mkldnn._is_mkldnn_bf16_supported() and (
            torch.cpu._is_avx512_bf16_supported()
        )
        for levels in (127, 63):
            dtype = torch.bfloat16 if native else torch.float32
            kernels = Int8Kernels(torch.device("cpu"), dtype, torch.float32, levels)
            if _agrees_with_float32(kernels):
                return kernels
    except (AttributeError, RuntimeError, TypeError):
        pass
    return None


def _agrees_with_float32(kernels: Int8Kernels) -> bool:
    def close(ours: Tensor, exact: Tensor) -> bool:
        return bool((ours - exact).norm() < 0.04 * exact.norm())

    random = torch.Generator().manual_seed(0)
    # After the rotation these take the largest values there are, which shows any overflow.
    weight = torch.randn(BLOCK, BLOCK, generator=random).sign() @ _hadamard(torch.float32)
    named = [(f"{PRODUCT}weight", weight), (f"{PRODUCT}bias", weight[0])]
    product = kernels.linear(kernels.quantise(named), PRODUCT.rstrip("."), torch.float32)
    heads = (torch.randn(3, 1, 2, BLOCK, BLOCK, generator=random) / 2).to(kernels.dtype)
    cache, (query, key, value) = kernels.audio_cache, heads.float()
    exact, stowed = (
        Kernels.attend_window(kernels, query, key, value),
        cache.stowed(key, value, BLOCK),
    )
    return (
        close(product(weight), weight @ weight.T + weight[0])
        and close(kernels.attend_window(*heads), exact)
        and close(cache.attend(query[:, :, :1], *stowed, None), exact[:, :, :1])
    )
