from hypothesis import given
from hypothesis import strategies as st

from switchscribe.models.whisper.loops import loop_start

END = 1000


@given(st.integers(1, 40), st.integers(0, 20))
def test_a_loop_is_cut_after_its_first_round(period, lead):
    tokens = [*range(500, 500 + lead), *list(range(period)) * 40]
    assert loop_start(tokens, END) == lead + period


def test_timestamps_do_not_hide_a_loop():
    tokens = [token for turn in range(12) for token in (END + 1 + turn, 1, 2, 3)]
    assert loop_start(tokens, END) == 5


def test_repeats_that_people_make_are_kept():
    lead = list(range(100, 140))
    assert loop_start([*lead, *[7] * 8], END) is None
    assert loop_start([*lead, *list(range(12)) * 3], END) is None
