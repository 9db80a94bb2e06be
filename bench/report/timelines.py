"""What the page shows of each recording: its audio, the cuts, and the aligned words."""

from base64 import b64encode
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import av

from switchscribe.bench.ablation.systems import System
from switchscribe.bench.datasets.dataset import Recording
from switchscribe.bench.metrics.comparison import Comparison
from switchscribe.bench.metrics.tokens import Metric
from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.core.segments import Segment, meeting_each
from switchscribe.devices.opening import read_samples

MOST_RECORDINGS = 200
BIT_RATE = 16_000  # 10 MB of the page for an hour
NOT_RUN: dict[str, list[object]] = {"cuts": [], "said": []}


class Timelines:
    def __init__(self, recordings: Sequence[Recording], audio_hours: float) -> None:
        """The first recordings get one, and of those the first get their audio."""
        self._recordings = recordings[:MOST_RECORDINGS]
        self._lanes: dict[str, dict[System, object]] = {own.name: {} for own in self._recordings}
        self._audible, left_s = set(), audio_hours * 3600
        for own in self._recordings:
            if own.duration <= left_s:
                self._audible.add(own.name)
                left_s -= own.duration
        shown, audible = len(self._recordings), len(self._audible)
        self.note = f"The first {shown} recordings are shown. " * (shown < len(recordings))
        self.note += f"{audible} have their audio in this page; --page-hours admits more." * (
            audible < shown
        )

    def add(
        self,
        system: System,
        recording: Recording,
        cuts: Sequence[Segment],
        comparison: Comparison,
        metric: Metric,
    ) -> None:
        if recording.name not in self._lanes:
            return
        said = comparison.reference.utterances
        words: list[list[str | list[str]]] = [[] for _ in said]
        for step in comparison.steps("mer" if metric == "cer" else metric) if said else ():
            pair = [token.text if token else "" for token in (step.said, step.heard)]
            words[step.utterance].append(pair[0] if step.kind == "hits" else pair)
        written = meeting_each(cuts, [own for own in comparison.hypothesis.utterances if own.text])
        self._lanes[recording.name][system] = {
            "cuts": [
                [cut.start, cut.end, max(near, key=cut.overlap).language or "?" if near else None]
                for cut, near in zip(cuts, written, strict=True)
            ],
            "said": [
                [own.start, own.end or recording.duration, steps]
                for own, steps in zip(said, words, strict=True)
            ],
        }

    def data(self, systems: Sequence[System]) -> list[dict[str, Any]]:
        return [
            {
                "name": own.name,
                "duration": own.duration,
                "audio": _encoded(own) if own.name in self._audible else None,
                "reference": [
                    [u.start, u.end, u.language or "?", u.speaker]
                    for u in own.reference.utterances
                    if u.length
                ],
                "lanes": [self._lanes[own.name].get(system, NOT_RUN) for system in systems],
            }
            for own in self._recordings
        ]


def _encoded(recording: Recording) -> str:
    samples, file = read_samples(recording.audio), BytesIO()
    with av.open(file, "w", "webm") as container:
        stream = container.add_stream(
            "libopus", SAMPLE_RATE, {"compression_level": "2"}, layout="mono", bit_rate=BIT_RATE
        )
        for start in range(0, len(samples), 60 * SAMPLE_RATE):
            frame = av.AudioFrame.from_ndarray(
                samples[None, start : start + 60 * SAMPLE_RATE], "flt", "mono"
            )
            frame.sample_rate, frame.pts = SAMPLE_RATE, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return b64encode(file.getvalue()).decode()
