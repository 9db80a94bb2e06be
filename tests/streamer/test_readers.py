import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from switchscribe.annotation import Annotation
from switchscribe.core.errors import InputError
from switchscribe.formats import render, suffix
from switchscribe.formats.readers import read_annotations
from transcripts import HOSTILE, TALK, made_of, saved

EXPECTED = [(0.5, 2.25, "Hello, there"), (61.0, 63.5, 'Grüße; "you"')]
FILES = {
    "a.json": '[{"start_time": 0.5, "end_time": "2.25", "words": "Hello, there"},\n'
    '{"start_time": 61, "end_time": 63.5, "words": "Grüße; \\"you\\""}]',
    "a.jsonl": '{"offset": 0.5, "duration": 1.75, "text": "Hello, there"}\n\n'
    '{"offset": 61, "duration": 2.5, "text": "Grüße; \\"you\\""}\n',
    "a.csv": 'start,end,text\n0.5,2.25,"Hello, there"\n61,63.5,"Grüße; ""you"""\n',
    "b.CSV": "Meeting notes;;\n;;\nTEXT; Start (s) ;End Time;\n"
    'Hello, there;0,5;2,25;\n;;\n"Grüße; ""you""";1:01,0;0:01:03,5\n',
    "c.csv": 'sep=;\nstart_ms;end_ms;Transcript\n61000;63500;"Grüße; ""you"""\n'
    "500;2250;Hello, there",
    "d.csv": '0.5,2.25,"Hello, there"\n61,63.5,"Grüße; ""you"""\n',
    "a.tsv": 'onset\toffset\ttext\n0.5\t2.25\tHello, there\n61\t63.5\tGrüße; "you"\n',
    "a.txt": "My labels\n0,500000\t2,250000\tHello, there\n\\\t100\t200\n\n"
    '61,000000\t63,500000\tGrüße; "you"\n',
    "a.stm": ';; a title\na 1 A 0,5 2,25 <o,f0,male> Hello, there\n\na 1 A 61 63,5 Grüße; "you"\n',
    "a.srt": "1\n00:00:00,500 --> 00:00:02,250\n<i>Hello,</i>\nthere\n\n\n"
    '2\n00:01:01.000 --> 00:01:03.500\nGrüße; "you"',
    "a.vtt": "WEBVTT a title\n\nNOTE to\nmyself\n\n"
    "first\n00:00.500 --> 00:02.250 align:left\nHello, there\n\n"
    "01:01.000 --> 01:03.500\nGrüße; &quot;you&quot;\n",
    "a.TextGrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n70\n<exists>\n2\n'
    '"TextTier"\n"bell"\n0\n70\n1\n3\n"ding"\n'
    '"IntervalTier"\n"text"\n0\n70\n3\n0.5\n2.25\n"Hello, there"\n'
    '2.25\n61\n""\n61\n63.5\n"Grüße; ""you"""\n',
}


def read(folder, name, text, **saving):
    (folder / name).write_text(text, **{"encoding": "utf-8"} | saving)
    return read_annotations(folder / name).of("talk")


def rows(annotation, *fields):
    return [tuple(getattr(own, field) for field in fields) for own in annotation.utterances]


@pytest.mark.parametrize("name", FILES)
def test_files_read_alike_however_they_are_saved(tmp_path, name):
    for encoding, newline in (
        ("utf-8", "\n"),
        ("utf-8-sig", "\r\n"),
        ("utf-16", "\r\n"),
        ("utf-8", "\r"),
    ):
        found = read(tmp_path, name, FILES[name], encoding=encoding, newline=newline)
        assert rows(found, "start", "end", "text") == EXPECTED


@pytest.mark.parametrize(
    "format", ["json", "seglst", "textgrid", "audacity", "label-studio", "csv"]
)
def test_what_we_write_reads_back(tmp_path, format):
    talk = made_of(
        ("Ann Lee", "en", f'So "it" is {HOSTILE[:-4]}'), ("S2", "zh", "我们再讨论 budget 的问题。")
    )
    found = read(tmp_path, f"talk{suffix(format)}", render(talk, format), newline="")
    assert found.utterances == Annotation.of(talk).utterances


@pytest.mark.parametrize("format", ["txt", "srt", "vtt"])
def test_formats_for_reading_give_back_words_and_speakers_without_translations(tmp_path, format):
    found = read(tmp_path, f"talk.{format}", render(TALK, format))
    assert found.text.replace(" ", "") == Annotation.of(TALK).text.replace(" ", "")
    assert list(dict.fromkeys(own.speaker for own in found.utterances)) == TALK.speakers


def test_rttm_gives_turns(tmp_path):
    found = read(
        tmp_path,
        "talk.rttm",
        "SPKR-INFO talk 1 <NA> <NA> <NA> unknown S1 <NA>\n" + render(TALK, "rttm"),
    )
    assert rows(found, "start", "end", "speaker") == [
        (t.start, t.end, t.speaker) for t in TALK.turns
    ]


