"""Our own JSON, which holds all that a transcript does."""

import json
from typing import Any

from switchscribe.core.segments import Segment
from switchscribe.transcript import Transcript

VERSION = 1


def write_json(transcript: Transcript) -> str:
    document = {
        "version": VERSION,
        "model": transcript.model,
        "duration": transcript.duration,
        "languages": transcript.languages,
        "segments": [segment_fields(segment) for segment in transcript.segments],
        "turns": [],  # of speakers, whose labels are off
        "gaps": [{"start": g.start, "end": g.end, "reason": g.reason} for g in transcript.gaps],
        **({"damage": transcript.damage} if transcript.damage else {}),
    }
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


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
