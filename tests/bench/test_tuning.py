"""Fine-tuning, with real `tiny` weights."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import switchscribe
from serving import Process
from support import SAMPLE, TURNS, command, error_rate, text_of, turn_audio, write_audio
from switchscribe import bench
from switchscribe.annotation import Annotation, Utterance
from switchscribe.bench.datasets.dataset import Dataset, Recording
from switchscribe.bench.tuning.examples import Example, examples_of, held_out_voices, target_of
from switchscribe.bench.tuning.recipe import Recipe
from switchscribe.core.errors import InputError, UsageError

pytest.importorskip("peft")


@given(
    st.lists(
        st.tuples(st.sampled_from("abcdef"), st.sampled_from(["en", "de"]), st.integers(1, 99))
    ),
    st.integers(0, 5),
)
def test_people_are_held_out_whole_and_every_language_is_still_trained(said, seed):
    examples = [Example(0, length, Path(), "x", code, who, True) for who, code, length in said]
    try:
        held = held_out_voices(examples, 0.2, seed)
    except InputError:
        speakers = Counter(code for code, _ in {(own.language, own.voice) for own in examples})
        alone = {own.voice for own in examples if speakers[own.language] == 1}
        assert alone == {own.voice for own in examples}
        return
    assert held == held_out_voices(examples[::-1], 0.2, seed)
    trained = {own.language for own in examples if own.voice not in held}
    assert trained == {own.language for own in examples}


def test_only_speech_that_matches_its_text_is_trained_on():
    def said(start, end, text, speaker="A", language="en"):
        return Utterance(16_000 * start, 16_000 * end, text, language, speaker)

    utterances = (
        said(0, 4, "good <FIL/> morning"),
        said(5, 9, "one speaks"),
        said(6, 8, "and another", "B"),
        said(10, 50, "very long"),
        said(51, 52, "<NON/>"),
        said(53, 54, "far too many words " * 9),
        said(55, 56, "nei hou", language="yue"),
    )
    recording = Recording("a", Path("a.wav"), Annotation("a", utterances), duration=60)
    examples, left_out = examples_of(Dataset("set", [recording]), ["en"])
    assert [own.text for own in examples] == ["good morning"]
    assert (left_out.total(), left_out["overlapping speech"]) == (6, 2)
    assert target_of("我 們 用 <tag LoRA> ** 吧 <SPK/>", "zh") == "我们用 LoRA 吧"


def test_the_preset_is_the_paper_s_and_options_override_it():
    assert Recipe.asked("CS-Dialogue") == Recipe(epochs=20, batch=16, rate=1e-5)
    assert Recipe.asked("cs-dialogue", epochs=2, rate=None).epochs == 2
    with pytest.raises(UsageError, match="--rate must be"):
        Recipe.asked(None, rate=float("nan"))


def test_a_folder_with_other_things_is_left_alone(tmp_path):
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(UsageError, match="not an empty folder"):
        bench.finetune("demo", tmp_path, model="tiny")
    assert [own.name for own in tmp_path.iterdir()] == ["config.json"]


def test_a_killed_run_goes_on_and_its_model_runs(sample, tmp_path):
    """The held-out voice says the same as the other, so a few steps show."""
    rows = ["audio,text,language,speaker"]
    for index, turn in list(enumerate(TURNS))[1::2]:
        for speaker, gain in (("A", 1), ("B", 0.5)):
            write_audio(tmp_path / f"{speaker}{index}.wav", gain * turn_audio(sample, index))
            rows.append(f'{speaker}{index}.wav,"{turn["words"]}",de,{speaker}')
    (manifest := tmp_path / "manifest.csv").write_text("\n".join(rows), "utf-8")
    model = tmp_path / "model"
    line = "finetune", manifest, "-m", "tiny", "-o", model, "--lora", 8, "--rate", 2e-3
    with Process(*line, "--epochs", 8) as run:
        run.expect("epoch 3")
    assert not (model / "config.json").exists()
    with pytest.raises(UsageError, match="another epochs"):
        bench.finetune(manifest, model, model="tiny", lora=8, rate=2e-3, epochs=9)
    resumed = command(*line, "--epochs", 8)
    assert resumed.returncode == 0, resumed.stderr
    assert "going on from step" in resumed.stderr
    assert "epoch 1:" not in resumed.stderr
    assert "held-out speakers" in resumed.stdout

    report = json.loads((model / "finetune.json").read_bytes())
    assert report["after"]["rate"] < report["before"]["rate"] / 2
    assert len(report["losses"]) == 8
    assert not (model / "training").exists()
    heard = switchscribe.transcribe(SAMPLE, "en,de", model=model, speakers="off").segments
    said = " ".join(turn["words"] for turn in TURNS[1::2])
    assert error_rate(said, text_of(own for own in heard if own.language == "de")) < 0.3
    assert "finished model" in command(*line).stderr
