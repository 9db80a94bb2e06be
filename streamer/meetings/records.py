"""The transcripts that a meeting's folder holds."""

from collections.abc import Iterable
from pathlib import Path, PurePath

from switchscribe.core.audio import WINDOW
from switchscribe.core.errors import InputError, UsageError, first_line
from switchscribe.core.segments import Gap, Segment
from switchscribe.formats.native import read_gap, read_json, read_segment
from switchscribe.meetings.folder import Folder
from switchscribe.meetings.journal import read_entries
from switchscribe.transcript import Transcript, joined


def transcript_of(folder: Folder, live: bool = False) -> Transcript:
    """The refined record if there is one, unless the `live` one is asked for."""
    details = folder.details
    name = folder.id if details.upload is None else PurePath(details.upload).stem
    if details.upload is not None and (live or not folder.refined.exists()):
        cure = details.failure or "it has no live record, and its refined one is not ready"
        raise UsageError(f"{folder.id} is an uploaded file: {cure}")
    try:
        if folder.refined.exists() and not live:
            return read_json(folder.refined.read_bytes(), name)
        finals, gaps = journalled(folder.events)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"the record of {folder.id} is damaged: {first_line(error)}") from error
    languages = tuple(details.all_languages)
    return Transcript(name, details.model, folder.duration, _whole(finals), gaps, languages)


def journalled(path: Path) -> tuple[tuple[Segment, ...], tuple[Gap, ...]]:
    """The finals and the gaps of a journal, in time order."""
    finals, gaps = [], set()
    for entry, _ in read_entries(path):
        if entry.get("type") == "final":
            finals.append(read_segment(entry["segment"]))
        elif entry.get("type") == "gap":
            gaps.add(read_gap(entry))
    return (
        tuple(sorted(finals, key=lambda final: final.start_sample)),
        tuple(sorted(gaps, key=lambda gap: gap.start_sample)),
    )


def _whole(finals: Iterable[Segment]) -> tuple[Segment, ...]:
    """The finals of a turn, joined into segments as long as a file's."""
    groups: list[list[Segment]] = []
    for final in finals:
        first = groups[-1][0] if groups else None
        if first and first.turn == final.turn and final.end_sample - first.start_sample <= WINDOW:
            groups[-1].append(final)
        else:
            groups.append([final])
    return tuple(map(joined, groups))
