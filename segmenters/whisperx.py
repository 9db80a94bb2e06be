"""WhisperX's cut and merge (Bain et al., 2023), over speakers' turns. It counts in frames."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from switchscribe.core.audio import Floats

Merge = Literal["any", "speaker", "none"]


class Turn(NamedTuple):
    start: int
    end: int
    speaker: int | None  # None for several


def turns_of(activity: Floats, onset: float, offset: float) -> Iterator[Turn]:
    """From (frames, people). Whoever is speaking keeps an overlap, so that it is heard once."""
    speaker, start = None, 0
    for frame, scores in enumerate(activity.tolist()):
        if speaker is not None and scores[speaker] >= offset:
            continue
        if speaker is not None:
            yield Turn(start, frame, speaker)
        best = max(scores)
        speaking = best > onset if speaker is None else best >= offset
        speaker, start = scores.index(best) if speaking else None, frame
    if speaker is not None:
        yield Turn(start, len(activity), speaker)


def cut(turns: Iterable[Turn], scores: Floats, longest: int) -> Iterator[Turn]:
    """A turn that is too long ends at the lowest score in the second half of what would fit."""
    for start, end, speaker in turns:
        while end - start > longest:
            half = start + longest // 2
            lowest = half + int(scores[half : start + longest].argmin())
            yield Turn(start, lowest, speaker)
            start = lowest
        yield Turn(start, end, speaker)


def merge(turns: Iterable[Turn], longest: int, mode: Merge) -> list[Turn]:
    """Neighbours, with the gaps between them, for as long as they fit."""
    merged: list[Turn] = []
    for turn in turns:
        last = merged[-1] if merged and turn.end - merged[-1].start <= longest else None
        if last and mode != "none" and last.speaker == turn.speaker:
            merged[-1] = last._replace(end=turn.end)
        elif last and mode == "any":
            merged[-1] = Turn(last.start, turn.end, None)
        else:
            merged.append(turn)
    return merged
