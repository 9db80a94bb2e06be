"""What holds for every built-in segmenter, on made-up speech over several horizons."""

from types import SimpleNamespace

import numpy as np
import pytest

from support import collect, stream, tape_with_speech
from switchscribe.core.audio import FRAME, WINDOW, to_samples
from switchscribe.core.errors import InputError
from switchscribe.core.segments import Segment
from switchscribe.segmenters.fixed import fixed_segmenter
from switchscribe.segmenters.language import language_segmenter
from switchscribe.segmenters.oracle import OracleSegmenter

SECONDS = 1150
ENGINE = SimpleNamespace(recogniser=SimpleNamespace(languages=("en", "de")))


def cut(segmenter, tape, frames):
    size = frames * FRAME
    edges = range(0, tape.end_sample, size)
    blocks = (tape.block(start, min(start + size, tape.end_sample)) for start in edges)
    return collect(segmenter(stream(blocks), ENGINE, ["en"]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["language", "fixed", "oracle"])
def test_cuts_are_ordered_short_complete_and_independent_of_block_size(name, seed):
    random = np.random.default_rng(seed)
    edges = np.cumsum(np.stack([random.exponential(1, 99), 0.2 + random.exponential(20, 99)], 1))
    stretches = [(a, min(b, SECONDS)) for a, b in edges.reshape(-1, 2).tolist() if a < SECONDS]
    tape = tape_with_speech(SECONDS, *stretches)
    oracle = OracleSegmenter(Segment(to_samples(a), to_samples(b)) for a, b in stretches)
    segmenter = {"language": language_segmenter, "fixed": fixed_segmenter, "oracle": oracle}[name]

    all_cuts = cut(segmenter, tape, 512)
    assert all_cuts == cut(segmenter, tape, 3001)
    assert len(all_cuts) > 1
    assert all_cuts[-1].settled_sample == tape.end_sample
    covered, settled = np.zeros(SECONDS * 50 + 1, bool), 0
    for cuts in all_cuts:
        for segment in cuts.segments:
            assert settled <= segment.start_sample < segment.end_sample <= tape.end_sample
            assert segment.length <= WINDOW
            settled = segment.start_sample
            covered[segment.start_sample // FRAME : segment.end_sample // FRAME + 1] = True
        settled = cuts.settled_sample
    assert covered[:-1][tape.speech(0, tape.end_sample) > 0.5].all()


def test_a_long_run_is_cut_in_its_pause():
    (cuts,) = cut(language_segmenter, tape_with_speech(45, (0, 26), (26.3, 45)), 512)
    assert len(cuts.segments) == 2
    assert 26 <= cuts.segments[0].end == cuts.segments[1].start <= 26.3


@pytest.mark.parametrize(
    ("segment", "message"),
    [(Segment(0, 100, "de"), "in de too"), (Segment(10**6, 10**7), "after the audio has ended")],
)
def test_a_reference_that_does_not_fit_is_refused(segment, message):
    with pytest.raises(InputError, match=message):
        cut(OracleSegmenter([segment]), tape_with_speech(5, (0, 5)), 512)