@pytest.mark.parametrize("form", ["short_textgrid", "long_textgrid"])
def test_textgrids_go_through_praatio_and_back(tmp_path, form):
    textgrid = pytest.importorskip("praatio.textgrid")
    grid = textgrid.openTextgrid(
        saved(tmp_path, formats=["textgrid"]).with_suffix(".TextGrid"), False
    )
    assert list(grid.tierNames) == TALK.speakers
    grid.save(str(tmp_path / "b.textgrid"), form, True)
    assert (
        read_annotations(tmp_path / "b.textgrid").of("b").utterances
        == Annotation.of(TALK).utterances
    )


def test_a_textgrids_tiers_go_by_their_names(tmp_path):
    tiers = {
        "Anna-words": "hallo",
        "Anna - phones": "h",
        "Language": "German",
        "English translation": "hello",
    }
    body = "".join(f'"IntervalTier" "{name}" 0 2 1 0 2 "{text}"\n' for name, text in tiers.items())
    found = read(tmp_path, "a.TextGrid", f'"ooTextFile" "TextGrid" 0 2 <exists> 4\n{body}')
    assert rows(found, "text", "language", "speaker") == [("hallo", "de", "Anna")]


def test_labels_that_all_name_languages_are_languages(tmp_path):
    found = read(tmp_path, "a.txt", "0\t1\tEN\n1\t2\tGerman\n")
    assert rows(found, "text", "language") == [("", "en"), ("", "de")]
    assert rows(read(tmp_path, "a.txt", "0\t1\tno\n1\t2\tway\n"), "text", "language") == [
        ("no", None),
        ("way", None),
    ]


def test_label_studio_gives_the_corrections_and_never_mixes_in_predictions(tmp_path):
    def region(id, start, label, text):
        value = {"start": start, "end": start + 1}
        return [
            {"id": id, "from_name": "labels", "value": value | {"labels": [label]}},
            {"id": id, "from_name": "transcription", "value": value | {"text": [text]}},
        ]

    (untouched,) = json.loads(render(TALK, "label-studio"))
    result = (
        region("b", 2, "Ben", "yes")
        + region("a", 0, "Turkish", "evet")
        + region("c", 4, "Noise", "")
    )
    annotations = [{"result": result}, {"result": [], "was_cancelled": True}]
    corrected = untouched | {
        "data": {"audio": "/data/upload/3/0a1b2c3d-my%20day.wav"},
        "annotations": annotations,
    }
    (tmp_path / "a.json").write_text(json.dumps([untouched, corrected]))
    found = read_annotations(tmp_path / "a.json")
    assert found.find("talk") is None
    assert rows(found.find("My day.flac"), "text", "language", "speaker") == [
        ("evet", "tr", None),
        ("yes", None, "Ben"),
    ]


