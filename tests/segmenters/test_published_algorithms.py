"""Cases worked out by hand from SHAS (Tsiamas et al., 2022) and WhisperX (Bain et al., 2023)."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchscribe.segmenters.searches import Search
from switchscribe.segmenters.whisperx import Turn, cut, merge, turns_of


def frames(digits):
    """A digit is a probability in tenths."""
    return np.array([int(digit) / 10 for digit in digits], np.float32)


@pytest.mark.parametrize(
    ("digits", "longest", "shortest", "expected"),
    [
        ("0159902", 8, 1, [(2, 5)]),  # trimmed to frames at the threshold or above
        ("0141", 8, 1, []),
        ("9900099", 8, 1, [(0, 7)]),  # what is under the maximum keeps its pauses
        ("99919999", 8, 1, [(0, 3), (4, 8)]),  # what reaches it is split, and loses that frame
        ("99939921399", 8, 1, [(0, 6), (9, 11)]),  # at the lowest, with both sides trimmed
        ("99939921399", 6, 1, [(0, 3), (4, 6), (9, 11)]),  # and again
        ("90999399", 8, 1, [(0, 5), (6, 8)]),  # the lowest would leave a part of only the minimum
        ("99989799", 8, 1, [(0, 5), (6, 8)]),  # without a pause, it cuts in speech
    ],
)
def test_divide_and_conquer(digits, longest, shortest, expected):
    assert Search(longest, shortest, 0.5).divide(frames(digits)) == expected


@pytest.mark.parametrize(
    ("digits", "expected"),
    [
        ("009993919999", [(2, 7), (8, 12)]),  # a buffer begins with speech and ends at its lowest
        ("9099939999", [(0, 5), (6, 10)]),  # nothing before the minimum counts
        ("9999679999", [(0, 7), (7, 10)]),  # with nothing under the threshold, all of it goes
        ("9993999099", [(0, 3), (4, 10)]),  # it cannot see the better pause past the buffer
        ("99199", [(0, 5)]),  # the end goes out whole
    ],
)
def test_streaming(digits, expected):
    assert Search(7, 1, 0.5).stream(frames(digits)) == expected


def test_a_scrap_far_from_other_speech_is_kept():
    assert Search(8, 2, 0.5).divide(frames("9000009999")) == [(0, 1), (6, 10)]


@given(st.text("0123456789", max_size=200), st.integers(4, 30), st.integers(0, 2))
def test_either_search_gives_short_trimmed_stretches_in_order(digits, longest, shortest):
    search, probabilities = Search(longest, shortest, 0.5), frames(digits)
    for found in search.divide(probabilities), search.stream(probabilities):
        edges = [edge for stretch in found for edge in stretch]
        assert edges == sorted(edges)
        assert all(0 < end - start <= longest for start, end in found)
        assert all(min(probabilities[[start, end - 1]]) >= 0.5 for start, end in found)
        left = (probabilities >= 0.5).sum() - sum(
            (probabilities[a:b] >= 0.5).sum() for a, b in found
        )
        assert left < max(len(found), 1)  # a split may drop the frame that it is made at


def turns(*people):
    return list(turns_of(np.stack([frames(digits) for digits in people], 1), 0.5, 0.363))


def test_a_turn_opens_above_the_onset_and_closes_below_the_offset():
    assert turns("4564464346") == [Turn(2, 7, 0), Turn(9, 10, 0)]


def test_whoever_is_speaking_keeps_an_overlap():
    assert turns("999990000", "009999990") == [Turn(0, 5, 0), Turn(5, 8, 1)]
    assert turns("999999", "009900") == [Turn(0, 6, 0)]


def test_a_long_turn_is_cut_at_the_lowest_score_in_the_second_half():
    scores = frames("94999699" + "959799999")  # the 4 and the 5 lie in first halves
    assert list(cut([Turn(0, 17, 0)], scores, 8)) == [Turn(0, 5, 0), Turn(5, 9, 0), Turn(9, 17, 0)]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("any", [Turn(0, 30, None), Turn(31, 50, None), Turn(60, 62, 0)]),
        ("speaker", [Turn(0, 20, 0), Turn(22, 40, 1), Turn(41, 62, 0)]),
    ],
)
def test_neighbours_merge_with_their_gaps_while_they_fit(mode, expected):
    given = [(0, 5, 0), (15, 20, 0), (22, 30, 1), (31, 40, 1), (41, 50, 0), (60, 62, 0)]
    assert merge([Turn(*turn) for turn in given], 30, mode) == expected
    assert len(merge([Turn(*turn) for turn in given], 30, "none")) == len(given)
