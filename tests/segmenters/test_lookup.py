import re

import pytest

import switchscribe
from support import ROOT, SAID, SAMPLE, command, error_rate, recognise
from switchscribe.core.errors import SwitchscribeError
from switchscribe.segmenters.lookup import segmenter_of
from switchscribe.segmenters.pause import PauseSegmenter

MANUAL = (ROOT / "docs/segmenters.md").read_text(encoding="utf-8")
FUNCTION, CLASS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


def test_settings_get_their_types():
    chosen = segmenter_of("Pause: max=20, min = 0.5,search=stream")
    assert chosen == PauseSegmenter(max=20.0, min=0.5, search="stream")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("pauses", "unknown segmenter 'pauses'; choose from language, pause, shas"),
        ("pause:maxx=3", "no setting 'maxx'; did you mean max"),
        ("pause:20", "write them as in max=20"),
        ("pause:max=3,max=4", "no list of settings"),
        ("pause:max=long", "max is 'long', and should be a valid number"),
        ("pause:max=31", "max must be from 1 to 30"),
        ("fixed:max=nan", "max must be from 1 to 30"),
        ("pause:max=4,min=3", "min must be from 0 to 2"),
        ("pyannote:merge=all", "'any', 'speaker' or 'none'"),
        ("pyannote:checkpoint=a,pipeline=b", "not both"),
        ("shas", "write shas:checkpoint="),
        ("absent.py:cut", "there is no file"),
        ("mine.py", "mine.py:NAME"),
    ],
)
def test_a_mistake_is_named(spec, message):
    with pytest.raises(SwitchscribeError, match=message):
        segmenter_of(spec)


def test_the_manuals_function_runs_from_the_command_line(tmp_path):
    (tmp_path / "my.py").write_text(FUNCTION, encoding="utf-8-sig", newline="\r\n")
    options = "-l", "en,de", "-m", "small", "--speakers", "off"
    done = command(
        "transcribe", SAMPLE, *options, "--segmenter", "my.py:cut:pause=0.25", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert re.findall(r"\] (\w\w):", done.stdout) == ["en", "de"] * 3
    assert error_rate(SAID, re.sub(r"\[.*\] \w\w:", "", done.stdout)) < 0.1
    assert len(FUNCTION.splitlines()) <= 10

    refused = command("listen", "--replay", SAMPLE, "--segmenter", "my.py:cut", cwd=tmp_path)
    assert (refused.returncode, "cannot cut live audio" in refused.stderr) == (2, True)


def test_the_manuals_class_is_found_by_entry_point_and_cuts(tmp_path, monkeypatch, sample, tiny):
    (tmp_path / "lab_cuts.py").write_text(CLASS, encoding="utf-8")
    (info := tmp_path / "lab_cuts-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: lab-cuts\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[switchscribe.segmenters]\nlab = lab_cuts:Every\n")
    monkeypatch.syspath_prepend(tmp_path)
    segments = recognise(sample, tiny, "en", segmenter_of("lab:seconds=5.2").live())
    assert segments[0].text.startswith("Good morning")
    assert len(segments) > 2
    assert all(s.end_sample <= (s.start_sample // 83_200 + 1) * 83_200 for s in segments)


def test_python_takes_the_function_itself_and_puts_its_cuts_in_order():
    def cut(audio, languages):
        return [(10.2, 12.7, languages[0]), (-1, 5.2), (7, 7), (500, 600)]

    transcript = switchscribe.transcribe(SAMPLE, "en", model="tiny", segmenter=cut, speakers="off")
    assert [segment.text.split()[0] for segment in transcript.segments] == ["Good", "Of"]


OWN_CLASS = "from switchscribe import Cuts, Segment, Segmenter\nclass cut(Segmenter):\n    "
YIELDING = OWN_CLASS + "async def __call__(self, *_): yield "


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def cut(audio)", "cannot load .*SyntaxError"),
        ("def other(audio): pass", "nothing named cut"),
        ("cut = 3", "neither a function nor"),
        ("def cut(audio):\n    return 1 / 0", r"ZeroDivisionError.*my.py, line 2"),
        ("def cut(audio): pass", "cut failed: TypeError"),
        ("def cut(audio): return [(2, 1)]", r"gave \(2, 1\); expected \(start, end\)"),
        ("def cut(audio): return [1.0]", "gave 1.0"),
        ("def cut(audio): return [(0, 1, 'xx')]", "xx"),
        ("def cut(audio): return [(16000, 32000)]", "are in seconds"),
        ("def cut(audio): return [(0, 16000), (16000, 32000)]", "are in seconds"),
        ("def cut(audio): return [(0, 1e308)]", "expected"),
        (OWN_CLASS + "pass", "cut failed: TypeError"),
        (YIELDING + "Cuts([Segment(0, 500_000)], 0)", "at most 480000 apart"),
        (YIELDING + "Cuts([Segment(0.5, 10.5)], 0)", "whole samples"),
        (YIELDING + "Cuts([(0, 16000)], 0)", "expected a Segment"),
        (YIELDING + "[]", "expected Cuts"),
        (YIELDING + "1 / 0", r"ZeroDivisionError.*my.py, line 3"),
    ],
)
def test_a_fault_in_a_users_file_is_named(tmp_path, sample, tiny, source, message):
    (tmp_path / "my.py").write_text(source)
    with pytest.raises(SwitchscribeError, match=message):
        recognise(sample, tiny, "en", segmenter_of(f"{tmp_path}/my.py:cut"))
