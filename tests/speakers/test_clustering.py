"""On made-up embeddings, so that the embedder can be any and the meeting hours long."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchscribe.core.audio import to_samples
from switchscribe.speakers import cast as cast_module
from switchscribe.speakers.cast import Cast
from switchscribe.speakers.clustering import find_voices
from switchscribe.speakers.pieces import Piece
from voices import speaker_at


def speech(order, seed=0, width=192, apart=1.1, shared=0.0):
    """Pieces, three for each turn in `order`, and the speaker of each.

    `apart` is the squared distance between voices in scatters; `shared` is what all have in common.
    """
    random = np.random.default_rng(seed)
    voices = np.linalg.qr(random.normal(size=(width, max(order) + 2)))[0].T
    pieces, start = [], 0
    for number, speaker in enumerate(order):
        for seconds in random.uniform(0.8, 2.4, 3):
            noise = random.normal(size=width) * np.sqrt((0.5 + 0.75 / seconds) / width)
            vector = shared * voices[-1] + np.sqrt(apart / 2) * voices[speaker] + noise
            vector = (vector / np.linalg.norm(vector)).astype(np.float32)
            end = start + to_samples(seconds)
            pieces.append(Piece(start, start := end, number % 6, seconds, vector))
    return pieces, np.repeat(order, 3).tolist()


def same_parts(labels, truth):
    return len(set(zip(labels, truth, strict=True))) == len(set(labels)) == len(set(truth))


@pytest.mark.parametrize("people", [1, 2, 5, 24])
@pytest.mark.parametrize(
    "embedder",
    [{}, {"shared": 3.0}, {"width": 512, "apart": 0.75}, {"width": 64, "apart": 4.0}],
    ids=str,
)
def test_any_number_is_found_whatever_the_embedders_scale(people, embedder):
    pieces, truth = speech([*range(people)] * 5, **embedder)
    assert same_parts(find_voices(pieces).label(pieces).tolist(), truth)


def test_a_hint_settles_a_doubt_and_caps_the_count_but_invents_nobody():
    close, _ = speech([0, 1] * 12, apart=0.42)
    assert (find_voices(close).count, find_voices(close, most=2).count) == (1, 2)
    four, _ = speech([0, 1, 2, 3] * 5)
    assert [find_voices(four, most=most).count for most in (1, 3, 4, 9)] == [1, 3, 4, 4]


@given(st.lists(st.tuples(st.floats(0, 3), st.integers(0, 2), st.integers(0, 2)), max_size=14))
def test_few_odd_or_identical_pieces_all_get_a_label(made):
    vectors = np.eye(3, dtype=np.float32)
    pieces = [
        Piece(40_000 * index, 40_000 * index + 48_000, track, seconds, vectors[voice])
        for index, (seconds, track, voice) in enumerate(made)
    ]
    cast = Cast()
    cast.add(pieces)
    with np.errstate(divide="raise", invalid="raise"):
        cast.regroup(thorough=True)
    assert all(max(map(piece.overlap, cast.turns)) == piece.length for piece in pieces)


@pytest.mark.parametrize("step", [10, 300], ids=["live", "file"])
def test_labels_last_through_hours_and_each_search_is_bounded(step, monkeypatch):
    sizes = []
    monkeypatch.setattr(
        cast_module,
        "find_voices",
        lambda own, *rest: sizes.append(len(own)) or find_voices(own, *rest),
    )
    turns = 400 if step == 10 else 2400
    pieces, truth = speech([2, 0, 2, 1] + [0, 1] * (turns // 2) + [2, 3, 0, 3])
    cast, first_labels = Cast(), {}
    for start in range(0, len(pieces), step):
        cast.add(pieces[start : start + step])
        cast.regroup()
        first_labels = first_labels or {n: speaker_at(cast.turns, pieces[n]) for n in (0, 3)}
    assert max(sizes) <= step + 300
    cast.regroup(thorough=True)
    some = [*range(12), *range(-12, 0)]
    labels = [speaker_at(cast.turns, pieces[index]) for index in some]
    assert same_parts(labels, [truth[index] for index in some])
    assert first_labels == {0: "S1", 3: "S2"} == {0: labels[0], 3: labels[3]}
