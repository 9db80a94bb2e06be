"""A task for Label Studio, with the transcript as its prediction."""

import json
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from switchscribe.core.segments import Segment
from switchscribe.transcript import Transcript

LOCAL_FILES = "/data/local-files/?d="  # how Label Studio serves what is under its document root


def write_label_studio(transcript: Transcript) -> str:
    results = [
        result
        for number, segment in enumerate(transcript.segments)
        for result in _region(f"region{number}", segment, transcript.duration)
    ]
    file = PurePosixPath(transcript.recording or f"{transcript.name}.wav").name
    task = {
        "data": {"audio": LOCAL_FILES + quote(file, errors="replace"), "name": transcript.name},
        "predictions": [{"model_version": transcript.model, "result": results}],
    }
    return json.dumps([task], ensure_ascii=False, indent=1) + "\n"


def _region(id: str, segment: Segment, duration: float) -> Iterator[dict[str, Any]]:
    for control, kind, key, value in (
        ("language", "labels", "labels", segment.language),
        ("transcription", "textarea", "text", segment.text),
        ("speaker", "textarea", "text", segment.speaker),
    ):
        if value:
            yield {
                "id": id,
                "from_name": control,
                "to_name": "audio",
                "type": kind,
                "original_length": duration,
                "value": {"start": segment.start, "end": segment.end, "channel": 0, key: [value]},
            }
