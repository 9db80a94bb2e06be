from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from support import word
from switchscribe.core.audio import WINDOW
from switchscribe.core.segments import Segment
from switchscribe.packing import pack


@given(st.lists(st.tuples(st.integers(1000, WINDOW), st.sampled_from(["en", "de"])), max_size=30))
def test_windows_hold_each_segment_once_and_words_find_their_way_back(turns):
    segments = [Segment(i * 10**6, i * 10**6 + n, code) for i, (n, code) in enumerate(turns)]
    seen = []
    for window in pack(segments):
        assert window.pieces[-1].end_sample <= WINDOW
        for piece in window.pieces:
            heard = replace(
                word(0, 0), start_sample=piece.start_sample - 90, end_sample=piece.end_sample - 100
            )
            ((index, placed),) = window.unpack([heard])
            segment = segments[index]
            assert segment.language == window.language
            assert (placed.start_sample, placed.end_sample) == (
                segment.start_sample,
                segment.end_sample - 100,
            )
            seen.append(index)
    assert sorted(seen) == list(range(len(segments)))


def test_short_turns_share_a_window():
    segments = [Segment(i * 64_000, (i + 1) * 64_000, ["en", "de"][i % 2]) for i in range(14)]
    assert [len(window.pieces) for window in pack(segments)] == [7, 7]
