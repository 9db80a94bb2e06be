import csv
import json
import re
import shutil
from contextlib import nullcontext

import pytest

import replicas
from support import TURNS, command, error_rate, write_audio
from switchscribe import transcribe
from switchscribe.bench import run, score
from switchscribe.bench.ablation.systems import Plan
from switchscribe.bench.datasets import Selection
from switchscribe.core.errors import UsageError
from switchscribe.devices.opening import read_samples
from switchscribe.models.whisper.model import Whisper

QUICK = {"models": "tiny", "language_model": "tiny", "speakers": "off"}
ONE_ROW = QUICK | {"language_modes": "given", "decoding": "plain"}
PLUG_IN = """
def cut(audio, at=5.0):
    open(__file__ + '.runs', 'a').write('x')
    return [(0, at), (at, 10)]
"""


@pytest.fixture
def data(tmp_path, sample):
    (folder := tmp_path / "data").mkdir()
    write_audio(folder / "talk.wav", sample[:165_000])
    (folder / "talk.json").write_text(json.dumps(TURNS[:2]))
    return folder


@pytest.fixture
def decoded(monkeypatch):
    """Every request that reaches the model."""
    requests, recognise = [], Whisper.recognise
    monkeypatch.setattr(
        Whisper, "recognise", lambda self, own: requests.extend(own) or recognise(self, own)
    )
    return requests


def by_label(report):
    return {" ".join(filter(None, own.system.facts.values())): own for own in report.findings}


def test_the_demo_runs_from_the_command(tmp_path):
    options = "-m", "tiny", "--language-model", "tiny", "--speakers", "off", "-o", tmp_path
    done = command("bench", "demo", "--segmenters", "fixed", "--language-modes", "given", *options)
    assert done.returncode == 0, done.stderr
    assert "MER by device" in done.stdout
    oracle, fixed, full = json.loads((tmp_path / "report.json").read_bytes())["systems"]
    assert (full["cuts"], full["decoding"], fixed["decoding"]) == ("language", "full", "plain")
    assert fixed["groups"][0]["to_oracle"]["value"] > 1.2
    assert fixed["score"]["cuts"]["wrong_language"]["rate"] > 0.3
    assert oracle["score"]["cuts"]["wrong_language"]["rate"] == 0
    rescored = score(
        Selection("demo").load().recordings[0].audio.parent,
        tmp_path / "transcripts/fixed_tiny_given_plain",
    )
    assert rescored.mer.errors == fixed["score"]["mer"]["errors"]


def test_the_full_row_is_what_transcribe_gives_and_has_speakers(data, tmp_path, speaker_model):
    pytest.importorskip("meeteval")
    models = {"language_model": "tiny", "speaker_model": speaker_model}
    report = run(
        data,
        tmp_path / "out",
        segmenters="language",
        models="tiny",
        decoding="full",
        language_modes="given",
        **models,
    )
    ours, expected = (
        report.findings[1].score(),
        score(data, transcribe(data / "talk.wav", "en,de", model="tiny", **models)),
    )
    assert (ours.mer, ours.cpwer, ours.der) == (expected.mer, expected.cpwer, expected.der)
    assert ours.der.rate < 0.3


def test_plain_rows_get_each_segment_alone_and_untouched(data, tmp_path, decoded):
    run(
        data,
        tmp_path / "out",
        segmenters="fixed:max=6",
        **ONE_ROW | {"language_modes": "detected,given"},
    )
    audio = read_samples(data / "talk.wav")
    assert all(own.plain and not own.prompt for own in decoded)
    fixed = [own for own in decoded if len(own.samples) == 96_000]
    assert all((own.samples == audio[:96_000]).all() for own in fixed)
    assert [len(own.among) for own in fixed] == [99, 2]


def test_a_run_resumes_and_only_what_changed_is_done_again(data, tmp_path, sample, decoded):
    (plug_in := tmp_path / "my.py").write_text(PLUG_IN)

    def work(**options):
        decoded.clear()
        (runs := tmp_path / "my.py.runs").write_text("")
        run(
            data,
            data / "out",
            **ONE_ROW | {"segmenters": f"{plug_in}:cut", "export": True} | options,
        )
        return len(runs.read_text()), len(decoded)

    with pytest.raises(ZeroDivisionError):
        work(progress=lambda total_s: nullcontext(lambda seconds: 1 / 0))
    assert work() == (1, 2)
    assert work() == (0, 0)
    plug_in.write_text(PLUG_IN + "# the same cuts\n")
    assert work() == (1, 0)
    assert work(sweep="at=5,6") == (2, 2)
    assert work(beam=2) == (0, 4)
    write_audio(data / "talk.wav", sample[:165_000] / 2)
    assert work() == (1, 4)


