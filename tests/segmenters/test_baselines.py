"""The papers' segmenters, with real networks."""

import os
from argparse import Namespace

import numpy as np
import pytest
import torch
from torch import nn

from support import SAID, TURNS, collect, error_rate, in_blocks, recognise, stream, text_of
from switchscribe.core.errors import ModelError
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Segment
from switchscribe.events import Final, Partial
from switchscribe.hearing import hear
from switchscribe.models.shas import Classifier
from switchscribe.pipeline import transcribe_live
from switchscribe.segmenters.lookup import segmenter_of
from voices import conversation, need_torchaudio, speaker_at, taking_turns, turn

WIDTH = 32


def cuts_of(spec, audio, engine):
    heard = hear(stream(in_blocks(audio)), engine, print)
    return [s for cuts in collect(segmenter_of(spec)(heard, engine, ["en"])) for s in cuts.segments]


@pytest.fixture(scope="module")
def dialogue(recordings):
    return conversation(taking_turns(recordings, ["kerstin", "libri-2609"], 4))


@pytest.fixture(scope="module")
def shas(tmp_path_factory):
    """A small random classifier, saved as SHAS saves its own, and the same one in memory."""
    transformers = pytest.importorskip("transformers", reason="it comes with the shas extra")
    folder = tmp_path_factory.mktemp("shas")
    torch.manual_seed(0)
    config = transformers.Wav2Vec2Config(
        hidden_size=WIDTH,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=WIDTH,
        conv_dim=[16] * 7,
        feat_extract_norm="layer",
        do_stable_layer_norm=True,
    )
    backbone = transformers.Wav2Vec2Model(config).eval()
    backbone.save_pretrained(folder / "backbone")
    layer = nn.TransformerEncoderLayer(
        WIDTH, 8, activation="gelu", batch_first=True, norm_first=True
    )
    head = nn.Sequential()
    head.transformer = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
    head.layer_norm, head.classification_layer = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1)
    given = Namespace(
        model_name=str(folder / "backbone"),
        wav2vec_keep_layers=2,
        classifier_n_transformer_layers=2,
    )
    torch.save({"state_dict": head.state_dict(), "args": given}, folder / "head.pt")
    return folder / "head.pt", backbone, head.eval()


@torch.inference_mode()
def test_shas_classifies_the_kept_layers_output_without_its_last_norm(shas, sample):
    checkpoint, backbone, head = shas
    window = sample[:320_000]
    normal = torch.from_numpy((window - window.mean()) / window.std())
    second_layer = backbone(normal[None], output_hidden_states=True).hidden_states[2]
    (ours,) = Classifier(checkpoint, None, "cpu").classify([window])
    assert len(ours) == 1000
    np.testing.assert_allclose(ours[:999], head(second_layer).sigmoid().ravel(), atol=1e-4)


def test_shas_cuts_where_its_classifier_says(shas, sample, tiny):
    probabilities = Classifier(shas[0], None, "cpu").classify([sample[:320_000]])[0]
    threshold = np.percentile(probabilities, 80)
    spec = f"shas:checkpoint={shas[0]},max=4,threshold={threshold}"
    segments = cuts_of(spec, sample[:320_000], tiny)
    assert len(segments) > 2
    for segment in segments:
        edges = [segment.start_sample // 320, segment.end_sample // 320 - 1]
        assert probabilities[edges].min() >= threshold
        assert segment.end - segment.start < 4


def test_a_checkpoints_pickled_code_is_not_run(shas, tmp_path):
    class Code:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"state_dict": {}, "args": Code()}, tmp_path / "code.pt")
    torch.save({"weights": torch.zeros(1)}, tmp_path / "other.pt")
    (tmp_path / "text.pt").write_text("<html>quota exceeded</html>")
    for name, message in [
        ("code.pt", "never run"),
        ("text.pt", "damaged"),
        ("other.pt", "no checkpoint of SHAS"),
        ("absent.pt", "No such file"),
    ]:
        with pytest.raises(ModelError, match=message):
            Classifier(tmp_path / name, None, "cpu")
    assert not (tmp_path / "ran").exists()


