"""What a journal's events add up to."""

from bisect import bisect_left, insort
from dataclasses import dataclass
from pathlib import Path

from switchscribe.core.segments import Gap, Segment, SpeakerTurn, Translation
from switchscribe.entries import read_entries
from switchscribe.formats.native import read_gap, read_segment, read_translation, read_turn
from switchscribe.speakers.floor import parted


@dataclass(frozen=True)
class Journalled:
    """Each in time order, with all revisions of speakers made."""

    finals: tuple[Segment, ...]
    gaps: tuple[Gap, ...]
    turns: tuple[SpeakerTurn, ...]
    translations: tuple[Translation, ...]


def journalled(path: Path) -> Journalled:
    finals: list[tuple[Segment, list[str | None]]] = []  # with the speaker of each word
    middles: list[tuple[int, int, int]] = []  # of each word, with its final and its place in that
    gaps, turns, translations = set[Gap](), set[SpeakerTurn](), list[Translation]()
    for entry, _ in read_entries(path):
        if entry.get("type") == "final":
            final = read_segment(entry["segment"])
            for place, word in enumerate(final.words):
                insort(middles, (word.middle, len(finals), place))
            finals.append((final, [final.speaker] * len(final.words)))
        elif entry.get("type") == "gap":
            gaps.add(read_gap(entry))
        elif entry.get("type") == "translation" and entry["text"]:
            translations.append(read_translation(entry))
        elif entry.get("type") == "speakers":
            turns.difference_update(map(read_turn, entry["dropped"]))
            turns.update(map(read_turn, entry["turns"]))
            for own in map(read_turn, entry["ranges"]):
                first, last = (
                    bisect_left(middles, (at,)) for at in (own.start_sample, own.end_sample)
                )
                for _, index, place in middles[first:last]:
                    finals[index][1][place] = own.speaker
    parts = (
        part
        for final, speakers in finals
        for part in ([final] if set(speakers) == {final.speaker} else parted(final, speakers))
    )
    return Journalled(
        tuple(sorted(parts, key=lambda part: part.start_sample)),
        tuple(sorted(gaps, key=lambda gap: gap.start_sample)),
        tuple(sorted(turns, key=lambda turn: (turn.start_sample, turn.speaker))),
        tuple(sorted(translations, key=lambda own: own.start_sample)),
    )
