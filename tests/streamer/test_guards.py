"""The guards, around a recogniser that makes the mistakes Whisper is known for."""

import asyncio
from types import SimpleNamespace

import pytest

from support import collect, tape_with_speech, word
from switchscribe.core.audio import to_samples
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Segment
from switchscribe.guards import supported
from switchscribe.models.recogniser import WHISPER
from switchscribe.recognition import Recognition


def recognise(tape, *answers):
    """One segment over the whole tape, with each request getting the next answer."""
    waiting, asked = list(answers), []

    def submit(requests):
        asked.extend((len(r.samples) / 16_000, r.brief) for r in requests)
        return [asyncio.ensure_future(asyncio.sleep(0, waiting.pop(0))) for _ in requests]

    engine = SimpleNamespace(recognise=submit, can=lambda language: WHISPER)
    recognition = Recognition(tape, engine, Languages(("en",)))
    collect(recognition.run([Segment(0, tape.end_sample, "en")]))
    return [word for segment in recognition.segments for word in segment.words], asked


def test_words_over_non_speech_are_dropped():
    answer = [word(0, 1, "hello"), word(6, 7, "thanks"), word(7, 8, "for watching")]
    words, _ = recognise(tape_with_speech(9, (0, 1), elsewhere=0.3), answer)
    assert [w.text for w in words] == ["hello"]


def test_a_segment_without_speech_is_not_decoded():
    assert recognise(tape_with_speech(5)) == ([], [])


def test_skipped_speech_is_decoded_again_alone():
    tape = tape_with_speech(6, (0, 6))
    words, asked = recognise(tape, [word(0, 2, "one"), word(5, 6, "three")], [word(0, 3, "two")])
    assert [(w.text, w.start) for w in words] == [("one", 0), ("two", 2), ("three", 5)]
    assert asked == [(6, False), (3, True)]


def test_speech_that_fails_twice_is_marked():
    words, _ = recognise(tape_with_speech(6, (0, 6)), [word(0, 2, "one")], [])
    assert [(w.text, w.start, w.end) for w in words] == [("one", 0, 2), ("[unclear]", 2, 6)]


def test_repeats_stay_if_the_audio_has_time_for_them():
    tape = tape_with_speech(3, (0, 3))
    spoken = [word(0.2 * i, 0.2 * i + 0.2, "对") for i in range(6)]
    assert supported([*spoken, *[word(3, 3, "对")] * 6], tape) == spoken


def test_a_word_does_not_keep_the_pause_before_it():
    (kept,) = supported([word(1, 2.4)], tape_with_speech(3, (0, 1.1), (2, 3)))
    assert kept.start_sample == pytest.approx(to_samples(2), abs=to_samples(0.1))
