"""The encoder's products in 8-bit floats, which GPUs from Ada and Hopper on do at twice the pace.

On a CPU the numbers are only rounded that way. That is slow, and shows what it does to the words.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from switchscribe.models.whisper.kernels import Kernels, Layer, Weights

FLOAT8 = torch.float8_e4m3fn
FIRST_CAPABILITY = 8, 9


def _rounded(x: Tensor) -> tuple[Tensor, Tensor]:
    """Rows of 8-bit floats, and the scale of each."""
    scale = x.abs().amax(-1, True).float().clamp(min=1e-12) / torch.finfo(FLOAT8).max
    return (x / scale).to(FLOAT8), scale


@cache
def _fused() -> Callable[[Tensor], tuple[Tensor, Tensor]]:
    """As separate passes over memory, rounding would cost more than the product gains."""
    return torch.compile(_rounded, dynamic=True)


@dataclass(frozen=True)
class Float8Kernels(Kernels):
    @property
    def precision(self) -> str:
        return "float8"

    @property
    def for_tokens(self) -> Kernels:
        return Kernels(self.device, self.dtype, self.stream_dtype)

    def linear(self, weights: Weights, name: str, output: torch.dtype) -> Layer:
        weight, scales = _rounded(weights.pop(f"{name}.weight").to(self.device))
        bias = weights.pop(f"{name}.bias").to(self.device, self.dtype)

        def product(x: Tensor) -> Tensor:
            if self.device.type == "cuda":
                values, scale = _fused()(x.flatten(0, -2))
                y = torch._scaled_mm(values, weight.T, scale, scales.T, bias, out_dtype=self.dtype)
            else:
                values, scale = _rounded(x.flatten(0, -2))
                y = (values.to(self.dtype) @ weight.to(self.dtype).T) * scale * scales.T + bias
            return y.to(output).view(*x.shape[:-1], -1)

        if self.device.type == "cuda":  # compiles now, and not in the first meeting
            product(bias.new_ones(16, weight.shape[1]))
        return product
