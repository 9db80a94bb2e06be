"""Conversations with known speakers, and a measure of who spoke when."""

import json
import warnings
from functools import cache

import numpy as np
import pytest
import torch

from switchscribe.core.audio import levelled, to_samples
from switchscribe.core.segments import SpeakerTurn
from switchscribe.devices.opening import read_samples

PEOPLE = "kerstin", "libri-2609", "libri-2033", "thorsten"


def need_torchaudio():
    try:
        import torchaudio  # noqa: F401
    except (ImportError, OSError) as error:
        pytest.skip(f"the pyannote extra is absent, or its torchaudio does not fit torch: {error}")


def export_embedder(network, path, input_name):
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            torch.zeros(1, 200, 80),
            path,
            dynamo=False,
            input_names=[input_name],
            output_names=["embedding"],
            dynamic_axes={input_name: {0: "rows", 1: "frames"}},
        )
    return path


@cache
def clips_of(recordings, speaker):
    """Each at most 6 s long, and without the silence around it."""
    lines = (recordings / "speech/manifest.jsonl").read_text(encoding="utf-8").splitlines()
    own = [clip for clip in map(json.loads, lines) if (clip["speaker"] or "").startswith(speaker)]
    clips = []
    for clip in own[:12]:
        audio = levelled(read_samples(recordings / "speech" / clip["file"]))
        loud = np.flatnonzero(np.abs(audio) > 0.05)
        clips.append(audio[max(loud[0] - 1600, 0) : loud[-1] + 1600][: to_samples(6)])
    return clips


def conversation(said, pause_s=0.3):
    """The audio and the turns, from (speaker, samples). Nobody's samples are silence."""
    parts, turns, at = [], [], 0
    for speaker, samples in said:
        turns += [SpeakerTurn(at, at + len(samples), speaker)] * bool(speaker)
        parts += [samples, np.zeros(to_samples(pause_s), np.float32)]
        at += len(samples) + len(parts[-1])
    return np.concatenate(parts), turns


def taking_turns(recordings, people, rounds, first=0):
    numbers = range(first, first + rounds)
    return [(person, clips_of(recordings, person)[n]) for n in numbers for person in people]


def turn(start, end, speaker):
    return SpeakerTurn(to_samples(start), to_samples(end), speaker)


def read_rttm(text):
    fields = map(str.split, text.splitlines())
    return [turn(float(f[3]), float(f[3]) + float(f[4]), f[7]) for f in fields]


def diarisation_error(reference, hypothesis):
    """With no collar, and with overlap."""
    pytest.importorskip("pyannote.metrics", reason="it comes with the pyannote extra")
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.diarization import DiarizationErrorRate

    def annotation(turns):
        marked = Annotation()
        for index, own in enumerate(turns):
            marked[Segment(own.start, own.end), index] = own.speaker
        return marked

    everything = Timeline([Segment(0, 1e6)])
    return DiarizationErrorRate()(annotation(reference), annotation(hypothesis), uem=everything)


def speaker_at(turns, span):
    return max(turns, key=span.overlap).speaker
