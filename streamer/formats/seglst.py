"""meeteval's SegLST, with an added `language`."""

import json

from switchscribe.transcript import Transcript

NO_SPEAKER = "unknown"  # meeteval sorts by speaker, so it cannot take null


def write_seglst(transcript: Transcript) -> str:
    entries = [
        {
            "session_id": transcript.name,
            "speaker": segment.speaker or NO_SPEAKER,
            "language": segment.language,
            "start_time": segment.start,
            "end_time": segment.end,
            "words": segment.text,
        }
        for segment in transcript.segments
    ]
    return json.dumps(entries, ensure_ascii=False, indent=1) + "\n"
