"""Takes the words of a stretch out of everything that is stored."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Segment, Span
from switchscribe.disk import write_atomically
from switchscribe.entries import read_entries
from switchscribe.formats.native import (
    read_file,
    read_segment,
    read_span,
    segment_fields,
    write_json,
)
from switchscribe.transcript import Transcript


def is_erased(word: Span, span: Span) -> bool:
    """Another record's times differ a little, so a third of a word is enough."""
    if word.length:
        return 3 * word.overlap(span) >= word.length
    return span.start_sample <= word.start_sample <= span.end_sample


def rest_without(transcript: Transcript, span: Span) -> Transcript:
    """A translation tells all of its sentence, so it goes whole."""
    return replace(
        transcript,
        translations=tuple(own for own in transcript.translations if own.overlap(span) <= 0),
        turns=tuple(part for turn in transcript.turns for part in turn.without(span)),
    )


def without(transcript: Transcript, span: Span) -> Transcript:
    segments = (_segment_without(segment, span) for segment in transcript.segments)
    return replace(rest_without(transcript, span), segments=tuple(s for s in segments if s.words))


def scrub_transcript(path: Path, span: Span) -> None:
    if path.exists():
        write_atomically(path, write_json(without(read_file(path, ""), span)))


def scrub_entries(path: Path, span: Span) -> None:
    """Of events or of edits. Each line stays, as long as it was, for readers who hold a place."""
    lines = []
    for entry, size in read_entries(path):
        if entry.get("type") == "final" and read_span(entry["segment"]).overlap(span) >= 0:
            entry["segment"] = segment_fields(
                _segment_without(read_segment(entry["segment"]), span)
            )
        if entry.get("type") == "translation" and read_span(entry).overlap(span) > 0:
            entry["text"] = ""
        for step in entry.get("steps", ()):
            _scrub_step(step, span)
        lines.append(json.dumps(entry, ensure_ascii=False).encode().ljust(size - 1) + b"\n")
    if lines:
        write_atomically(path, b"".join(lines))


def _scrub_step(step: dict[str, Any], span: Span) -> None:
    for anchor in filter(None, step.get("place", ())):
        if is_erased(Span(to_samples(anchor[0]), to_samples(anchor[1])), span):
            anchor[2] = ""
    if "words" in step:
        step["words"] = [word for word in step["words"] if not is_erased(read_span(word), span)]
    if "translations" in step:
        step["translations"] = [t for t in step["translations"] if read_span(t).overlap(span) <= 0]


def _segment_without(segment: Segment, span: Span) -> Segment:
    words = tuple(word for word in segment.words if not is_erased(word, span))
    if not 0 < len(words) < len(segment.words):
        return replace(segment, words=words)
    return segment.with_words(words)
