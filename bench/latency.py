"""How long after a word is spoken `listen` shows it, and makes it final."""

import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import kaldialign
import numpy as np

from switchscribe.bench.error_rate import ErrorCounts, count_errors, tokens
from switchscribe.core.errors import InputError, SwitchscribeError, first_line
from switchscribe.formats.seglst import read_seglst

SAME_WORD_S = 1.0  # a word further than this from the reference's is another, however it is spelt

Arrival = tuple[float, dict[str, Any]]  # seconds after sample 0 played, and the event


@dataclass(frozen=True)
class Latencies:
    """In seconds, from the reference's end of a word."""

    final: list[float] = field(default_factory=list)
    first_shown: list[float] = field(default_factory=list)
    turn_end: list[float] = field(default_factory=list)
    counts: ErrorCounts = field(default_factory=ErrorCounts)
    translated: list[float] = field(default_factory=list)  # from its sentence's last final

    def __add__(self, other: "Latencies") -> "Latencies":
        return Latencies(*(mine + vars(other)[name] for name, mine in vars(self).items()))


@dataclass(frozen=True)
class _Token:
    text: str
    end: float
    arrival: float = 0.0


@dataclass(frozen=True)
class Reference:
    turns: list[tuple[str, float]]  # the text and the end of each
    words: list[_Token]

    @classmethod
    def beside(cls, recording: Path) -> "Reference":
        """NAME.json is SegLST. NAME.words.json, if it is there, lists `word`, `start` and `end`."""
        entries = read_seglst(recording.with_suffix(".json"), recording.stem)
        path = recording.with_suffix(".words.json")
        try:
            timed = json.loads(path.read_bytes()) if path.exists() else []
            timed.sort(key=lambda word: float(word["start"]))
            words = [_Token(t, float(w["end"])) for w in timed for t in tokens(w["word"])]
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is no list of timed words: {first_line(error)}") from error
        return cls([(entry.text, entry.segment.end) for entry in entries], words)


def replay(recording: Path, options: Sequence[str]) -> list[Arrival]:
    """Through the command itself, at real pace."""
    with TemporaryDirectory() as data, TemporaryFile() as messages:
        command = [sys.executable, "-P", "-m", "switchscribe", "listen", "--events", *options]
        command += ["--replay", str(recording.absolute()), "--data", data]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages) as process:
            arrivals = [(time.monotonic(), json.loads(line)) for line in process.stdout or ()]
        if process.returncode:
            messages.seek(0)
            cause = " ".join(messages.read().decode(errors="replace").splitlines()[-1:])
            raise SwitchscribeError(f"the run of {recording} failed: {cause}")
    return [(at - arrivals[0][0], event) for at, event in arrivals]


def measure(reference: Reference, arrivals: Sequence[Arrival]) -> Latencies:
    """A word counts if it came out right. A turn's last word counts if any stands in its place."""
    finals = sorted(
        (arrival for arrival in arrivals if arrival[1]["type"] == "final"),
        key=lambda arrival: arrival[1]["segment"]["start"],
    )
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
    spoken = [[_Token(text, end) for text in tokens(turn)] for turn, end in reference.turns]
    last = {id(turn[-1]) for turn in spoken if turn}
    return Latencies(
        [heard.arrival - said.end for said, heard in right],
        [first.arrival - said.end for (said, _), first in zip(right, shown, strict=True)],
        [
            heard.arrival - said.end
            for said, heard in _aligned([token for turn in spoken for token in turn], found)
            if id(said) in last and abs(said.end - heard.end) < 2 * SAME_WORD_S
        ],
        count_errors(
            " ".join(text for text, _ in reference.turns),
            " ".join(event["segment"]["text"] for _, event in finals),
        ),
        [
            at - max(came for came, final in finals if final["segment"]["start"] < event["end"])
            for at, event in arrivals
            if event["type"] == "translation" and event["start"] < event["end"]
        ],
    )


def _is_showing(showing: _Token, final: _Token) -> bool:
    return abs(showing.end - final.end) < SAME_WORD_S / 3


def _tokens_of(arrivals: Sequence[Arrival]) -> Iterator[_Token]:
    for at, event in arrivals:
        for word in event.get("segment", {}).get("words", ()):
            yield from (_Token(text, word["end"], at) for text in tokens(word["text"]))


def _aligned(said: Sequence[_Token], heard: Sequence[_Token]) -> Iterator[tuple[_Token, _Token]]:
    ours, theirs = iter(said), iter(heard)
    for one, other in kaldialign.align([t.text for t in said], [t.text for t in heard], ""):
        pair = next(ours) if one else None, next(theirs) if other else None
        if pair[0] and pair[1]:
            yield pair[0], pair[1]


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
    counts = latencies.counts
    return "\n".join([*lines, f"{counts.errors} errors in {counts.tokens} tokens"])
