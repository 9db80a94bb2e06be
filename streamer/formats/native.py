"""Our own JSON, which holds all that a transcript does."""

import json
from typing import Any

from switchscribe.core.audio import to_samples
from switchscribe.core.languages import UNSPACED
from switchscribe.core.segments import Gap, Segment, SpeakerTurn, Word
from switchscribe.transcript import Transcript

VERSION = 1


def write_json(transcript: Transcript) -> str:
    document = {
        "version": VERSION,
        "model": transcript.model,
        "duration": transcript.duration,
        "languages": transcript.languages,
        "segments": [segment_fields(segment) for segment in transcript.segments],
        "turns": [turn_fields(turn) for turn in transcript.turns],
        "gaps": [gap_fields(gap) for gap in transcript.gaps],
        **({"damage": transcript.damage} if transcript.damage else {}),
    }
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def read_json(stored: bytes, name: str) -> Transcript:
    document = json.loads(stored)
    return Transcript(
        name,
        document["model"],
        document["duration"],
        tuple(map(read_segment, document["segments"])),
        tuple(map(read_gap, document["gaps"])),
        tuple(document["languages"]),
        document.get("damage"),
        turns=tuple(map(read_turn, document["turns"])),
    )


def read_gap(fields: dict[str, Any]) -> Gap:
    return Gap(*_span(fields), fields["reason"])


def read_turn(fields: dict[str, Any]) -> SpeakerTurn:
    return SpeakerTurn(*_span(fields), fields["speaker"])


def read_segment(fields: dict[str, Any]) -> Segment:
    """The segment's text tells where spaces stand between its words."""
    words, rest = [], " " * (fields["language"] not in UNSPACED) + fields["text"]
    for word in fields["words"]:
        spaced = rest.startswith(" ")
        rest = rest[spaced + len(word["text"]) :]
        words.append(
            Word(*_span(word), word["text"], word["language"], word["probability"], spaced)
        )
    return Segment(
        *_span(fields),
        fields["language"],
        fields["speaker"],
        fields.get("suspected_language"),
        tuple(words),
        fields["id"],
        fields["turn"],
    )


def _span(fields: dict[str, Any]) -> tuple[int, int]:
    return to_samples(fields["start"]), to_samples(fields["end"])


def gap_fields(gap: Gap) -> dict[str, Any]:
    return {"start": gap.start, "end": gap.end, "reason": gap.reason}


def turn_fields(turn: SpeakerTurn) -> dict[str, Any]:
    return {"start": turn.start, "end": turn.end, "speaker": turn.speaker}


def segment_fields(segment: Segment) -> dict[str, Any]:
    suspected = segment.suspected_language
    return {
        "id": segment.id,
        "turn": segment.turn,
        "start": segment.start,
        "end": segment.end,
        "speaker": segment.speaker,
        "language": segment.language,
        **({"suspected_language": suspected} if suspected else {}),
        "text": segment.text,
        "words": [
            {
                "start": word.start,
                "end": word.end,
                "text": word.text,
                "language": word.language,
                "probability": round(word.probability, 3),
            }
            for word in segment.words
        ],
    }
