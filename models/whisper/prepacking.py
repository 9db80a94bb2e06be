"""Int8 weights in the order that oneDNN wants.

With VNNI, its own reordering takes 5 s for a gigabyte, at each start. So it packs only the first
weight of each shape. If that comes out as we expect, the others are copied into clones of it.
"""

import ctypes

import torch
from torch import Tensor

TILE = 64  # inputs and outputs; within a tile, four inputs lie together


class Prepacker:
    def __init__(self) -> None:
        self._models: dict[torch.Size, Tensor | None] = {}  # None where the order is another

    def __call__(self, weight: Tensor, sums: Tensor) -> Tensor:
        """`sums` are those of its rows."""
        if (model := self._models.get(weight.shape)) is not None:
            packed = model.clone()
            for place, part in zip(_places(packed, weight), _parts(weight, sums), strict=True):
                place.view(part.shape).copy_(part)
            return packed
        own: Tensor = torch.ops.onednn.qlinear_prepack(weight, None)
        if weight.shape not in self._models:
            self._models[weight.shape] = own if _is_as_expected(own.clone(), weight, sums) else None
        return own


def _is_as_expected(packed: Tensor, weight: Tensor, sums: Tensor) -> bool:
    size, operators = weight.numel() + 4 * len(weight), torch.ops.mkldnn
    if not (hasattr(operators, "_nbytes") and hasattr(operators, "data_ptr")):
        return False
    if any(own % TILE for own in weight.shape) or operators._nbytes(packed) != size:
        return False
    pairs = zip(_places(packed, weight), _parts(weight, sums), strict=True)
    return all(torch.equal(place.view(part.shape), part) for place, part in pairs)


def _parts(weight: Tensor, sums: Tensor) -> tuple[Tensor, Tensor]:
    fours = weight.view(torch.int32).view(len(weight) // TILE, TILE, -1, TILE // 4)
    return fours.permute(0, 2, 3, 1), -sums


def _places(packed: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
    """Views of its memory, for those parts."""
    count = weight.numel() // 4
    memory = (ctypes.c_int32 * (count + len(weight))).from_address(
        torch.ops.mkldnn.data_ptr(packed)
    )
    numbers = torch.frombuffer(memory, dtype=torch.int32)
    return numbers[:count], numbers[count:]
