"""How to train."""

import math
from dataclasses import dataclass
from typing import Any, Self

from switchscribe.core.errors import UsageError

LORA_RATE = 5e-4


@dataclass(frozen=True)
class Recipe:
    epochs: int = 5
    batch: int = 16  # utterances
    rate: float = 1e-5
    lora: int = 0  # its rank; with none, all weights are trained
    held_out: float = 0.1  # the least share of each language's speech
    seed: int = 0

    @classmethod
    def asked(cls, preset: str | None, **given: float | None) -> Self:
        if preset and preset.lower() not in PRESETS:
            raise UsageError(f"unknown preset '{preset}'; choose {' or '.join(PRESETS)}")
        usual: dict[str, Any] = PRESETS[preset.lower()] if preset else {}
        usual = usual | ({"rate": LORA_RATE} if given.get("lora") else {})
        usual |= {name: own for name, own in given.items() if own is not None}
        recipe = cls(**usual)
        for name, least, most in (
            ("epochs", 1, 1000),
            ("batch", 1, 4096),
            ("rate", 1e-9, 0.1),
            ("lora", 0, 512),
            ("held_out", 0.001, 0.5),
            ("seed", 0, 2**32 - 1),
        ):
            if math.isnan(value := getattr(recipe, name)) or not least <= value <= most:
                option = name.replace("_", "-")
                raise UsageError(f"--{option} must be from {least} to {most}, not {value}")
        return recipe


PRESETS = {"cs-dialogue": {"epochs": 20, "batch": 16, "rate": 1e-5}}
