"""Which languages are spoken in a horizon."""

from collections.abc import Sequence

import numpy as np

from switchscribe.core.audio import WINDOW
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import Slices
from switchscribe.segmenters.evidence import Cells, Evidence
from switchscribe.segmenters.labelling import switch_prices
from switchscribe.segmenters.viterbi import viterbi

FLOOR = 0.02
CANDIDATES = 4  # the most that are tried in vain
LEAST_GAIN = 15.0
LEAST_SPEECH = 20  # cells
CERTAINTY = 0.7


async def discover(
    cells: Cells, evidence: Evidence, engine: Engine, known: Sequence[int], possible: Sequence[int]
) -> list[int]:
    """The columns of the evidence, among `possible`, that are spoken besides those `known`.

    Slices only nominate a language: they stray to a neighbouring one, or follow an accent. The
    speech that it would win is then heard by itself, which is how Whisper was taught languages.
    """
    scores = np.log(np.exp(evidence.log_probabilities) + FLOOR) * cells.speech[:, None]
    prices = switch_prices(cells)
    spoken, untried, failures = list(known), sorted(set(possible) - set(known)), 0
    while untried and failures < CANDIDATES:
        best = scores[:, spoken].max(1) if spoken else np.log(FLOOR) * cells.speech
        advantage = scores[:, untried] - best[:, None]
        nominee = int(np.maximum(advantage, 0).sum(0).argmax())
        untried.pop(nominee)
        won, gain = viterbi(np.stack([np.zeros_like(best), advantage[:, nominee]], 1), prices)
        claimed = won.astype(bool) if spoken or won.any() else np.ones(len(won), bool)
        if spoken and (gain < LEAST_GAIN or cells.speech[claimed].sum() < LEAST_SPEECH):
            failures += 1
            continue
        (alone,) = await engine.identify([Slices.whole(cells.samples[claimed].ravel()[:WINDOW])])
        verdict = max(possible, key=lambda column: alone.probabilities[0, column])
        if DEBUG:
            print(
                "   nominee",
                round(gain),
                int(cells.speech[claimed].sum()),
                engine.language_model.languages[verdict],
                alone.probabilities[0, verdict].round(2),
                [round(float(alone.probabilities[0, k]), 3) for k in spoken],
            )
        if not spoken or (verdict not in spoken and alone.probabilities[0, verdict] > CERTAINTY):
            spoken.append(verdict)
            untried = [column for column in untried if column != verdict]
        else:
            failures += 1
    return spoken[len(known) :]


DEBUG = False