def check_by_speaker(segments, reference):
    assert len(segments) >= len(reference) - 1
    pure = sum(max(map(segment.overlap, reference)) for segment in segments)
    assert pure > 0.85 * sum(own.length for own in reference)


def test_pyannote_merges_across_speakers_unless_told_not_to(dialogue, tiny):
    audio, reference = dialogue
    merged = cuts_of("pyannote", audio, tiny)
    assert len(merged) == 2
    assert merged[0].end - merged[0].start > 24
    check_by_speaker(cuts_of("pyannote:merge=speaker", audio, tiny), reference)


@pytest.fixture(scope="module")
def checkpoint(test_wheel):
    need_torchaudio()
    return test_wheel / "models/pyannote_segmentation_3.0"


def test_pyannotes_own_checkpoint_gives_the_cuts_of_its_onnx_copy(checkpoint, dialogue, tiny):
    ours = cuts_of("pyannote:merge=speaker", dialogue[0], tiny)
    theirs = cuts_of(f"pyannote:merge=speaker,checkpoint={checkpoint}", dialogue[0], tiny)
    times = [[(s.start, s.end) for s in segments] for segments in (ours, theirs)]
    np.testing.assert_allclose(*times, atol=0.05)


def test_a_pipeline_in_a_folder_gives_the_turns_and_sends_no_telemetry(
    checkpoint, dialogue, tiny, tmp_path, monkeypatch
):
    monkeypatch.setenv("PYANNOTE_METRICS_ENABLED", "0")
    from pyannote.audio.telemetry import metrics

    monkeypatch.setenv("PYANNOTE_METRICS_ENABLED", "1")
    monkeypatch.setattr(metrics, "tracer", None)  # so that a report would fail, and not be sent
    (tmp_path / "config.yaml").write_text(
        "pipeline:\n  name: pyannote.audio.pipelines.VoiceActivityDetection\n"
        f"  params: {{segmentation: {checkpoint}}}\n"
        "params: {min_duration_on: 0.0, min_duration_off: 0.0}\n"
    )
    segments = cuts_of(f"pyannote:pipeline={tmp_path},merge=none", dialogue[0], tiny)
    assert not metrics.is_metrics_enabled()
    assert all(max(map(own.overlap, segments)) > own.length / 3 for own in dialogue[1])
    assert len(segments) > 2


def test_a_folder_that_pyannote_cannot_load_is_named(checkpoint, tiny, tmp_path):
    with pytest.raises(ModelError, match=f"pyannote cannot load {tmp_path}"):
        segmenter_of(f"pyannote:pipeline={tmp_path}").prepare(tiny)


@pytest.mark.parametrize("spec", ["pause:max=6", "pyannote:max=6"])
def test_cuts_that_fall_between_the_turns_get_both_languages(spec, sample, small):
    assert error_rate(SAID, text_of(recognise(sample, small, "en,de", segmenter_of(spec)))) < 0.15


@pytest.mark.parametrize(
    "spec", ["pause:max=6", "pyannote:max=6", "fixed:max=5.2", "oracle", "shas"]
)
def test_each_transcribes_live_with_partials(spec, sample, tiny, shas):
    spec += f":checkpoint={shas[0]},threshold=0,max=5.2" * (spec == "shas")
    spoken = [turn(own["start_time"], own["end_time"], own["language"]) for own in TURNS]
    reference = [Segment(own.start_sample, own.end_sample, own.speaker) for own in spoken]
    blocks, segmenter = stream(in_blocks(sample[:128_000])), segmenter_of(spec, reference).live()
    events = collect(transcribe_live(blocks, tiny, segmenter, Languages(("en", "de"))))
    finals = [event.segment for event in events if isinstance(event, Final)]
    english = [final for final in finals if speaker_at(spoken, final) == "en"]
    assert error_rate(TURNS[0]["words"], text_of(english)) < 0.2
    assert finals[-1].language == "de"
    assert any(event.segment.words for event in events if isinstance(event, Partial))
