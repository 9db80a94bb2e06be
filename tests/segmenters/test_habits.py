"""What speakers' turns add to the choice of languages."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from support import tape_with_speech
from switchscribe.models.recogniser import Identified
from switchscribe.segmenters.evidence import Cells
from switchscribe.segmenters.habits import Habits, reconsider_replies, speaker_changes
from switchscribe.segmenters.labelling import switch_prices
from switchscribe.segmenters.viterbi import viterbi
from voices import turn


def horizon_with(*turns):
    tape = tape_with_speech(30, (0, 30))
    horizon = replace(tape.block(0, tape.end_sample), turns=turns)
    return horizon, Cells.of(horizon, np.full(1500, 0.5, np.float32), speaker_changes(horizon))


def test_a_blurred_switch_goes_to_the_change_of_speaker():
    _, cells = horizon_with(turn(0, 10.5, "A"), turn(10.5, 30, "B"))
    lead = np.interp(np.arange(300), [90, 110], [-3, 3])  # they are level at 10 s
    labels, _ = viterbi(np.stack([-lead, lead], 1) / 2, switch_prices(cells))
    assert labels.argmax() in (104, 105, 106)


@pytest.mark.parametrize(
    ("speaker", "belief_in_english", "expected"),
    [("B", 0.8, 1), ("B", 0.999, 0), ("C", 0.5, 0)],
    ids=["a doubtful reply", "a clear reply", "a stranger's reply"],
)
def test_a_habit_decides_a_short_reply_only_in_doubt(speaker, belief_in_english, expected):
    turns = turn(0, 15, "B"), turn(15, 20, "A"), turn(20, 20.6, speaker), turn(20.6, 30, "A")
    horizon, cells = horizon_with(*turns)

    async def identify(requests):
        beliefs = np.array([[belief_in_english, 1 - belief_in_english]])
        return [Identified(beliefs, None) for _ in requests]

    before, engine = (np.arange(300) < 150).astype(int), SimpleNamespace(identify=identify)
    work = reconsider_replies(horizon, cells, before, ["en", "de"], Habits(), engine, [0, 1])
    labels = asyncio.run(work)
    assert set(labels[201:206]) == {expected}
    assert (np.delete(labels, range(200, 207)) == np.delete(before, range(200, 207))).all()
