"""Segments as files of their own, and the way back from texts of those to a hypothesis."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from switchscribe.annotation import Annotation, Annotations, Utterance, name_parts
from switchscribe.core.audio import to_samples
from switchscribe.core.errors import InputError, say_once
from switchscribe.core.segments import Span

CLIP = re.compile(r"(?P<recording>.+)_(?P<start>\d+\.\d+)_(?P<end>\d+\.\d+)")


def clip_name(recording: str, span: Span) -> str:
    return f"{recording.replace('/', '_')}_{span.start:.3f}_{span.end:.3f}"


def clip_place(name: str) -> tuple[str, Span] | None:
    """The key of its recording, and its time in that."""
    found = CLIP.fullmatch(name_parts(name)[-1])
    return found and (
        found["recording"],
        Span(*(to_samples(float(found[own])) for own in ("start", "end"))),
    )


class Hypotheses:
    """Made elsewhere: for whole recordings, for the reference's utterances, or for clips."""

    def __init__(self, annotations: Annotations) -> None:
        self._annotations = annotations
        self._clips: dict[str, list[tuple[str, Span]]] = defaultdict(list)
        for name in annotations.names:
            if place := clip_place(name):
                self._clips[place[0]].append((name, place[1]))

    def of(self, recording: str, reference: Annotation, only_recording: bool) -> Annotation | None:
        held = self._annotations
        if found := held.find(recording):
            return found
        if clips := self._clips.get("_".join(name_parts(recording))):
            return _gathered(recording, ((held[name], span) for name, span in clips))
        parts = [
            (held.find(f"{recording}/{own.id}") if own.id else None, own)
            for own in reference.utterances
        ]
        if present := [(part, own) for part, own in parts if part]:
            if lacking := len(parts) - len(present):
                say_once(
                    f"{held.path} lacks {lacking} utterances of {recording}; they count as deleted"
                )
            return _gathered(recording, present)
        return held.of(recording) if only_recording else None

    def for_all(self, references: dict[str, Annotation]) -> dict[str, Annotation]:
        """A recording that has none counts as one in which nothing was heard."""
        found = {name: self.of(name, own, len(references) == 1) for name, own in references.items()}
        lacking, path = [name for name, own in found.items() if own is None], self._annotations.path
        if len(lacking) == len(found):
            raise InputError(
                f"{path} has nothing for any recording of the reference, such as '{lacking[0]}'; "
                "give both the same names. In a table without times, each file or id is a recording"
            )
        takers: dict[str, str] = {}
        for name, own in found.items():
            if own and takers.setdefault(own.name, name) != name:
                raise InputError(f"in {path}, {own.name} could be {takers[own.name]} or {name}")
        if lacking:
            say_once(
                f"{path} lacks {len(lacking)} of {len(found)} recordings, "
                f"such as '{lacking[0]}'; "
                "their words count as deleted"
            )
        return {name: own or Annotation(name) for name, own in found.items()}


def _gathered(name: str, parts: Iterable[tuple[Annotation, Span]]) -> Annotation:
    utterances = (
        replace(
            part.utterances[0] if part.utterances else Utterance(0, 0),
            start_sample=span.start_sample,
            end_sample=span.end_sample,
            text=part.text,
        )
        for part, span in parts
    )
    return Annotation(name, tuple(sorted(utterances, key=lambda own: own.start_sample)))