def test_a_kaldi_folder(tmp_path):
    files = {
        "text": "u2 two\nu1 one word\n",
        "segments": "u1 rec 0 1.5\nu2 rec 2 3\n",
        "utt2spk": "u1 a\nu2 b\n",
        "utt2lang": "u2 DE\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    found = read_annotations(tmp_path).of("rec.wav", False)
    assert rows(found, "end", "text", "speaker", "language") == [
        (1.5, "one word", "a", None),
        (3, "two", "b", "de"),
    ]
    (tmp_path / "text").write_text("u1 one\nu2 two\nu3 three\n")
    with pytest.raises(InputError, match="text, line 3: u3 is not in segments"):
        read_annotations(tmp_path)


def test_recordings_go_by_name_and_then_by_folder(tmp_path):
    (tmp_path / "a.csv").write_text(
        "file,start,end,text\nowl/a.wav,0,1,x\naria/a.wav,0,1,y\nMy B.wav,0,1,z\n"
    )
    found = read_annotations(tmp_path / "a.csv")
    assert [found.of(name).text for name in ("/data/aria/a.flac", "my_b")] == ["y", "z"]
    with pytest.raises(InputError, match=r"both owl/a\.wav and aria/a\.wav"):
        found.of("a")
    with pytest.raises(InputError, match="nothing for the recording 'c'"):
        found.of("c")


def test_formats_side_by_side_must_hold_the_same_words(tmp_path):
    saved(
        tmp_path,
        formats=[
            "json",
            "txt",
            "srt",
            "vtt",
            "csv",
            "rttm",
            "textgrid",
            "audacity",
            "label-studio",
        ],
    )
    assert read_annotations(tmp_path).of("talk").utterances == Annotation.of(TALK).utterances
    grid = tmp_path / "talk.TextGrid"
    grid.write_bytes(grid.read_bytes().replace(b"maier", b"mayor"))
    with pytest.raises(InputError, match=r"talk\.TextGrid hold different words"):
        read_annotations(tmp_path).of("talk")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '[\n{"start_time": 0, "end_time": 1},\n{"start_time": 2}]', "3: it has no end"),
        ("a.json", '[{"start_time": NaN, "end_time": 2}]', "1: its start is 'nan'"),
        ("a.json", '[{"start": 0, "end": 2, "language": "xx"}]', "1: unknown"),
        ("a.json", '[\n{"start": 0,}]', "2: this is not JSON"),
        ("a.json", "[" * 5000, "1: this is not JSON"),
        ("a.csv", "start,end,text\n\n3,2,a\n", "3: it ends at 2, before"),
        ("a.csv", "start,end,text\n0,1,Hello, there\n", "2: it has more cells"),
        ("a.csv", 'start,end,text\n0,1,"open\n1,2,b\n2,3,c"\n', "2: a quotation mark"),
        ("a.csv", 'start,end,text\n0.5,1.5,a\n"1,234","1,240",b\n', "3: 1,234 could be thousands"),
        ("a.csv", "file,text,hypothesis\na.wav,x,y\n", "2: both 'text' and 'hypothesis'"),
        ("a.csv", "who,what\nme,that\n", "1: expected a header"),
        ("a.tsv", "start\tend\ttext\n0\t4200\ta\n", "2: the times look like milliseconds"),
        ("a.txt", "0.0\t1.0\ta\n1.0\tsoon\tb\n", "2: its end is 'soon'"),
        ("a.txt", "x\t1.0\ta\n1.0\t2.0\tb\n", "1: its start is 'x'"),
        ("a.stm", "a 1 A 0 1 x\na 1 A\n", "2: expected recording"),
        ("a.rttm", "SPEAKER a 1 0 -1 <NA> <NA> A\n", "1: its duration is '-1'"),
        (
            "a.srt",
            "1\n0:00:01,0 --> 0:00:02,0\na\n\n2\n0:00:03,0 -> 0:00:04,0\nb\n",
            "6: expected times",
        ),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> later\na\n", "3: its end is 'later'"),
        ("a.TextGrid", FILES["a.TextGrid"].replace("63.5\n", ""), "27: expected a number"),
        ("a.TextGrid", FILES["a.TextGrid"].replace("70\n3\n", "70\n2\n"), "26: there are more"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(tmp_path, name, text, message):
    with pytest.raises(InputError, match=re.escape(f"{name}, line {message}")):
        read(tmp_path, name, text)


def test_another_encoding_is_refused_and_not_guessed(tmp_path):
    with pytest.raises(InputError, match="line 3: this is not UTF-8"):
        read(tmp_path, "a.csv", FILES["a.csv"], encoding="cp1252")


@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused_in_our_words(tmp_path_factory, name, data):
    text = FILES[name]
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 12))
    damaged = text[:start] + data.draw(st.text('\n\t\0 ",;:.[]{}-19e²a', max_size=3)) + text[end:]
    try:
        found = read(tmp_path_factory.getbasetemp(), name, damaged)
    except InputError as error:
        assert name in str(error)
    else:
        assert all(0 <= own.start <= own.end for own in found.utterances)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "0.5,2,hello\n", [(2, "hello", None)]),
        ("a.txt", "0 2 hello\n2 3e0 you\n", [(2, "hello", None), (3, "you", None)]),
        (
            "a.txt",
            "so\nit is\n3.5 4 percent",
            [(0, t, None) for t in ("so", "it is", "3.5 4 percent")],
        ),
        ("a.txt", "1272-128104-0000 MISTER\n", [(0, "MISTER", None)]),
        ("a.csv", "text,t_start,t_end\n# of items,0,1\n", [(1, "# of items", None)]),
        (
            "a.csv",
            "start,end,text,speaker\n0,1,No,Anna\n1,2,Hi,anna\n",
            [(1, "No", "Anna"), (2, "Hi", "Anna")],
        ),
        (
            "a.srt",
            "0:00,0 --> 0:01,0\n[Music]\n\n0:01,0 --> 0:02,0\n- Anna: a\n- Bob: b\n",
            [(2, "a", "Anna"), (2, "b", "Bob")],
        ),
    ],
)
def test_files_that_are_easily_mistaken(tmp_path, name, text, expected):
    assert rows(read(tmp_path, name, text), "end", "text", "speaker") == expected


def test_a_quotation_in_a_tsv_swallows_no_row_and_a_row_may_not_come_twice(tmp_path):
    (path := tmp_path / "a.tsv").write_text('file\ttext\na.wav\t"hello\nb.wav\tbye"\n')
    assert read_annotations(path).names == ["a.wav", "b.wav"]
    path.write_text("file\ttext\na.wav\thello\na.wav\thello\n")
    with pytest.raises(InputError, match=r"line 3: a\.wav is on line 2 already"):
        read_annotations(path)
