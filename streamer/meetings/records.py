"""The transcripts that a meeting's folder holds."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from switchscribe.core.audio import WINDOW
from switchscribe.core.errors import InputError, UsageError, first_line
from switchscribe.core.segments import Gap, Segment, SpeakerTurn
from switchscribe.formats.native import read_gap, read_json, read_segment, read_turn
from switchscribe.meetings.folder import Folder
from switchscribe.meetings.journal import read_entries
from switchscribe.speakers.floor import parted
from switchscribe.speakers.record import completed
from switchscribe.transcript import Transcript, joined


@dataclass(frozen=True)
class Journalled:
    """Each in time order, with all revisions of speakers made."""

    finals: tuple[Segment, ...]
    gaps: tuple[Gap, ...]
    turns: tuple[SpeakerTurn, ...]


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
        record = journalled(folder.events)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"the record of {folder.id} is damaged: {first_line(error)}") from error
    languages = tuple(details.all_languages)
    transcript = Transcript(
        name, details.model, folder.duration, record.finals, record.gaps, languages
    )
    if any(final.speaker for final in record.finals):
        transcript = completed(transcript, record.finals, record.turns)
    return replace(transcript, segments=_whole(transcript.segments))


def journalled(path: Path) -> Journalled:
    finals: list[tuple[Segment, list[str | None]]] = []  # with the speaker of each word
    middles: list[tuple[int, int, int]] = []  # of each word, with its final and its place in that
    gaps, turns = set[Gap](), set[SpeakerTurn]()
    for entry, _ in read_entries(path):
        if entry.get("type") == "final":
            final = read_segment(entry["segment"])
            for place, word in enumerate(final.words):
                insort(middles, (word.middle, len(finals), place))
            finals.append((final, [final.speaker] * len(final.words)))
        elif entry.get("type") == "gap":
            gaps.add(read_gap(entry))
        elif entry.get("type") == "speakers":
            turns.difference_update(map(read_turn, entry["dropped"]))
            turns.update(map(read_turn, entry["turns"]))
            for own in map(read_turn, entry["ranges"]):
                first, last = (
                    bisect_left(middles, (at,)) for at in (own.start_sample, own.end_sample)
                )
                for _, index, place in middles[first:last]:
                    finals[index][1][place] = own.speaker
    parts = (part for final, speakers in finals for part in parted(final, speakers))
    return Journalled(
        tuple(sorted(parts, key=lambda part: part.start_sample)),
        tuple(sorted(gaps, key=lambda gap: gap.start_sample)),
        tuple(sorted(turns, key=lambda turn: (turn.start_sample, turn.speaker))),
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
