"""Reads a Whisper checkpoint in the Hugging Face layout."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor

from switchscribe.core.errors import ModelError
from switchscribe.models.cache import read_json

HEAD_SIZE = 64  # the same in every Whisper


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    weight_files: tuple[Path, ...]
    width: int
    mel_bins: int
    encoder_layers: int
    decoder_layers: int
    max_tokens: int
    suppressed: tuple[int, ...]
    suppressed_at_start: tuple[int, ...]
    alignment_heads: tuple[tuple[int, int], ...]  # (layer, head) whose attention follows the audio

    @property
    def heads(self) -> int:
        return self.width // HEAD_SIZE

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        config = read_json(folder / "config.json")
        if config.get("model_type") != "whisper":
            raise ModelError(f"{folder} is not a Whisper checkpoint in the Hugging Face layout")
        stated = read_json(folder / "generation_config.json")
        generation = config | {key: value for key, value in stated.items() if value}
        layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
        # Without a list, Whisper's authors use every head in the upper half of the decoder.
        upper_half = [
            (layer, head) for layer in range(layers // 2, layers) for head in range(heads)
        ]
        listed = [(a, b) for a, b in generation.get("alignment_heads", ()) if a < layers]
        return cls(
            folder=folder,
            weight_files=_weight_files(folder),
            width=config["d_model"],
            mel_bins=config["num_mel_bins"],
            encoder_layers=config["encoder_layers"],
            decoder_layers=layers,
            max_tokens=config["max_target_positions"],
            suppressed=tuple(generation.get("suppress_tokens") or ()),
            suppressed_at_start=tuple(generation.get("begin_suppress_tokens") or ()),
            alignment_heads=tuple(sorted(listed or upper_half)),
        )

    def tensors(self) -> Iterator[tuple[str, Tensor]]:
        """Every weight as stored, mapped from disk."""
        for file in self.weight_files:
            if file.suffix == ".safetensors":
                with safe_open(file, "pt") as stored:
                    yield from ((name, stored.get_tensor(name)) for name in stored.keys())  # noqa: SIM118
            else:
                yield from torch.load(file, "cpu", weights_only=True).items()


def _weight_files(folder: Path) -> tuple[Path, ...]:
    for name in ("model.safetensors", "pytorch_model.bin"):
        if (folder / name).exists():
            return (folder / name,)
        if shards := read_json(folder / f"{name}.index.json").get("weight_map"):
            return tuple(folder / shard for shard in sorted(set(shards.values())))
    raise ModelError(f"{folder} holds no weights; expected model.safetensors or pytorch_model.bin")
