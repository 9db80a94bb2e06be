"""The live pipeline, fed as fast as it asks."""

import asyncio
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from support import (
    SAID,
    TURNS,
    collect,
    error_rate,
    in_blocks,
    stream,
    tape_with_speech,
    text_of,
    turn_audio,
    word,
)
from switchscribe.core.audio import WINDOW, to_samples
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Segment
from switchscribe.devices.opening import read_samples
from switchscribe.events import Final, Partial, Progress
from switchscribe.formats.native import read_segment, segment_fields
from switchscribe.live_recognition import LiveRecognition
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import WHISPER, Identified
from switchscribe.pipeline import transcribe_live
from switchscribe.recognition import Recognition
from switchscribe.segmenters.fixed import FixedSegmenter
from switchscribe.segmenters.live import LiveLanguageSegmenter
from switchscribe.segmenters.protocol import Cuts
from switchscribe.transcript import joined


def live(audio, engine, languages=None, step_s=0.48, segmenter=None):
    blocks = stream(in_blocks(audio, to_samples(step_s)))
    segmenter = segmenter or LiveLanguageSegmenter()
    return collect(transcribe_live(blocks, engine, segmenter, Languages.parse(languages)))


def finals(events):
    return [event.segment for event in events if isinstance(event, Final)]


def test_switches_are_caught_and_words_are_final_before_their_turn_ends(small, sample):
    events = live(sample, small, "en,de")
    turns = {segment.turn: segment.language for segment in finals(events)}
    assert list(turns.values()) == [turn["language"] for turn in TURNS]
    assert error_rate(SAID, text_of(finals(events))) < 0.1
    waits, pending, shown = [], [], set()
    for event in events:
        if isinstance(event, Final):
            pending += event.segment.words
        elif isinstance(event, Partial):
            shown |= {w.text.strip(".,") for w in event.segment.words}
        elif isinstance(event, Progress):
            waits += [(event.sample - w.end_sample) / 16_000 for w in pending]
            pending = []
    assert np.mean(waits) < 1.3 and max(waits) < 2.6  # in the audio's time, so on any machine
    assert {"morning", "Zahlen"} <= shown


@pytest.mark.parametrize(
    ("languages", "expected"),
    [(None, [("en", None), ("de", None)]), ("en,fr", [("en", None), ("en", "de")])],
)
def test_a_new_language_is_found_or_marked(small, sample, languages, expected):
    audio = np.concatenate([turn_audio(sample, index) for index in (0, 3, 5)])
    first, *_, last = finals(live(audio, small, languages, step_s=0.96))
    assert (first.language, first.suspected_language) == expected[0]
    assert (last.suspected_language or last.language) == "de"
    assert (last.language == "de") == (expected[1][0] == "de")


@pytest.mark.parametrize("step_s", [0.02, 4])
def test_steps_of_any_length_give_each_word_once(tiny, sample, step_s):
    audio = np.tile(np.concatenate([turn_audio(sample, index) for index in (0, 2, 4)]), 4)
    spoken = " ".join([turn["words"] for turn in TURNS[::2]] * 4)
    assert error_rate(spoken, text_of(finals(live(audio, tiny, "en", step_s)))) < 0.1


def test_noise_gives_no_words(tiny, recordings):
    for path in sorted((recordings / "noise").glob("*.opus")):
        assert finals(live(read_samples(path), tiny, "en")) == [], path.name


def test_a_segmenter_for_files_and_the_other_backend_work_too(tiny, sample):
    pytest.importorskip("faster_whisper")
    other = Engine("tiny", backend="faster-whisper", device="cpu")
    for engine, segmenter in ((tiny, FixedSegmenter()), (other, None)):
        heard = text_of(finals(live(turn_audio(sample, 0), engine, "en", 0.96, segmenter)))
        assert error_rate(TURNS[0]["words"], heard) < 0.1


@pytest.mark.parametrize("seed", range(5))
def test_what_the_segmenter_settles_stays_and_all_speech_is_in_a_segment(seed):
    random = np.random.default_rng(seed)
    edges = np.cumsum(np.stack([random.exponential(1, 30), 0.2 + random.exponential(5, 30)], 1))
    tape = tape_with_speech(90, *edges.reshape(-1, 2).tolist())
    ends = [*range(0, tape.end_sample, 2560 * int(random.integers(3, 12))), tape.end_sample]

    async def identify(requests):
        beliefs = random.dirichlet([0.3, 0.3], (len(requests), 1))
        return [Identified(own, random.normal(size=(90, 4))) for own in beliefs]

    engine = SimpleNamespace(identify=identify, identified_languages=list)
    blocks = stream(map(tape.block, ends, ends[1:]))
    covered, settled, end, growing = np.zeros(90 * 50, bool), 0, 0, None
    for cuts in collect(LiveLanguageSegmenter()(blocks, engine, ["de", "fr"])):
        segments = [*cuts.segments, *cuts.open]
        if growing and growing.start_sample < settled:
            assert segments[0].language == growing.language
            assert segments[0].end_sample >= settled
        assert settled <= cuts.settled_sample
        settled = cuts.settled_sample
        for segment in cuts.segments:
            assert end <= segment.start_sample < segment.end_sample <= settled
            end = segment.end_sample
            assert segment.length <= WINDOW
            covered[segment.start_sample // 320 : end // 320] = True
        growing = cuts.open[0] if cuts.open else None
    assert covered[tape.speech(0, tape.end_sample) > 0.5].all()


def test_speech_that_never_gets_a_word_is_settled_as_unclear_and_not_kept():
    whole, longest, words = tape_with_speech(120, (0, 120)), [0], []

    def recognise(requests):
        longest[0] = max([longest[0], *(len(request.samples) for request in requests)])
        return [asyncio.ensure_future(asyncio.sleep(0, [])) for _ in requests]

    async def main():
        recognition = LiveRecognition(
            whole,
            SimpleNamespace(recognise=recognise, can=lambda language: WHISPER),
            Languages(("en",)),
        )
        for now in range(8000, 120 * 16_000, 8000):
            whole.end_sample = now
            final, _ = await recognition.step(Cuts([], now - 6400, [Segment(0, now, "en")]))
            words.extend(w for segment in final for w in segment.words)
            assert now - recognition.settled_sample < to_samples(5)

    asyncio.run(main())
    assert longest[0] < to_samples(5)
    assert {w.text for w in words} == {"[unclear]"}


def test_chinese_is_the_same_however_it_is_parted_into_finals():
    texts = ["用", "machine", "learning", "看", "头", "发", "好"]
    words = [word(at, at + 1, text, "zh") for at, text in enumerate(texts)]
    words = [replace(w, spaced=w.text.isascii()) for w in words]
    finish = partial(
        Recognition(None, None, Languages.parse("zh-TW")).finished, Segment(0, 0, "zh")
    )
    parts = [finish([w], words[:at][-1:], words[at + 1 :]) for at, w in enumerate(words)]
    stored = [read_segment(segment_fields(part)) for part in parts]
    assert joined(stored).text == finish(words).text == "用machine learning看頭髮好。"
