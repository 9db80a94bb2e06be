"""The whole pipeline, with real models."""

import asyncio
import json
import re

import numpy as np
import pytest

import switchscribe
from support import (
    REFERENCE,
    SAID,
    SAMPLE,
    TURNS,
    collect,
    error_rate,
    recognise,
    stream,
    text_of,
    turn_audio,
)
from switchscribe.core.audio import Block
from switchscribe.core.errors import UsageError
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Gap
from switchscribe.devices.opening import read_samples
from switchscribe.events import Done, Final
from switchscribe.formats.readers import read_annotations
from switchscribe.pipeline import transcribe_stream
from switchscribe.segmenters import horizons
from switchscribe.segmenters.fixed import FixedSegmenter
from switchscribe.segmenters.language import LanguageSegmenter
from switchscribe.segmenters.oracle import OracleSegmenter


def clips(folder, language):
    listed = map(json.loads, (folder / "manifest.jsonl").read_bytes().splitlines())
    return [clip for clip in listed if clip["lang"] == language]


@pytest.mark.parametrize("languages", ["en,de", None])
def test_each_turn_comes_in_its_own_language_at_its_time(small, sample, languages):
    segments = recognise(sample, small, languages)
    assert [segment.language for segment in segments] == [turn["language"] for turn in TURNS]
    assert [s.start for s in segments] == pytest.approx([t["start_time"] for t in TURNS], abs=0.3)
    assert [s.end for s in segments] == pytest.approx([t["end_time"] for t in TURNS], abs=0.4)
    assert error_rate(SAID, text_of(segments)) < 0.1


def test_the_result_does_not_depend_on_block_size(tiny, sample):
    assert recognise(sample, tiny, "en,de", block=777) == recognise(
        sample, tiny, "en,de", block=10**6
    )


def test_horizons_lose_no_turn_and_keep_the_clock(small, sample, monkeypatch):
    for name, seconds in [("HORIZON", 24), ("SEARCH", 8), ("LOOKAHEAD", 10)]:
        monkeypatch.setattr(horizons, name, seconds * 16_000)
    segments = recognise(np.tile(sample, 2), small, "en,de")
    assert error_rate(f"{SAID} {SAID}", text_of(segments)) < 0.1
    assert segments[-1].end == pytest.approx(len(sample) / 16_000 + TURNS[-1]["end_time"], abs=0.4)
    assert [segment.id for segment in segments] == list(range(len(segments)))


@pytest.mark.parametrize(
    "change", [lambda x: x / 100, lambda x: x / 3 + 0.5], ids=["quiet", "offset"]
)
def test_level_and_offset_make_no_difference(small, sample, change):
    assert error_rate(SAID, text_of(recognise(change(sample), small, "en,de"))) < 0.1


def test_a_hole_stays_a_hole(tiny, sample):
    speech = turn_audio(sample, 0)
    blocks = stream([Block(0, speech), Block(1_600_000, speech)])
    events = collect(transcribe_stream(blocks, tiny, LanguageSegmenter(), Languages(("en",))))
    starts = [event.segment.start for event in events if isinstance(event, Final)]
    assert starts == pytest.approx([0, 100], abs=0.3)
    assert Gap(len(speech), 1_600_000, "no audio") in events
    assert events[-1] == Done(1_600_000 + len(speech))


@pytest.mark.parametrize("segmenter", [LanguageSegmenter(), FixedSegmenter()])
@pytest.mark.parametrize("length", [1, 800, 640_000])
def test_silence_gives_no_words(tiny, segmenter, length):
    assert recognise(np.zeros(length, np.float32), tiny, None, segmenter) == []


def test_the_python_call_works_inside_a_running_loop_as_in_a_notebook():
    async def cell():
        return switchscribe.transcribe(SAMPLE, ["en", "de"], model="tiny", segments=REFERENCE)

    transcript = asyncio.run(cell())
    assert [turn.language for turn in transcript.by_turn()] == [turn["language"] for turn in TURNS]
    assert transcript.text.lower().startswith("good morning")


