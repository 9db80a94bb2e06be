"""The formats that people read, and translations in all."""

import csv
import io
import json
import re
from dataclasses import replace
from html.parser import HTMLParser

import docx
import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from switchscribe.core.segments import Gap
from switchscribe.formats import render
from switchscribe.formats.native import read_json
from transcripts import HOSTILE, TALK, made_of

MARKS = st.lists(
    st.sampled_from([*"#*_`<>[]()!|~&\\-+=@;:,.\"' 1a中", "&lt;", "1.", "<b>"]), min_size=1
)
TEXTS = MARKS.map(lambda parts: " ".join("".join(parts).replace("~", "").split())).filter(bool)


class Read(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def hostile(text):
    return made_of((text, "de", text, text), title=text, gaps=(Gap(0, 100, text),))


def paragraphs_in(transcript):
    return [
        (own.style.name, own.text)
        for own in docx.Document(io.BytesIO(render(transcript, "docx"))).paragraphs
    ]


def test_a_translation_stands_marked_under_its_sentence():
    talk = replace(
        TALK,
        translations=(
            replace(TALK.translations[0], end_sample=TALK.segments[1].words[3].end_sample),
        ),
    )
    assert render(talk, "txt").splitlines()[1:4] == [
        "[0:00:05.0 - 0:00:08.1] S2 de: Das Passwort ist Zitrone.",
        "    → en: The password is lemon.",
        "    Mehr sage ich nicht.",
    ]
    cue = pysubs2.SSAFile.from_string(render(talk, "vtt"), "vtt")[2]
    assert cue.plaintext == "Das Passwort ist Zitrone.\n→ The password is lemon."
    assert paragraphs_in(talk)[5:8] == [
        ("Normal", "Das Passwort ist Zitrone."),
        ("Quote", "Translation (en): The password is lemon."),
        ("Normal", "Mehr sage ich nicht."),
    ]
    assert read_json(render(talk, "json").encode(), "talk").translations == talk.translations
    for format in ("md", "html", "csv", "srt"):
        assert "lemon" in render(talk, format)
        assert "lemon" not in render(talk.without_translations(), format)


@pytest.mark.parametrize(
    "translation", [" ".join(["word"] * 30), "我们明天再讨论 budget 的问题。" * 4]
)
def test_a_long_sentences_translation_is_shared_among_its_cues(translation):
    talk = made_of(("S1", "de", " ".join(["Wort"] * 50), translation))
    language = "en" if translation.isascii() else "zh"
    talk = replace(talk, translations=(replace(talk.translations[0], language=language),))
    cues = [cue.plaintext for cue in pysubs2.SSAFile.from_string(render(talk, "srt"), "srt")]
    assert len(cues) > 2
    assert re.sub(r"\s", "", "".join(cue.split("→")[1] for cue in cues)) == translation.replace(
        " ", ""
    )


def test_one_speakers_turns_share_a_heading_and_a_gap_parts_them():
    talk = made_of(
        *[("S1", "en", "One.")] * 3, ("S2", "de", "Zwei."), title="Plan", date="2027-01-31"
    )
    talk = replace(
        talk, gaps=(Gap(talk.segments[1].end_sample, talk.segments[2].start_sample, "paused"),)
    )
    assert render(talk, "md").split("\n\n") == [
        "# Plan",
        "2027-01-31 · 0:00:04 · en, de",
        "**S1** · 0:00:00 · en",
        "One.",
        "One.",
        "\\[0:00:01 to 0:00:02: paused\\]",
        "**S1** · 0:00:02 · en",
        "One.",
        "**S2** · 0:00:03 · de",
        "Zwei.\n",
    ]


@given(TEXTS | st.just(HOSTILE))
def test_text_stays_text_in_markdown_and_html(text):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    for write in (lambda own: markdown.render(render(own, "md")), lambda own: render(own, "html")):
        read = Read(write(hostile(text)))
        assert read.tags == Read(write(hostile("plain"))).tags
        assert read.text.count(text) >= 5


@given(TEXTS | st.sampled_from([HOSTILE, "=1+1", '-2;"=3', "1/2", "＝1"]), st.sampled_from(",;"))
def test_no_cell_of_a_spreadsheet_becomes_a_formula(text, delimiter):
    table = render(hostile(text), "csv")
    rows = list(csv.reader(io.StringIO(table), delimiter=delimiter))
    assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for row in rows for cell in row)
    cells = list(csv.reader(io.StringIO(table)))[1]
    assert table.startswith("\ufeffstart,end,speaker,language,text,translation")
    assert {cell.replace("'", "") for cell in (cells[2], *cells[4:])} == {text.replace("'", "")}
    assert not re.fullmatch(r"[\d/.]*\d[\d/.]*", cells[4]) or cells[4][0] in "./"


def test_docx_holds_any_text_and_knows_its_direction():
    assert ("Normal", HOSTILE) in paragraphs_in(hostile(HOSTILE))
    assert paragraphs_in(replace(TALK, title="a\x01b" + "x" * 300))[0][1].startswith("abx")
    document = docx.Document(io.BytesIO(render(TALK, "docx")))
    assert [own.text for own in document.paragraphs if "<w:bidi/>" in own._p.xml] == [
        "صباح الخير للجميع."
    ]


def test_json_whose_text_was_changed_without_its_words_is_refused():
    document = json.loads(render(TALK, "json"))
    document["segments"][2]["text"] += " More."
    with pytest.raises(ValueError, match=r"segment 2 .* words differ"):
        read_json(json.dumps(document).encode(), "talk")


def test_a_number_for_a_speaker_reads_as_text_and_no_duration_is_refused():
    document = json.loads(render(TALK, "json"))
    document["segments"][0]["speaker"] = 1
    assert "**1**" in render(read_json(json.dumps(document).encode(), "talk"), "md")
    with pytest.raises(ValueError, match="NaN"):
        read_json(json.dumps(document | {"duration": float("nan")}).encode(), "talk")
