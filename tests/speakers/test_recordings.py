"""With the real segmentation model and a real embedder."""

import asyncio

import numpy as np
import pytest
import torch

from support import collect, in_blocks, stream, write_audio
from switchscribe.core.audio import levelled, to_samples
from switchscribe.core.errors import ModelError
from switchscribe.core.languages import Languages
from switchscribe.devices.file import AudioFile
from switchscribe.devices.opening import read_samples
from switchscribe.files import transcribe_file
from switchscribe.hearing import hear
from switchscribe.models.embedder import Embedder
from switchscribe.segmenters.lookup import segmenter_of
from switchscribe.speakers.cast import Cast
from switchscribe.speakers.diariser import Diariser
from switchscribe.speakers.labelling import Labelling
from voices import (
    PEOPLE,
    conversation,
    diarisation_error,
    export_embedder,
    need_torchaudio,
    read_rttm,
    speaker_at,
    taking_turns,
)


def turns_in(audio, engine, live=False):
    async def listen():
        diariser = Diariser(engine, cast := Cast())
        heard = hear(stream(in_blocks(audio, 7680)), engine, print, live)
        async for _ in diariser.listen_live(heard) if live else diariser.listen(heard):
            pass
        return cast.turns

    return asyncio.run(listen())


@pytest.mark.parametrize(
    ("name", "live", "most"),
    [("ES2002a", False, 0.17), ("ES2004a", False, 0.28), ("ES2004a", True, 0.33)],
)
def test_real_meetings(recordings, labelling, name, live, most):
    (path,) = recordings.glob(f"meetings/*{name}*.opus")
    turns = turns_in(read_samples(path), labelling, live)
    assert diarisation_error(read_rttm(path.with_suffix(".rttm").read_text()), turns) < most
    assert any(a.overlap(b) > to_samples(0.5) for a in turns for b in turns if a is not b)


def test_one_voice_in_two_languages_is_one_speaker(recordings, labelling):
    german, english = (sorted(recordings.glob(f"one-voice/*_{code}_*")) for code in ("de", "en"))
    clips = [read_samples(path) for pair in zip(german, english, strict=False) for path in pair]
    audio, _ = conversation([("one", clip) for clip in clips], pause_s=0)
    assert {own.speaker for own in turns_in(audio, labelling)} == {"S1"}


def test_audio_that_is_played_again_brings_no_new_speakers(sample, labelling):
    assert {own.speaker for own in turns_in(np.tile(sample, 5), labelling)} == {"S1", "S2"}


@pytest.mark.parametrize("live", [False, True])
def test_a_speaker_who_returns_after_twenty_minutes_keeps_the_label(recordings, labelling, live):
    away = [(None, np.zeros(to_samples(600), np.float32))]
    others = taking_turns(recordings, PEOPLE[1:3], 2, first=2)
    said = taking_turns(recordings, PEOPLE[:2], 2) + away + others + away
    audio, reference = conversation(said + taking_turns(recordings, PEOPLE[:1], 1, first=5))
    turns = turns_in(audio, labelling, live)
    labels = [speaker_at(turns, own) for own in reference]
    assert labels == ["S1", "S2", "S1", "S2", "S2", "S3", "S2", "S3", "S1"]


@pytest.mark.parametrize(
    "spec", ["language", "pause", "pyannote", "pyannote:merge=speaker", "fixed"]
)
def test_with_any_segmenter_each_word_goes_to_its_speaker(recordings, labelling, tmp_path, spec):
    audio, reference = conversation(taking_turns(recordings, PEOPLE[1:3], 3))
    with AudioFile(write_audio(tmp_path / "talk.wav", audio)) as file:
        work = transcribe_file(file, labelling, segmenter_of(spec), Languages(("en",)), Labelling())
        transcript = asyncio.run(work)
    assert [own.speaker for own in transcript.by_turn() if len(own.words) > 2][:2] == ["S1", "S2"]
    labels = dict(zip(PEOPLE[1:3], transcript.speakers, strict=True))
    right = [
        labels[speaker_at(reference, word)] == segment.speaker
        for segment in transcript.segments
        for word in segment.words
    ]
    assert len(right) > 40
    assert np.mean(right) > 0.97


def test_pyannote_by_speaker_cuts_where_only_the_labels_hear_a_change(recordings, labelling):
    audio, reference = conversation(taking_turns(recordings, PEOPLE, 3), pause_s=0.1)
    heard = Diariser(labelling, Cast()).listen(hear(stream(in_blocks(audio)), labelling, print))
    (cuts,) = collect(segmenter_of("pyannote:merge=speaker")(heard, labelling, ["en"]))
    assert len(cuts.segments) >= len(reference)
    for segment in cuts.segments:
        assert sum(segment.overlap(own) > to_samples(1) for own in reference) <= 1


class MeanOverTime(torch.nn.Module):
    def forward(self, features):
        return features.square().mean(1)


@pytest.mark.parametrize(
    ("input_name", "scale", "taper"), [("feats", 32768, "hamming"), ("feature", 1, "povey")]
)
def test_each_family_gets_the_features_it_was_trained_on(
    tmp_path, sample, input_name, scale, taper
):
    need_torchaudio()
    from torchaudio.compliance import kaldi

    embedder = Embedder(export_embedder(MeanOverTime(), tmp_path / "model.onnx", input_name))
    noise = np.random.default_rng(0).normal(0, 0.003, 32_000).astype(np.float32)
    audio = levelled(sample[16_000:48_000] + noise)
    theirs = kaldi.fbank(torch.from_numpy(audio)[None] * scale, num_mel_bins=80, window_type=taper)
    ours = embedder.features(audio)
    assert np.abs(ours - (theirs - theirs.mean(0)).numpy()).mean() < 0.002
    assert np.linalg.norm(embedder.embed([sample[:10]])[0]) <= 1.001


def test_a_file_that_is_no_speaker_model_is_named(tmp_path):
    (tmp_path / "text.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    export_embedder(MeanOverTime(), tmp_path / "other.onnx", "audio")
    for name, message in [
        ("none", "is no file"),
        ("text", "cannot load"),
        ("other", "takes audio"),
    ]:
        with pytest.raises(ModelError, match=message):
            Embedder(tmp_path / f"{name}.onnx")
