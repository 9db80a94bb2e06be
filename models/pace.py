"""Which model keeps up with live speech on this machine, and with how many meetings at once."""

import asyncio
import time

import numpy as np

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Word
from switchscribe.models.engine import Engine
from switchscribe.models.hub import DEFAULT_MODEL
from switchscribe.models.recogniser import Request
from switchscribe.models.scheduler import Priority

PROBE = "small"
COSTS = {DEFAULT_MODEL: 5.0, PROBE: 1.0, "base": 0.35, "tiny": 0.2}  # of a step, against the probe
LONGEST_STEP_S = 0.4  # a real step takes up to twice the probe's, which has no new words
ROUND_S = 0.6  # for a step of every meeting; beyond this, lag passes 3 s
MOST_ON_A_CPU, ON_A_GPU = 32, 32


def live_engine(model: str, **options: str | None) -> Engine:
    """With `auto`, the largest model that keeps up. `options` are the engine's."""
    if model.lower() != "auto":
        return Engine(model, **options)  # type: ignore[arg-type]
    engine = Engine(PROBE, **options)  # type: ignore[arg-type]
    step_s = 0 if _on_gpu(engine) else _step_s(engine)
    fitting = (name for name, cost in COSTS.items() if cost * step_s <= LONGEST_STEP_S)
    return engine.using(next(fitting, "tiny"))


def meetings_at_once(engine: Engine) -> int:
    if _on_gpu(engine):
        return ON_A_GPU
    return min(max(int(ROUND_S / _step_s(engine)), 2), MOST_ON_A_CPU)


def _on_gpu(engine: Engine) -> bool:
    return "cuda" in engine.recogniser.setup


def _step_s(engine: Engine) -> float:
    """The best of a few, the first of which also warms the model up."""
    language = "en" if "en" in engine.recogniser.languages else engine.recogniser.languages[0]
    said = [Word(0, 0, "Good morning.", language, 1.0)]
    request = Request(np.zeros(to_samples(6), np.float32), language, brief=True, settled=said)

    async def timed() -> float:
        began = time.perf_counter()
        await engine.at(Priority.LIVE).recognise([request])[0]
        return time.perf_counter() - began

    return min(asyncio.run(timed()) for _ in range(3))
