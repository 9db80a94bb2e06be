"""Measurements of accuracy and speed."""

from typing import TYPE_CHECKING

from switchscribe.core.lazy import importing

if TYPE_CHECKING:
    from switchscribe.bench.api import run
    from switchscribe.bench.metrics.normalising import normalise
    from switchscribe.bench.scoring import Score, score, score_text
    from switchscribe.bench.tuning.run import finetune

__all__ = ["Score", "finetune", "normalise", "run", "score", "score_text"]

_HOMES = {
    "Score": "scoring",
    "finetune": "tuning.run",
    "normalise": "metrics.normalising",
    "run": "api",
    "score": "scoring",
    "score_text": "scoring",
}
__getattr__ = importing(__name__, _HOMES)
