"""NIST's STM, RTTM and UEM."""

import re
from collections import defaultdict
from collections.abc import Iterator

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Span
from switchscribe.formats.readers.source import LATEST_S, Row, Source, spoken

OTHER_RTTM_TYPES = re.compile(
    "SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P|SPKR-INFO"
)
STM_CATEGORIES = re.compile(r"^<(?:[^<>\s]*,[^<>]*|[oO]|NA|)>\s*")


def read_stm(source: Source) -> Iterator[Row]:
    for number, fields in _records(source, 5, "recording, channel, speaker, start, end and text"):
        with source.at(number):
            span, text = source.span(*fields[3:5]), STM_CATEGORIES.sub("", " ".join(fields[5:]))
        if text.lower() == "ignore_time_segment_in_scoring":
            yield Row(spoken(span), fields[0], "unscored")
        elif fields[2].lower() != "inter_segment_gap":
            yield Row(spoken(span, text, speaker=fields[2]), fields[0])


def read_rttm(source: Source) -> Iterator[Row]:
    layout = "SPEAKER, recording, channel, start, duration, <NA>, <NA> and speaker"
    for number, fields in _records(source, 8, layout):
        if OTHER_RTTM_TYPES.fullmatch(kind := fields[0].upper()):
            continue
        with source.at(number):
            if kind != "SPEAKER":
                raise ValueError(f"expected {layout}")
            start = source.time(fields[3], "start")
            span = Span(start, start + source.time(fields[4], "duration"))
        yield Row(spoken(span, speaker=None if fields[7] == "<NA>" else fields[7]), fields[1])


def read_uem(source: Source) -> Iterator[Row]:
    """What lies outside its stretches."""
    left: dict[str, list[Span]] = defaultdict(lambda: [Span(0, to_samples(LATEST_S))])
    for number, fields in _records(source, 4, "recording, channel, start and end"):
        with source.at(number):
            scored = source.span(*fields[2:4])
        left[fields[0]] = [rest for span in left[fields[0]] for rest in span.without(scored)]
    for recording, spans in left.items():
        yield from (Row(spoken(span), recording, "unscored") for span in spans)


def _records(source: Source, least: int, layout: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in source.lines():
        if not line.lstrip().startswith((";;", "#")):
            if len(fields := line.split()) < least:
                raise source.fault(number, f"expected {layout}")
            yield number, fields
