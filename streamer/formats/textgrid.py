"""Praat's TextGrid, in its long form: a tier for each speaker."""

from collections.abc import Iterable, Iterator

from switchscribe.core.segments import Segment
from switchscribe.formats.labels import write_label
from switchscribe.transcript import Transcript

UNLABELLED = "text"
SHORTEST_S = 0.001  # Praat has no interval without length

Interval = tuple[float, float, str]


def write_textgrid(transcript: Transcript) -> str:
    speakers = dict.fromkeys(segment.speaker for segment in transcript.segments) or {None: None}
    tiers = {
        speaker or UNLABELLED: list(_spoken(s for s in transcript.segments if s.speaker == speaker))
        for speaker in speakers
    }
    end = max(transcript.duration, SHORTEST_S, *(own[-1][1] for own in tiers.values() if own))
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0"]
    lines += [f"xmax = {end}", "tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, spoken) in enumerate(tiers.items(), 1):
        intervals = list(_filled(spoken, end))
        facts = ['class = "IntervalTier"', f"name = {_quoted(name)}", "xmin = 0", f"xmax = {end}"]
        facts.append(f"intervals: size = {len(intervals)}")
        for count, (first, last, text) in enumerate(intervals, 1):
            facts += [f"intervals [{count}]:", f"    xmin = {first}", f"    xmax = {last}"]
            facts.append(f"    text = {_quoted(text)}")
        lines += [f"    item [{number}]:", *(" " * 8 + fact for fact in facts)]
    return "\n".join([*lines, ""])


def _spoken(segments: Iterable[Segment]) -> Iterator[Interval]:
    """The intervals of a tier cannot overlap."""
    reached = 0.0
    for own in segments:
        start = max(own.start, reached)
        reached = max(own.end, round(start + SHORTEST_S, 3))
        yield start, reached, write_label(own.text, own.language)


def _filled(spoken: Iterable[Interval], end: float) -> Iterator[Interval]:
    reached = 0.0
    for interval in spoken:
        if interval[0] > reached:
            yield reached, interval[0], ""
        yield interval
        reached = interval[1]
    if end > reached:
        yield reached, end, ""


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
