"""English inside another language: its decoding, and the language of each word."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import recognise, text_of, word
from switchscribe.bench import Score, score_text
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Segment, join_words
from switchscribe.devices.opening import read_samples
from switchscribe.embedded import with_spacing, with_word_languages
from switchscribe.formats import render
from switchscribe.formats.native import read_json
from switchscribe.models.recogniser import Request
from switchscribe.recognition import Recognition
from switchscribe.transcript import Transcript


def words_of(text, host):
    parts = re.findall(r" ?[^ |]+", text)
    return [word(n, n + 1, own.strip(), host, spaced=own[0] == " ") for n, own in enumerate(parts)]


def rows_of(folder):
    return list(map(json.loads, (folder / "manifest.jsonl").read_text("utf-8").splitlines()))


@pytest.mark.parametrize(
    ("host", "others", "text", "embedded"),
    [
        ("de", ["en"], "Das war ein guter Approach für die Kinder.", {"Approach": "en"}),
        ("de", ["en"], "Wir nutzen Machine Learning dafür.", {"Machine": "en", "Learning": "en"}),
        ("de", ["en"], "Die Embeddings sind 2024 in London entstanden.", {"Embeddings": "en"}),
        ("de", ["en"], "Also die Hand war in Amboise, Purkersdorf hat Gift.", {}),
        (
            "en",
            ["de"],
            "Um, we die in Berlin, um, of Weltschmerz.",
            {"Weltschmerz.": "de"},
        ),
        ("tr", ["en"], "Saat on iki, deadline'ı kaçırdık.", {"deadline'ı": "en"}),
        ("zh", ["en"], "我|用|LoRA|训练|3|天", {"LoRA": "en"}),
        ("zh", [], "我|用|LoRA|训练", {}),
        (
            "zh",
            ["en", "de"],
            "他|说|Entschuldigung|和|sorry",
            {"Entschuldigung": "de", "sorry": "en"},
        ),
        ("en", ["zh"], "we ate 火锅 [unclear] today", {"火锅": "zh"}),
        ("ru", ["en"], "Это наш backend сервер", {"backend": "en"}),
        ("sr", ["en"], "Ovo je naš sastanak", {}),
        ("sw", ["en"], "Tutaanza mkutano sasa", {}),
    ],
)
def test_a_word_s_language_follows_from_its_script_or_its_frequency(host, others, text, embedded):
    found = with_word_languages(words_of(text, host), host, others)
    assert {own.text: own.language for own in found if own.language != host} == embedded


def test_speech_in_one_language_has_hardly_a_word_in_another(recordings):
    words = [
        own.language == row["lang"]
        for row in rows_of(recordings / "speech")
        if row["lang"] not in ("zh", "ja")
        for own in with_word_languages(
            words_of(row["text"], row["lang"]), row["lang"], ["en", "de"]
        )
    ]
    assert len(words) > 2500
    assert words.count(False) < 0.005 * len(words)


@given(st.lists(st.text(min_size=1, max_size=6).filter(lambda own: own == "".join(own.split()))))
def test_any_words_keep_their_text_and_get_an_allowed_language(texts):
    words = [word(n, n + 1, text, "de") for n, text in enumerate(texts)]
    found = with_spacing(with_word_languages(words, "de", ["en", "zh"]))
    assert [own.text for own in found] == texts
    assert {own.language for own in found} <= {"de", "en", "zh"}


def test_japanese_has_spaces_only_between_latin_words():
    words = words_of("これは machine|learning です", "ja")
    assert join_words(with_spacing(words)) == "これはmachine learningです"


def test_chinese_inside_english_keeps_its_spaces_and_gets_the_script():
    recognition = Recognition(None, None, Languages.parse("en,zh"))
    found = recognition.finished(Segment(0, 0, "en"), words_of(" He said 謝謝. Then we left", "en"))
    assert found.text == "He said 谢谢. Then we left"


def test_a_turn_that_begins_with_an_embedded_word_is_still_in_its_own_language():
    words = with_word_languages(words_of(" Learning ist gut", "de"), "de", ["en"])
    transcript = Transcript("talk", "tiny", 3, (Segment(0, 0, "de").with_words(words),))
    assert read_json(render(transcript, "json").encode(), "talk").segments == transcript.segments
    marked = '<span lang="en" dir="ltr" class="embedded" title="en">Learning</span>'
    assert f'<p lang="de" dir="ltr">{marked} ist gut</p>' in render(transcript, "html")
    assert ",de en," in render(transcript, "csv")


def test_english_words_in_chinese_are_kept_and_not_translated(small, recordings):
    rows = rows_of(recordings / "code-switched")[::2]
    clips = [read_samples(recordings / "code-switched" / row["file"]) for row in rows]
    pause = np.zeros(12_000, np.float32)
    segments = recognise(np.concatenate([x for own in clips for x in (own, pause)]), small, "zh,en")
    ours = score_text(" ".join(row["text"] for row in rows), text_of(segments), "zh")
    alone = small.recogniser.recognise([Request(own, "zh", plain=True) for own in clips])
    pairs = zip(rows, map(join_words, alone), strict=True)
    plain = sum((score_text(row["text"], text, "zh") for row, text in pairs), Score())
    assert ours.mer.rate < plain.mer.rate
    assert ours.mer.by_language["en"].rate < 0.8 * plain.mer.by_language["en"].rate
    words = [own for segment in segments for own in segment.words if own.text[0].isalpha()]
    assert all(own.language == ("en" if own.text[0].isascii() else "zh") for own in words)
