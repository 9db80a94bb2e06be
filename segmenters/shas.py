"""SHAS: the same searches as `pause`, over a classifier that has learnt where people cut."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from switchscribe.core.audio import Block, Floats
from switchscribe.core.extras import require
from switchscribe.models.engine import Engine
from switchscribe.segmenters.pause import PauseSegmenter

if TYPE_CHECKING:
    from switchscribe.models.shas import Classifier


@dataclass(frozen=True, kw_only=True)
class ShasSegmenter(PauseSegmenter):
    checkpoint: Path
    backbone: str | None = None
    pad: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require("transformers", extra="shas")

    def prepare(self, engine: Engine) -> None:
        self._classifier(engine)

    async def probabilities(self, block: Block, engine: Engine) -> Floats:
        from switchscribe.models.shas import SPAN

        windows = [block.samples[at : at + SPAN] for at in range(0, len(block.samples), SPAN)]
        return np.concatenate(await engine.run(self._classifier(engine).classify, windows, 1))

    def _classifier(self, engine: Engine) -> "Classifier":
        from switchscribe.models.shas import Classifier

        return engine.load(Classifier, self.checkpoint, self.backbone, engine.device)
