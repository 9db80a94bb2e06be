"""Which model keeps up with live speech on this machine, and with how many meetings at once."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Word
from switchscribe.models.catalogue import AUTO, DEFAULT_MODEL, Models, Routing
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import Can, Request, Slices
from switchscribe.models.scheduler import Priority

TIMED = "small"
COSTS = {DEFAULT_MODEL: 5.0, TIMED: 1.0, "base": 0.35}  # of a step, roughly
LAST_RESORT = "tiny"
LIVE_CHOICES = *COSTS, LAST_RESORT
LONGEST_STEP_S = 0.4  # a real step takes up to twice the timed one, which has no new words
ROUND_S = 0.8  # for a timed step of every meeting, with its look at the language
FEWEST_MEETINGS, MOST_MEETINGS = 2, 32
IDLE_STEP_S = 0.05
SILENCE = np.zeros(to_samples(6), np.float32)


def live_engine(model: Models | None, languages: Sequence[str] = (), **options: Any) -> Engine:
    """With `auto`, the largest Whisper that keeps up. `options` are the engine's."""
    routing = Routing.parse(model).within(languages)
    if routing.rest != AUTO:
        return Engine(model, languages, **options)
    engine = Engine(TIMED, **options)
    step_s = 0 if engine.device == "cuda" else _step_s(engine)
    fitting = (name for name, cost in COSTS.items() if cost * step_s <= LONGEST_STEP_S)
    return engine.using(replace(routing, rest=next(fitting, LAST_RESORT)).name, languages)


def meetings_at_once(engine: Engine) -> int:
    if engine.device == "cuda":
        return MOST_MEETINGS
    step_s = _step_s(engine)
    if len(engine.recogniser.languages) > 1:
        probes = [Slices.whole(SILENCE[: to_samples(2)], rough=True)] * 2
        step_s += _seconds(lambda: engine.identify(probes))
    return min(max(int(ROUND_S / step_s), FEWEST_MEETINGS), MOST_MEETINGS)


def _step_s(engine: Engine) -> float:
    """Of the slowest recogniser that gives partials. The others hear each utterance only once."""
    said, live = [Word(0, 0, "Good morning.", "en", 1.0)], engine.at(Priority.LIVE)
    codes = sorted(engine.recogniser.languages, key=lambda code: code == "en")
    takers = {
        engine.recogniser_for(code): code for code in codes if Can.PARTIALS in engine.can(code)
    }
    requests = (Request(SILENCE, code, brief=True, settled=said) for code in takers.values())
    steps = (_seconds(lambda own=own: live.recognise([own])[0]) for own in requests)  # type: ignore[misc]
    return max(steps, default=IDLE_STEP_S)


def _seconds(work: Callable[[], Awaitable[object]]) -> float:
    """The best of a few, the first of which also warms the model up."""

    async def timed() -> float:
        began = time.perf_counter()
        await work()
        return time.perf_counter() - began

    return min(asyncio.run(timed()) for _ in range(3))