def test_exported_segments_come_back_as_a_row_and_cuts_from_a_folder(data, tmp_path):
    (cuts := tmp_path / "theirs").mkdir()
    (cuts / "TALK.txt").write_text("0,0\t5,1\ten\n5,1\t10,3\tde\n")
    options = ONE_ROW | {"segmenters": "oracle", "cuts": [str(cuts)], "export": True}
    run(data, tmp_path / "out", **options)
    (listed,) = tmp_path.glob("out/segments/oracle-*/segments.csv")
    clips = list(csv.DictReader(listed.read_text().splitlines()))
    assert (
        error_rate(
            TURNS[0]["words"],
            transcribe(listed.parent / clips[0]["file"], "en", model="tiny", speakers="off").text,
        )
        < 0.1
    )
    listed.write_text(
        f'file,text\n{clips[0]["file"]},"{TURNS[0]["words"]}"\n{clips[1]["file"]},Guten Abend\n'
    )
    found = by_label(run(data, tmp_path / "out", hypotheses={"SALMONN": listed}, **options))
    languages = found["oracle SALMONN"].score().mer.by_language
    assert (languages["en"].errors, languages["de"].errors) == (0, languages["de"].tokens - 1)
    assert found["theirs tiny given plain"].score().cuts.switch_recall.rate == 1


def test_names_stay_text_in_every_form(data, tmp_path):
    name = "=1+1 <b>&_#\\input{x}|[a](b)"
    (data / "manifest.csv").write_text(f"audio,topic\ntalk.wav,{name}\nagain.wav,other\n")
    for ending in ("wav", "json"):
        shutil.copy(data / f"talk.{ending}", data / f"again.{ending}")
    run(data, tmp_path / "out", segmenters="oracle", **ONE_ROW)
    forms = {
        own.suffix: own.read_text(encoding="utf-8-sig") for own in tmp_path.glob("out/report.*")
    }
    assert f"'{name}" in [row["group"] for row in csv.DictReader(forms[".csv"].splitlines())]
    assert (
        r"\textless{}b\textgreater{}\&\_\#\textbackslash{}input\{x\}\textbar{}{[}a]"
        in forms[".tex"]
    )
    assert r"\<b\>\&\_\#\\input\{x\}\|\[a\](b)" in forms[".md"]
    assert "&lt;b&gt;&amp;" in forms[".html"] and "<b>&" not in forms[".html"]


def test_a_live_row_has_latency_and_changes_of_partials(data, tmp_path):
    report = run(data, tmp_path / "out", segmenters="language", modes="live", **QUICK)
    _, live = report.findings
    assert live.latencies.turn_end and live.latencies.revising.whole
    assert live.counts().rate < 0.5
    assert "Live" in [own.title for own in report.tables]


def test_cs_dialogue_is_scored_beside_its_paper(tmp_path, sample):
    report = run(
        replicas.cs_dialogue(tmp_path / "cs", sample), tmp_path / "out", decoding="plain", **QUICK
    )
    assert re.search(r"oracle \| detected \| [\d.]+ / 27\.83 \| [\d.]+ / 41\.69", report.markdown())
    assert "not for commercial use" in report.markdown()


def test_the_usual_rows_and_a_sweep():
    demo = Selection("demo").load()
    systems = Plan(["tiny", "base"]).systems(demo, False)
    assert (len(systems), len({own.slug for own in systems})) == (24, 24)
    swept = Plan(
        ["tiny"], ["pause:min=1", "fixed"], ["max=10,20", "pause:pad=0,1"], ["given"], ["plain"]
    )
    cuts = [own.cuts for own in swept.systems(demo, False)]
    assert (len(cuts), cuts[2], cuts[-1]) == (7, "pause:min=1,max=10,pad=1", "fixed:max=20")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"segmenters": "pause:max=20,mni=1,fixed"}, "did you mean min"),
        ({"sweep": "colour=1,2"}, "no segmenter of this run"),
        ({"sweep": "max=10,99"}, "from 1 to 30"),
        ({"beam": "wide"}, "no list of beam widths"),
        ({"modes": "stream"}, "unknown mode"),
        ({"split": "dev"}, "for CS-Dialogue"),
        ({"preset": "muscat", "metric": "cer"}, "cannot be cer"),
    ],
)
def test_a_mistake_is_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        run("demo", tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
