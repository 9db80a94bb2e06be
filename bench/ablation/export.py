"""Segments as WAV files, for a recogniser that runs elsewhere."""

import csv
import hashlib
from collections.abc import Sequence
from pathlib import Path

import soundfile

from switchscribe.bench.ablation.provenance import digest_of
from switchscribe.bench.ablation.systems import slug_of
from switchscribe.bench.clips import clip_name
from switchscribe.bench.datasets.dataset import Recording
from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.core.segments import Segment
from switchscribe.devices.opening import read_samples
from switchscribe.disk import writing
from switchscribe.formats.table import inert_cell
from switchscribe.models.cache import building

LIST = "segments.csv"


def export(name: str, cut: Sequence[tuple[Recording, Sequence[Segment]]], parent: Path) -> Path:
    """Other cuts get another folder, so what a person has added to one is never replaced."""
    spans = [(own.name, [(s.start_sample, s.end_sample) for s in cuts]) for own, cuts in cut]
    identity = repr([spans, digest_of(own.audio for own, _ in cut)]).encode(errors="replace")
    folder = parent / f"{slug_of(name)}-{hashlib.sha256(identity).hexdigest()[:8]}"
    if not folder.exists():
        with writing(folder), building(folder) as draft:
            draft.mkdir()
            with (draft / LIST).open("w", encoding="utf-8", newline="") as file:
                rows = csv.writer(file)
                rows.writerow(["file", "language", "text"])
                for recording, cuts in cut:
                    samples = read_samples(recording.audio)
                    for own in cuts:
                        clip = f"{clip_name(recording.name, own)}.wav"
                        soundfile.write(
                            draft / clip,
                            samples[own.start_sample : own.end_sample].clip(-1, 1),
                            SAMPLE_RATE,
                            "PCM_16",
                        )
                        rows.writerow(
                            [clip if inert_cell(clip) == clip else f"./{clip}", own.language, ""]
                        )
    return folder
