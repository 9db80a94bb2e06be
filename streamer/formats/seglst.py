"""meeteval's SegLST, with an added `language`."""

import json
import math
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from switchscribe.core.audio import to_samples
from switchscribe.core.errors import InputError, first_line
from switchscribe.core.languages import language_code
from switchscribe.core.segments import Segment
from switchscribe.transcript import Transcript

NO_SPEAKER = "unknown"  # meeteval sorts by speaker, so it cannot take null


@dataclass(frozen=True)
class Entry:
    session: str
    segment: Segment
    text: str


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


def read_seglst(path: Path, recording: str, only_recording: bool = True) -> list[Entry]:
    """The entries for one recording, in order of time.

    If there is just one recording and one session, they go together whatever their names.
    """
    try:
        listed = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {first_line(error)}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not SegLST, which is JSON: {first_line(error)}") from error
    if not isinstance(listed, list) or not all(isinstance(fields, dict) for fields in listed):
        raise InputError(f"{path} is not SegLST: expected a list of segments")
    entries = []
    for number, fields in enumerate(listed, 1):
        try:
            entries.append(_entry(fields))
        except ValueError as error:
            raise InputError(f"{path}, segment {number}: {error}") from error
    sessions = {entry.session for entry in entries}
    if len(sessions) > 1 or (sessions and not only_recording):
        if _key(recording) not in sessions:
            raise InputError(f"{path} has no segment whose session_id is '{recording}'")
        entries = [entry for entry in entries if entry.session == _key(recording)]
    return sorted(entries, key=lambda entry: entry.segment.start_sample)


def _key(name: str) -> str:
    """macOS and spreadsheets change how a name is spelled, but not which recording it means."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _entry(fields: dict[str, Any]) -> Entry:
    start, end = (_time(fields, key) for key in ("start_time", "end_time"))
    if end < start:
        raise ValueError("it ends before it starts")
    language = str(fields.get("language") or "").strip()
    speaker = None if fields.get("speaker") is None else str(fields["speaker"]).strip()
    segment = Segment(start, end, language_code(language) if language else None, speaker)
    return Entry(_key(str(fields.get("session_id", ""))), segment, str(fields.get("words") or ""))


def _time(fields: dict[str, Any], key: str) -> int:
    try:
        seconds = float(fields[key])
    except KeyError:
        raise ValueError(f"it has no {key}") from None
    except (TypeError, ValueError, OverflowError):
        seconds = math.nan
    if not 0 <= seconds < 1e9:
        raise ValueError(f"{key} is {fields[key]!r}; expected seconds, such as 12.5")
    return to_samples(seconds)
