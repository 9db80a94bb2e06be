"""A checkpoint's weights, rearranged into the products that the network runs."""

from collections.abc import Iterator

import torch
from torch import Tensor

from switchscribe.models.whisper.checkpoint import HEAD_SIZE, Checkpoint

PRODUCT = "product."  # starts the name of each matrix product


def fused_weights(checkpoint: Checkpoint) -> Iterator[tuple[str, Tensor]]:
    """Projections of one input become one product, and attention's scale moves into the query."""
    stored = {name.removeprefix("model."): tensor for name, tensor in checkpoint.tensors()}

    def product(name: str, *parts: str) -> Iterator[tuple[str, Tensor]]:
        weights, biases = [], []
        for part in parts:
            weight = stored.pop(f"{part}.weight").float()
            bias = stored.pop(f"{part}.bias", torch.zeros(len(weight))).float()
            scale = HEAD_SIZE**-0.5 if part.endswith("q_proj") else 1.0
            weights.append(weight * scale)
            biases.append(bias * scale)
        yield f"{PRODUCT}{name}.weight", torch.cat(weights)
        yield f"{PRODUCT}{name}.bias", torch.cat(biases)

    depths = {"encoder": checkpoint.encoder_layers, "decoder": checkpoint.decoder_layers}
    for side, depth in depths.items():
        for layer in (f"{side}.layers.{index}" for index in range(depth)):
            own, cross = f"{layer}.self_attn", f"{layer}.encoder_attn"
            yield from product(f"{layer}.qkv", f"{own}.q_proj", f"{own}.k_proj", f"{own}.v_proj")
            yield from product(f"{layer}.out", f"{own}.out_proj")
            yield from product(f"{layer}.expand", f"{layer}.fc1")
            yield from product(f"{layer}.contract", f"{layer}.fc2")
            if side == "decoder":
                yield from product(f"{layer}.cross_q", f"{cross}.q_proj")
                yield from product(f"{layer}.cross_kv", f"{cross}.k_proj", f"{cross}.v_proj")
                yield from product(f"{layer}.cross_out", f"{cross}.out_proj")
    stored.setdefault("proj_out.weight", stored["decoder.embed_tokens.weight"])
    yield from product("logits", "proj_out")
    yield from stored.items()