def test_fixed_cuts_get_the_language_that_they_sound_like(tiny, sample):
    (segment,) = recognise(turn_audio(sample, 3), tiny, "en,de", FixedSegmenter())
    assert segment.language == "de"


def test_a_language_that_the_model_lacks_is_refused(tiny, sample):
    with pytest.raises(UsageError, match="does not know the language yue"):
        recognise(sample, tiny, "Cantonese")


def test_noise_gives_no_words(tiny, recordings):
    paths = sorted((recordings / "noise").glob("*.opus"))
    assert len(paths) > 5
    for path in paths:
        assert recognise(read_samples(path), tiny) == [], path.name


def test_a_real_meeting_stays_english_and_its_words_are_on_time(small, recordings):
    kaldialign = pytest.importorskip("kaldialign")
    path = recordings / "meetings/ami_ES2004a_948-1042.opus"
    segments = recognise(read_samples(path), small)
    assert {segment.language for segment in segments} == {"en"}
    said = json.loads(path.with_suffix(".words.json").read_bytes())
    found = [word for segment in segments for word in segment.words]
    spelled = [
        [re.sub(r"\W", "", t.lower()) or "?" for t in texts]
        for texts in ([w["word"] for w in said], [w.text for w in found])
    ]
    said_words, found_words, errors = iter(said), iter(found), []
    for a, b in kaldialign.align(*spelled, ""):
        pair = a and next(said_words), b and next(found_words)
        errors += [abs(pair[0]["start"] - pair[1].start)] if a == b else []
    assert len(errors) > 0.6 * len(said)
    assert np.median(errors) <= 0.12


def test_speech_in_a_language_that_is_not_allowed_is_marked(small, sample, recordings):
    chinese = clips(recordings / "speech", "zh")[:2]
    stranger = [read_samples(recordings / "speech" / clip["file"]) for clip in chinese]
    segments = recognise(np.concatenate([sample, *stranger]), small, "en,de")
    assert {segment.language for segment in segments} == {"en", "de"}
    marked = [segment for segment in segments if segment.suspected_language]
    assert {segment.suspected_language for segment in marked} == {"zh"}
    assert marked[0].start > TURNS[-1]["end_time"] - 0.3


@pytest.mark.parametrize(("asked", "conversion"), [("zh", "t2s"), ("zh-Hant", "s2t")])
def test_chinese_is_punctuated_and_in_one_script(tiny, recordings, asked, conversion):
    opencc = pytest.importorskip("opencc")
    audio = [
        read_samples(recordings / "speech" / c["file"])
        for c in clips(recordings / "speech", "zh")[:4]
    ]
    segments = recognise(np.concatenate(audio), tiny, asked)
    assert len(text_of(segments)) > 40
    for segment in segments:
        assert segment.text == opencc.OpenCC(conversion).convert(segment.text)
        assert segment.text.endswith(tuple("。，？！、"))
        assert not re.search(r"[\u4e00-\u9fff][ ,.?]", segment.text)


def test_cantonese_works_with_a_language_model_that_lacks_it(tiny):
    names = tiny.identified_languages(["en", "yue"])
    assert names.index("yue") == tiny.identified_languages([]).index("zh")
    with pytest.raises(UsageError, match="--language-model"):
        tiny.identified_languages(["zh", "yue"])


def test_a_reference_that_outlasts_the_audio_gives_the_part_that_is_there(tiny, sample):
    oracle = OracleSegmenter(read_annotations(REFERENCE).of("meeting").cuts)
    assert [s.language for s in recognise(sample[:128_000], tiny, None, oracle)] == ["en", "de"]


def test_an_english_name_does_not_make_a_german_sentence_english(small, recordings):
    folder = recordings / "one-voice"
    (german,) = [clip for clip in clips(folder, "de") if "Harvard" in clip["text"]]
    spoken = [*clips(folder, "en")[:2], german, *clips(folder, "en")[2:4]]
    audio = np.concatenate([read_samples(folder / clip["file"]) for clip in spoken])
    (segment,) = [s for s in recognise(audio, small, "en,de") if "Observatory" in s.text]
    assert segment.language == "de"
    assert "arbeitete" in segment.text
