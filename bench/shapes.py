"""Whispers of the real shapes with random weights, for a machine that has no network."""

import json
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, models

from switchscribe.core.errors import UsageError
from switchscribe.models.whisper.checkpoint import HEAD_SIZE
from switchscribe.models.whisper.frames import FRAMES

SHAPES = {  # width, layers of the encoder and of the decoder, mel bins
    "tiny": (384, 4, 4, 80),
    "base": (512, 6, 6, 80),
    "small": (768, 12, 12, 80),
    "medium": (1024, 24, 24, 80),
    "large-v3": (1280, 32, 32, 128),
    "large-v3-turbo": (1280, 32, 4, 128),
}
END, TOKENS, POSITIONS, ALIGNMENT_HEADS = 50_257, 51_866, 448, 6
SPECIAL = "startoftranscript", "en", "translate", "transcribe", "startofprev", "notimestamps"


def write_random(name: str, folder: Path) -> None:
    """A checkpoint that transformers reads too."""
    if name not in SHAPES:
        raise UsageError(f"random weights need a shape; give -m one of {', '.join(SHAPES)}")
    width, encoder, decoder, mel_bins = SHAPES[name]
    config: dict[str, object] = {"model_type": "whisper", "d_model": width, "vocab_size": TOKENS}
    config |= {"num_mel_bins": mel_bins, "max_target_positions": POSITIONS}
    config |= {"alignment_heads": [[decoder - 1, head] for head in range(ALIGNMENT_HEADS)]}
    for side, layers in (("encoder", encoder), ("decoder", decoder)):
        config |= {f"{side}_layers": layers, f"{side}_ffn_dim": 4 * width}
        config |= {f"{side}_attention_heads": width // HEAD_SIZE}
    (folder / "config.json").write_text(json.dumps(config))

    tokenizer = Tokenizer(models.WordLevel({f"w{own}": own for own in range(END + 1)}, "w0"))
    tokenizer.add_special_tokens([f"<|{own}|>" for own in SPECIAL])
    tokenizer.save(str(folder / "tokenizer.json"))

    random = torch.Generator().manual_seed(0)
    weights = {
        f"model.{own}": torch.randn(shape, generator=random).mul_(0.02).half()
        for own, shape in _tensors(width, encoder, decoder, mel_bins)
    }
    for own in (own for own in weights if own.endswith("layer_norm.weight")):
        weights[own] += 1
    weights["model.decoder.embed_tokens.weight"][END] = 0  # so that it never ends by itself
    save_file(weights, folder / "model.safetensors")


def _tensors(
    width: int, encoder: int, decoder: int, mel_bins: int
) -> Iterator[tuple[str, tuple[int, ...]]]:
    layers: dict[str, tuple[int, ...]] = {
        "encoder.conv1": (width, mel_bins, 3),
        "encoder.conv2": (width, width, 3),
    }
    for side, depth in (("encoder", encoder), ("decoder", decoder)):
        layers[f"{side}.layer_norm"] = (width,)
        for block in (f"{side}.layers.{number}" for number in range(depth)):
            layers |= {f"{block}.fc1": (4 * width, width), f"{block}.fc2": (width, 4 * width)}
            layers[f"{block}.final_layer_norm"] = (width,)
            for kind in ("self_attn", "encoder_attn")[: 1 + (side == "decoder")]:
                layers[f"{block}.{kind}_layer_norm"] = (width,)
                for part in ("q", "k", "v", "out"):
                    layers[f"{block}.{kind}.{part}_proj"] = (width, width)
    for name, shape in layers.items():
        yield f"{name}.weight", shape
        yield from [(f"{name}.bias", shape[:1])] * (not name.endswith("k_proj"))
    yield "encoder.embed_positions.weight", (FRAMES, width)
    yield "decoder.embed_positions.weight", (POSITIONS, width)
    yield "decoder.embed_tokens.weight", (TOKENS, width)
