"""Recordings with references."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from switchscribe.annotation import Annotation, name_parts
from switchscribe.bench.metrics.tokens import with_languages
from switchscribe.core.audio import clock, to_samples, to_seconds
from switchscribe.core.errors import InputError
from switchscribe.devices.opening import open_audio
from switchscribe.segmenters.protocol import LONGEST_S


@dataclass(frozen=True)
class Recording:
    name: str
    audio: Path
    reference: Annotation
    attributes: Mapping[str, str] = field(default_factory=dict)  # as device, pair and topic
    languages: tuple[str, ...] = ()  # the set that may be given to a system
    wearer: str | None = None  # of the glasses: a speaker or a language
    released: Mapping[str, "Recording"] = field(default_factory=dict)  # cut by others, by method
    duration: float = 0.0  # in seconds


@dataclass(frozen=True)
class Dataset:
    name: str
    recordings: Sequence[Recording]
    notes: Sequence[str] = ()
    clips: bool = False  # each recording is one utterance
    rebuilt: bool = False  # from clips, with silence between them
    preset: str | None = None  # the paper whose data this is


def completed(dataset: Dataset, languages: Sequence[str] = ()) -> Dataset:
    """Each recording opened and checked, and with all that follows from its reference."""
    recordings = [_measured(own) for own in dataset.recordings]
    if not recordings:
        raise InputError(f"{dataset.name} holds no recording with a reference")
    names = Counter(name_parts(own.name) for own in recordings)
    if twice := [own for own in recordings if names[name_parts(own.name)] > 1]:
        raise InputError(f"{twice[0].audio} and {twice[1].audio} have the same name; rename one")
    untimed = not any(own.reference.timed for own in recordings)
    clips = dataset.clips or (untimed and median(own.duration for own in recordings) <= LONGEST_S)
    of_all = _named_in([own.reference for own in recordings])

    def complete(own: Recording) -> Recording:
        named = of_all if clips else _named_in([own.reference])
        codes = tuple(languages or own.languages or named)
        if codes and (others := set(own.reference.languages) - set(codes)):
            raise InputError(
                f"the reference of {own.audio} is in {', '.join(sorted(others))} too, "
                f"and its languages are given as {', '.join(codes)}"
            )
        reference = with_languages(_as_clip(own) if clips else own.reference, codes)
        pair = "-".join(sorted(codes, key=lambda code: (code != "en", code)))
        return replace(
            own,
            reference=reference,
            languages=codes,
            attributes=({"pair": pair} if pair else {}) | dict(own.attributes),
            released={name: complete(_measured(cut)) for name, cut in own.released.items()},
        )

    return replace(dataset, recordings=list(map(complete, recordings)), clips=clips)


def _named_in(references: Sequence[Annotation]) -> list[str]:
    """None unless every utterance has its language, since the rest may be in any other."""
    codes = [own.language or "" for reference in references for own in reference.utterances]
    return list(dict.fromkeys(codes)) if all(codes) else []


def _measured(recording: Recording) -> Recording:
    with open_audio(recording.audio) as file:
        duration = file.duration or to_seconds(max(block.end_sample for block in file.blocks()))
    said = recording.reference.utterances
    if said and said[len(said) // 2].start > duration:
        raise InputError(
            f"the reference of {recording.audio} runs to {clock(said[-1].end)}, and the audio only "
            f"to {clock(duration)}; check that they belong together, and that times are in seconds"
        )
    # Results are stored under the name, so it must not lead out of their folder.
    parts = (own for own in re.split(r"[/\\]", recording.name) if own.strip("."))
    return replace(recording, name="/".join(parts) or "recording", duration=duration)


def _as_clip(recording: Recording) -> Annotation:
    reference = recording.reference
    end = to_samples(recording.duration)
    whole = (replace(own, end_sample=end, text=reference.text) for own in reference.utterances[:1])
    return replace(reference, utterances=tuple(whole), timed=True)
