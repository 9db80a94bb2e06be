import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import word
from switchscribe import Segment, Transcript, render
from switchscribe.formats.subtitles import cues


def transcript_of(*turns, duration=4000.0):
    segments = tuple(
        Segment(w[0].start_sample, w[-1].end_sample, w[0].language, words=tuple(w), id=i, turn=i)
        for i, w in enumerate(turns)
    )
    return Transcript("talk", "small", duration, segments)


TALK = transcript_of(
    [word(0.4, 0.7, "Hello"), word(0.7, 1.6, "there.")], [word(3661, 3662.5, "Grüße!", "de")]
)


def test_txt():
    assert render(TALK, "txt") == (
        "[0:00:00.4 - 0:00:01.6] en: Hello there.\n[1:01:01.0 - 1:01:02.5] de: Grüße!\n"
    )


def test_json():
    document = json.loads(render(TALK, "json"))
    place = {"start": 3661.0, "end": 3662.5, "language": "de", "text": "Grüße!"}
    words = [{**place, "probability": 0.9}]
    assert document.pop("segments")[1] == {
        "id": 1,
        "turn": 1,
        "speaker": None,
        **place,
        "words": words,
    }
    assert document == {
        "version": 1,
        "model": "small",
        "duration": 4000.0,
        "languages": ["de", "en"],
        "turns": [],
        "translations": [],
        "gaps": [],
    }


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_subtitles_open_in_another_library(format):
    pysubs2 = pytest.importorskip("pysubs2")
    read = pysubs2.SSAFile.from_string(render(TALK, format), format)
    assert [(cue.start, cue.end, cue.text) for cue in read] == [
        (400, 1600, "Hello there."),
        (3_661_000, 3_662_500, "Grüße!"),
    ]


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_spoken_text_never_becomes_markup(format):
    text = render(transcript_of([word(0, 1, "<b>"), word(1, 2, "-->")]), format)
    assert "<b>" not in text
    assert text.count("-->") == 1


@given(
    st.lists(
        st.tuples(
            st.from_regex(r"[a-z]{1,14}[,.]?|[一-十]{1,3}。?", fullmatch=True),
            st.floats(0.05, 0.9),
            st.sampled_from([0, 0, 0.3, 2]),
        ),
        min_size=1,
        max_size=70,
    )
)
def test_cues_are_readable_and_lose_nothing(spoken):
    words, clock = [], 0
    for text, length, pause in spoken:
        words.append(word(clock, clock + length, text))
        clock += length + pause
    made = cues(transcript_of(words))
    assert " ".join(line for cue in made for line in cue.lines) == " ".join(w.text for w in words)
    for cue, following in zip(made, [*made[1:], None], strict=True):
        assert len(cue.lines) <= 2
        assert all(len(line.encode("gb18030")) <= 42 for line in cue.lines)
        assert 0 < cue.end - cue.start <= 7.001
        assert following is None or cue.end <= following.start + 0.001


def test_no_speech_gives_valid_empty_documents():
    empty = transcript_of()
    assert [render(empty, name) for name in ("txt", "srt", "vtt", "seglst")] == [
        "",
        "",
        "WEBVTT\n\n",
        "[]\n",
    ]
