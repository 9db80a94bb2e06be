"""How long after a word is spoken `listen` shows it, and makes it final."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import numpy as np
from rapidfuzz.distance import Prefix

from switchscribe.annotation import Annotation
from switchscribe.bench.metrics.comparison import Comparison, aligned
from switchscribe.bench.metrics.counts import Additive, ErrorCounts, Share
from switchscribe.bench.metrics.normalising import normalise
from switchscribe.core.errors import InputError, SwitchscribeError, first_line
from switchscribe.formats.native import read_segment
from switchscribe.formats.readers import read_annotations
from switchscribe.transcript import Transcript

SAME_WORD_S = 1.0  # a word further than this from the reference's is another, however it is spelt

Arrival = tuple[float, dict[str, Any]]  # seconds after sample 0 played, and the event


@dataclass(frozen=True)
class Latencies(Additive):
    """In seconds, from the reference's end of a word."""

    final: list[float] = field(default_factory=list)
    first_shown: list[float] = field(default_factory=list)
    turn_end: list[float] = field(default_factory=list)
    counts: ErrorCounts = field(default_factory=ErrorCounts)
    translated: list[float] = field(default_factory=list)  # from its sentence's last final
    revising: Share = field(
        default_factory=Share
    )  # of the partials, those that change a word shown
    erased: Share = field(
        default_factory=Share
    )  # words that were shown and taken back, to final ones


@dataclass(frozen=True)
class _Token:
    text: str
    end: float
    arrival: float = 0.0


@dataclass(frozen=True)
class Reference:
    annotation: Annotation
    words: list[_Token]

    @classmethod
    def beside(cls, recording: Path, annotation: Annotation | None = None) -> "Reference":
        """NAME.json is SegLST. NAME.words.json, if it is there, lists `word`, `start` and `end`."""
        annotation = annotation or read_annotations(recording.with_suffix(".json")).of(
            recording.name
        )
        path = recording.with_suffix(".words.json")
        try:
            timed = json.loads(path.read_bytes()) if path.exists() else []
            timed.sort(key=lambda word: float(word["start"]))
            words = [_Token(t, float(w["end"])) for w in timed for t in normalise(w["word"])]
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is no list of timed words: {first_line(error)}") from error
        return cls(annotation, words)


def replay(recording: Path, options: Sequence[str]) -> list[Arrival]:
    """Through the command itself, at real pace."""
    with TemporaryDirectory() as data, TemporaryFile() as messages:
        command = [sys.executable, "-P", "-m", "switchscribe", "listen", "--events", *options]
        command += ["--replay", str(recording.absolute()), "--data", data, "--settings", os.devnull]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages) as process:
            arrivals = [(time.monotonic(), json.loads(line)) for line in process.stdout or ()]
        if process.returncode:
            messages.seek(0)
            cause = " ".join(messages.read().decode(errors="replace").splitlines()[-1:])
            raise SwitchscribeError(f"the run of {recording} failed: {cause}")
    return [(at - arrivals[0][0], event) for at, event in arrivals]


def measure(reference: Reference, arrivals: Sequence[Arrival]) -> Latencies:
    """A word counts if it came out right. A turn's last word counts if any stands in its place."""
    finals = _finals(arrivals)
    found = list(_tokens_of(finals))
    showings = defaultdict(list)
    for token in _tokens_of(arrivals):
        showings[token.text].append(token)
    right = [
        (said, heard)
        for said, heard in _aligned(reference.words, found)
        if said.text == heard.text and abs(said.end - heard.end) < SAME_WORD_S
    ]
    shown = [
        min((s for s in showings[said.text] if _is_showing(s, heard)), key=lambda s: s.arrival)
        for said, heard in right
    ]
    spoken = [
        [_Token(text, turn.end) for text in normalise(turn.text)]
        for turn in reference.annotation.utterances
    ]
    last = {id(turn[-1]) for turn in spoken if turn}
    return Latencies(
        [heard.arrival - said.end for said, heard in right],
        [first.arrival - said.end for (said, _), first in zip(right, shown, strict=True)],
        [
            heard.arrival - said.end
            for said, heard in _aligned([token for turn in spoken for token in turn], found)
            if id(said) in last and abs(said.end - heard.end) < 2 * SAME_WORD_S
        ],
        Comparison(reference.annotation, Annotation.of(transcript_of(arrivals))).total(),
        [
            at - max(came for came, final in finals if final["segment"]["start"] < event["end"])
            for at, event in arrivals
            if event["type"] == "translation" and event["start"] < event["end"]
        ],
        *_changes(arrivals),
    )


def transcript_of(arrivals: Sequence[Arrival], name: str = "", model: str = "") -> Transcript:
    """The finals, with their speakers as they were first given."""
    segments = tuple(read_segment(event["segment"]) for _, event in _finals(arrivals))
    return Transcript(name, model, max((own.end for own in segments), default=0), segments)


def _finals(arrivals: Sequence[Arrival]) -> list[Arrival]:
    finals = (arrival for arrival in arrivals if arrival[1]["type"] == "final")
    return sorted(finals, key=lambda arrival: arrival[1]["segment"]["start"])


def _changes(arrivals: Sequence[Arrival]) -> tuple[Share, Share]:
    """A partial's words stay if the finals after it, and then the next partial, begin with them."""
    shown: list[str] = []
    since: list[str] = []
    erasures, final = [], 0
    for _, event in [*arrivals, (0, {"type": "partial", "segment": {"text": ""}})]:
        words = normalise(event.get("segment", {}).get("text", ""))
        if event["type"] == "final":
            since, final = since + words, final + len(words)
        elif event["type"] == "partial":
            erasures += [len(shown) - Prefix.similarity(shown, since + words)] * bool(shown)
            shown, since = words, []
    return Share(sum(map(bool, erasures)), len(erasures)), Share(sum(erasures), final)


def _is_showing(showing: _Token, final: _Token) -> bool:
    return abs(showing.end - final.end) < SAME_WORD_S / 3


def _tokens_of(arrivals: Sequence[Arrival]) -> Iterator[_Token]:
    for at, event in arrivals:
        for word in event.get("segment", {}).get("words", ()):
            yield from (_Token(text, word["end"], at) for text in normalise(word["text"]))


def _aligned(said: Sequence[_Token], heard: Sequence[_Token]) -> Iterator[tuple[_Token, _Token]]:
    for one, other in aligned([t.text for t in said], [t.text for t in heard]):
        if one is not None and other is not None:
            yield said[one], heard[other]


def summary(latencies: Latencies) -> str:
    lines = [f"{'seconds until':30}{'mean':>6}{'95%':>6}{'words':>7}"]
    for name, values in (
        ("a word is first shown", latencies.first_shown),
        ("a word is final", latencies.final),
        ("a turn's last word is final", latencies.turn_end),
        ("it is translated, after that", latencies.translated),
    ):
        if values:
            mean, late = np.mean(values), np.percentile(values, 95)
            lines.append(f"{name:30}{mean:6.2f}{late:6.2f}{len(values):7}")
    counts, revising = latencies.counts, latencies.revising
    lines.append(f"{revising.part} of {revising.whole} partials had a word changed")
    return "\n".join([*lines, f"{counts.errors} errors in {counts.tokens} tokens"])
