"""What holds for every built-in segmenter, on made-up speech over several horizons."""

from types import SimpleNamespace

import numpy as np
import pytest

from support import collect, stream, tape_with_speech
from switchscribe.core.audio import FRAME, WINDOW, framed, to_samples
from switchscribe.core.errors import InputError
from switchscribe.core.segments import Segment
from switchscribe.segmenters.lookup import BUILT_IN, segmenter_of

SECONDS, LIVE_SECONDS = 1150, 200
SPECS = [*BUILT_IN, "pause:search=stream", "pyannote:merge=speaker"]


def loud(samples):
    return (framed(samples).std(1) > 0).astype(np.float32)


# Networks that take any sound for speech, so that hours cost nothing.
NETWORK = SimpleNamespace(
    span=to_samples(10),
    detect=lambda windows: [loud(samples)[:, None] for samples in windows],
    classify=lambda windows: list(map(loud, windows)),
)


async def run(work, items, batch_size):
    return work(items)


ENGINE = SimpleNamespace(
    recogniser=SimpleNamespace(languages=("en", "de")),
    device="cpu",
    activity_model=NETWORK,
    load=lambda *_: NETWORK,
    run=run,
)


def cut(segmenter, tape, frames):
    size = frames * FRAME
    edges = range(0, tape.end_sample, size)
    blocks = (tape.block(start, min(start + size, tape.end_sample)) for start in edges)
    return collect(segmenter(stream(blocks), ENGINE, ["en"]))


def made_up(spec, seed, seconds, *settings):
    random = np.random.default_rng(seed)
    edges = np.cumsum(np.stack([random.exponential(1, 99), 0.2 + random.exponential(20, 99)], 1))
    stretches = [(a, min(b, seconds)) for a, b in edges.reshape(-1, 2).tolist() if a < seconds]
    if spec == "shas":
        pytest.importorskip("transformers", reason="it comes with the shas extra")
        settings += ("checkpoint=none.pt",)
    reference = [Segment(to_samples(a), to_samples(b)) for a, b in stretches]
    segmenter = segmenter_of(":".join([spec, *settings]), reference)
    return segmenter, tape_with_speech(seconds, *stretches)


def check(all_cuts, tape, longest, live=False):
    assert all_cuts[-1].settled_sample == tape.end_sample
    assert not all_cuts[-1].open
    speech = tape.speech(0, tape.end_sample) > 0.5
    covered, earliest, settled = np.zeros(len(speech) + 1, bool), 0, 0
    for cuts in all_cuts:
        for segment in (*cuts.segments, *cuts.open):
            assert earliest <= segment.start_sample < segment.end_sample <= tape.end_sample
            assert segment.length <= longest
            earliest = segment.start_sample if segment in cuts.segments else earliest
            first, last = segment.start_sample // FRAME, segment.end_sample // FRAME
            covered[first : last + 1] |= live or segment in cuts.segments
        assert settled <= cuts.settled_sample
        settled = cuts.settled_sample
        earliest = min([settled, *(segment.start_sample for segment in cuts.open)])
    assert covered[:-1][speech].all()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("spec", SPECS)
def test_cuts_are_ordered_short_complete_and_independent_of_block_size(spec, seed):
    segmenter, tape = made_up(spec, seed, SECONDS)
    all_cuts = cut(segmenter, tape, 512)
    assert all_cuts == cut(segmenter, tape, 3001)
    assert len(all_cuts) > 1
    check(all_cuts, tape, WINDOW)


@pytest.mark.parametrize("spec", SPECS)
def test_max_is_a_setting_of_each(spec):
    segmenter, tape = made_up(spec, 2, LIVE_SECONDS, "max=7.5")
    check(cut(segmenter, tape, 512), tape, to_samples(7.5))


@pytest.mark.parametrize(("seed", "frames"), [(3, 24), (4, 200)])
@pytest.mark.parametrize("spec", SPECS)
def test_live_cuts_are_ordered_short_complete_and_keep_up(spec, seed, frames):
    segmenter, tape = made_up(spec, seed, LIVE_SECONDS)
    all_cuts = cut(segmenter.live(), tape, frames)
    check(all_cuts, tape, WINDOW, live=True)
    for step, cuts in enumerate(all_cuts[:-2], 1):
        now = step * frames * FRAME
        assert now - WINDOW <= cuts.settled_sample <= now
        if tape.speech(now - 10 * FRAME, now).min() > 0.5:  # so it shows as a partial
            assert max(s.end_sample for s in (*cuts.segments, *cuts.open)) >= now - FRAME


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("live", [False, True])
def test_no_audio_gives_no_segments(spec, live):
    segmenter, _ = made_up(spec, 0, 0)
    segmenter = segmenter.live() if live else segmenter
    assert not any(cuts.segments for cuts in collect(segmenter(stream([]), ENGINE, ["en"])))


@pytest.mark.parametrize("spec", ["pause", "pyannote"])
def test_live_a_long_pause_ends_a_segment_without_waiting_for_the_buffer(spec):
    all_cuts = cut(segmenter_of(spec).live(), tape_with_speech(12, (1, 4)), 25)
    assert [step / 2 for step, cuts in enumerate(all_cuts, 1) if cuts.segments] == [5]


def test_a_long_run_is_cut_in_its_pause():
    (cuts,) = cut(segmenter_of("language"), tape_with_speech(45, (0, 26), (26.3, 45)), 512)
    assert len(cuts.segments) == 2
    assert 26 <= cuts.segments[0].end == cuts.segments[1].start <= 26.3


def test_the_oracle_follows_a_stream_that_begins_inside_the_recording():
    reference = [Segment(to_samples(a), to_samples(b)) for a, b in ((1, 3), (9, 12), (40, 41))]
    oracle = segmenter_of("oracle", reference).starting_at(to_samples(10))
    all_cuts = cut(oracle, tape_with_speech(5, (0, 5)), 512)
    assert [(s.start, s.end) for cuts in all_cuts for s in cuts.segments] == [(0, 2)]


@pytest.mark.parametrize(
    ("segment", "message"),
    [(Segment(0, 100, "de"), "in de too"), (Segment(10**6, 10**7), "after the audio has ended")],
)
def test_a_reference_that_does_not_fit_is_refused(segment, message):
    with pytest.raises(InputError, match=message):
        cut(segmenter_of("oracle", [segment]), tape_with_speech(5, (0, 5)), 512)
