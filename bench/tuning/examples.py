"""The utterances of a data set that can be trained on, and which of them are held out."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

from switchscribe.bench.datasets.dataset import Dataset
from switchscribe.bench.metrics.normalising import NOT_WORDS, runs_of
from switchscribe.chinese import in_script
from switchscribe.core.audio import WINDOW, to_samples
from switchscribe.core.errors import InputError
from switchscribe.core.segments import Span, meeting_each

SHORTEST = to_samples(0.2)
MOST_OVERLAP = 0.2  # with more, the model would learn to leave out words that it hears
FASTEST = 40  # characters a second; more means that the text is not that of the audio


@dataclass(frozen=True)
class Example(Span):
    audio: Path
    text: str
    language: str
    voice: str  # its speaker, or where the data set names none, its conversation
    named: bool


def examples_of(dataset: Dataset, known: Container[str]) -> tuple[list[Example], Counter[str]]:
    """Also how many are left out, for each reason. `known` are the model's languages."""
    examples, left_out = [], Counter[str]()
    for recording in dataset.recordings:
        said = sorted(recording.reference.utterances, key=lambda own: own.start_sample)
        # Several devices' recordings of one conversation have the same words.
        conversation = recording.reference.text
        for own, near in zip(said, meeting_each(said, said), strict=True):
            text = target_of(own.text, own.language)
            overlap = sum(own.overlap(other) for other in near if other is not own)
            faults = {
                "no times": not recording.reference.timed,
                "no words": not any(map(str.isalnum, text)),
                "no language; give it with -l": not own.language,
                "a language that the model lacks": own.language not in known,
                "over 30 s": own.length > WINDOW,
                "too short for its text": own.length < SHORTEST
                or len(text) > FASTEST * (own.end - own.start),
                "past the audio's end": own.end > recording.duration + 0.5,
                "overlapping speech": overlap > MOST_OVERLAP * own.length,
            }
            if fault := next((name for name, found in faults.items() if found), None):
                left_out[fault] += 1
                continue
            facts = recording.audio, text, str(own.language), own.speaker or conversation
            examples.append(Example(own.start_sample, own.end_sample, *facts, bool(own.speaker)))
    if not examples:
        raise InputError(f"{dataset.name} has no utterance to train on: {reasons(left_out)}")
    return examples, left_out


def reasons(left_out: Counter[str]) -> str:
    return "; ".join(f"{count} with {fault}" for fault, count in left_out.most_common())


def target_of(reference: str, language: str | None) -> str:
    """As the model is to write it: without the marks for noises and words of interest."""
    text = NOT_WORDS.sub(" ", "".join(run for run, _ in runs_of(reference)))
    text = " ".join(re.sub(r"\*{2,}", " ", text).split())
    if language == "zh":  # some corpora put spaces between characters
        return re.sub(r"(?<=[^ -~]) (?=[^ -~])", "", in_script(text, "simplified"))
    return text


def held_out_voices(examples: Sequence[Example], share: float, seed: int) -> set[str]:
    """For each language, people with about this share of its speech. Its last one stays."""
    amounts: dict[str, Counter[str]] = defaultdict(Counter)
    for own in examples:
        amounts[own.language][own.voice] += own.length
    held: set[str] = set()
    for _, voices in sorted(amounts.items()):
        order, wanted = sorted(voices), share * voices.total()
        random.Random(seed).shuffle(order)
        order.sort(key=lambda voice: max(voices[voice], 2 * wanted))  # those too large come last
        for voice in order:
            enough = sum(voices[own] for own in held) >= wanted
            if not enough and all(own.keys() - held - {voice} for own in amounts.values()):
                held.add(voice)
    if not held:
        raise InputError(
            "nobody can be held out, since each language has one speaker; "
            "name a data set of other people with --validation"
        )
    return held
