"""Which languages are spoken in a horizon."""

from collections.abc import Sequence

import numpy as np

from switchscribe.core.audio import WINDOW, Floats, runs
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import CELL, Slices
from switchscribe.segmenters.evidence import Cells, Evidence
from switchscribe.segmenters.labelling import switch_prices
from switchscribe.segmenters.viterbi import viterbi

FLOOR = 0.02  # below this, one probability is as good as another
NOMINEES = 6
HEARINGS_IN_VAIN = 3  # each costs an encoder pass
LEAST_GAIN = 5.0
LEAST_SPEECH = 20  # cells
LEAST_BELIEF = 0.5
# The most belief that may remain in the known languages, after a full window and after a few
# seconds. In hours of speech a few seconds always sound foreign, so those must leave no doubt.
MOST_FOR_KNOWN = 0.3, 0.02


async def discover(
    cells: Cells, evidence: Evidence, engine: Engine, known: Sequence[int]
) -> list[int]:
    """The columns of the evidence that are spoken besides those `known`.

    Slices only nominate a language: they stray to a neighbouring one, or follow an accent. The
    speech that it would win is then heard by itself, which is how Whisper was taught languages.
    """
    scores = np.log(np.exp(evidence.log_probabilities) + FLOOR) * cells.speech[:, None]
    spoken, refused = list(known), set[int]()
    while len(refused) < HEARINGS_IN_VAIN:
        held = scores[:, spoken].max(1) if spoken else np.log(FLOOR) * cells.speech
        leads = scores - held[:, None]
        promise = np.square(leads.clip(min=0)).sum(0)
        nominees = [c for c in np.argsort(-promise).tolist() if c not in {*spoken, *refused}]
        claims = [(*_claim(cells, leads[:, column]), column) for column in nominees[:NOMINEES]]
        gain, claimed, nominee = max(claims)
        if spoken and (gain < LEAST_GAIN or cells.speech[claimed].sum() < LEAST_SPEECH):
            break
        samples = cells.samples[claimed or slice(WINDOW // CELL)].ravel()
        (alone,) = await engine.identify([Slices.whole(samples)])
        beliefs = alone.probabilities[0]
        if is_new_language(beliefs, spoken, len(samples)):
            spoken.append(int(beliefs.argmax()))
        elif not spoken:  # some language must come first, however unsure
            spoken.append(max(nominees[:NOMINEES], key=beliefs.__getitem__))
        else:
            refused.add(nominee)
    return spoken[len(known) :]


def is_new_language(beliefs: Floats, known: list[int], samples: int) -> bool:
    """Whether the likeliest language of so much speech, heard by itself, is to be admitted."""
    limit = max(MOST_FOR_KNOWN[0] * (samples / WINDOW) ** 2, MOST_FOR_KNOWN[1])
    return bool(beliefs.max() > LEAST_BELIEF and beliefs[known].sum() < limit)


def _claim(cells: Cells, lead: Floats) -> tuple[float, list[int]]:
    """What a language with this lead would gain, and the cells that best make its case."""
    won, gain = viterbi(np.stack([np.zeros_like(lead), lead], 1), switch_prices(cells))
    stretches = sorted(runs(won == 1), key=lambda run: -lead[run[0] : run[1]].sum())
    claimed = [cell for start, end in stretches for cell in range(start, end)]
    return gain, claimed[: WINDOW // CELL]
