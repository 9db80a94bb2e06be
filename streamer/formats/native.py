"""Our own JSON, which holds all that a transcript does."""

import json
from itertools import count
from pathlib import Path
from typing import Any

from switchscribe.core.audio import to_samples, to_seconds
from switchscribe.core.errors import InputError, first_line
from switchscribe.core.languages import UNSPACED
from switchscribe.core.segments import Gap, Segment, Span, SpeakerTurn, Translation, Word
from switchscribe.transcript import Transcript

VERSION = 1
OPTIONAL = "title", "date", "recording", "last_edit", "damage"


def write_json(transcript: Transcript) -> str:
    optional = {
        name: value for name in (*OPTIONAL, "audio_track") if (value := getattr(transcript, name))
    }
    document = {
        "version": VERSION,
        **optional,
        "model": transcript.model,
        "duration": transcript.duration,
        "languages": transcript.languages,
        "segments": [segment_fields(segment) for segment in transcript.segments],
        "turns": [turn_fields(turn) for turn in transcript.turns],
        "gaps": [gap_fields(gap) for gap in transcript.gaps],
        "translations": [translation_fields(own) for own in transcript.translations],
    }
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def read_json(stored: bytes, name: str) -> Transcript:
    document = json.loads(stored)
    if not isinstance(document, dict) or "version" not in document:
        raise ValueError("it is no transcript that -f json wrote")
    if float(document["version"]) > VERSION:
        raise ValueError("a later switchscribe wrote it; upgrade to that")
    return Transcript(
        name,
        document["model"],
        to_seconds(to_samples(float(document["duration"]))),
        tuple(map(_checked_segment, document["segments"], count())),
        tuple(map(read_gap, document["gaps"])),
        tuple(map(str, document["languages"])),
        turns=tuple(map(read_turn, document["turns"])),
        translations=tuple(map(read_translation, document.get("translations", ()))),
        audio_track=int(document.get("audio_track") or 0) or None,
        **{name: document[name] for name in OPTIONAL if isinstance(document.get(name), str)},
    )


def _checked_segment(fields: dict[str, Any], index: int) -> Segment:
    try:
        return read_segment(fields)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"segment {index} is not as -f json wrote it: {error}") from error


def read_file(path: Path, name: str) -> Transcript:
    try:
        return read_json(path.read_bytes(), name)
    except KeyError as error:
        raise InputError(f"cannot read {path}: it lacks the field {error}") from error
    except (OSError, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {first_line(error)}") from error


def read_translation(fields: dict[str, Any]) -> Translation:
    return Translation(*_span(fields), str(fields["language"]), str(fields["text"]))


def read_word(fields: dict[str, Any], spaced: bool) -> Word:
    language, probability = str(fields["language"]), float(fields["probability"])
    return Word(
        *_span(fields),
        fields["text"],
        language,
        probability,
        spaced,
        fields.get("estimated") is True,
    )


def read_gap(fields: dict[str, Any]) -> Gap:
    return Gap(*_span(fields), str(fields["reason"]))


def read_turn(fields: dict[str, Any]) -> SpeakerTurn:
    return SpeakerTurn(*_span(fields), str(fields["speaker"]))


def read_segment(fields: dict[str, Any]) -> Segment:
    """The segment's text tells where spaces stand between its words."""
    words, rest = [], " " * (fields["language"] not in UNSPACED) + fields["text"]
    for word in fields["words"]:
        spaced = rest.startswith(" ")
        if not rest.startswith(word["text"], spaced):
            break
        rest = rest[spaced + len(word["text"]) :]
        words.append(read_word(word, spaced))
    if rest.strip() or len(words) < len(fields["words"]):
        raise ValueError(
            "its text and its words differ; change both alike, or use switchscribe edit"
        )
    names = fields["language"], fields["speaker"], fields.get("suspected_language")
    language, speaker, suspected = (None if own is None else str(own) for own in names)
    return Segment(
        *_span(fields),
        language,
        speaker,
        suspected,
        tuple(words),
        fields["id"],
        fields["turn"],
        azimuth=None if fields.get("azimuth") is None else round(float(fields["azimuth"])),
        track=None if fields.get("track") is None else str(fields["track"]),
    )


def read_span(fields: dict[str, Any]) -> Span:
    return Span(*_span(fields))


def _span(fields: dict[str, Any]) -> tuple[int, int]:
    return to_samples(float(fields["start"])), to_samples(float(fields["end"]))


def gap_fields(gap: Gap) -> dict[str, Any]:
    return {"start": gap.start, "end": gap.end, "reason": gap.reason}


def turn_fields(turn: SpeakerTurn) -> dict[str, Any]:
    return {"start": turn.start, "end": turn.end, "speaker": turn.speaker}


def segment_fields(segment: Segment) -> dict[str, Any]:
    optional = {name: getattr(segment, name) for name in ("suspected_language", "azimuth", "track")}
    return {
        "id": segment.id,
        "turn": segment.turn,
        "start": segment.start,
        "end": segment.end,
        "speaker": segment.speaker,
        "language": segment.language,
        **{name: value for name, value in optional.items() if value is not None},
        "text": segment.text,
        "words": [word_fields(word) for word in segment.words],
    }


def word_fields(word: Word) -> dict[str, Any]:
    return {
        "start": word.start,
        "end": word.end,
        "text": word.text,
        "language": word.language,
        "probability": round(word.probability, 3),
        **({"estimated": True} if word.estimated else {}),
    }


def translation_fields(own: Translation) -> dict[str, Any]:
    return {"start": own.start, "end": own.end, "language": own.language, "text": own.text}
