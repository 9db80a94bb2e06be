import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from support import in_blocks
from switchscribe.core.audio import clock
from switchscribe.core.tape import Tape


@given(st.integers(1, 400), st.integers(-50, 1100), st.integers(0, 600))
def test_reads_like_the_audio_with_silence_around_it(size, start, length):
    audio, tape = np.arange(1, 1001, dtype=np.float32), Tape()
    for block in in_blocks(audio, size):
        tape.append(block)
    tape.forget(start)
    expected = np.pad(audio, (50, 800))[start + 50 : start + 50 + length]
    assert np.array_equal(tape.samples(start, start + length), expected)


def test_clock_carries_when_it_rounds():
    assert [clock(s) for s in (0, 59.96, 3723.44)] == ["0:00:00.0", "0:01:00.0", "1:02:03.4"]
