"""Files that may be called .txt: Audacity's labels, our own, a table, Kaldi's, or bare words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from switchscribe.core.segments import Span
from switchscribe.formats.labels import read_label
from switchscribe.formats.plain import INDENT
from switchscribe.formats.readers.columns import is_header, read_columns
from switchscribe.formats.readers.kaldi import read_texts
from switchscribe.formats.readers.source import Row, Source, language_in, spoken
from switchscribe.formats.readers.tables import read_headless, read_table

NUMBER = r'"?\d[\d:.,e+-]*"?'
LABEL = re.compile(rf"\s*{NUMBER}(?:\s*[\t;]\s*|\s+){NUMBER}(?:[\s;]|$)")
LOOSE = re.compile(r"\s*\d+ +\d+(?:\s|$)")  # one such line may as well be speech
OURS = re.compile(
    r"\[([\d:.]+) - ([\d:.]+)\] (?:(.*?) )??([a-z]{2,3})(?: \(sounds like \w+\))?: (.*)"
)
ID = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z_-])[\w./-]+(?:\s|$)", re.ASCII)
TITLE_LINES = 5
HEADLESS = "start", "end", "label"


def read_text(source: Source) -> Iterator[Row]:
    lines = list(source.lines())
    if (rows := read_table(source, is_header)) is not None:
        return read_columns(source, rows)
    if any(OURS.match(line) for _, line in lines[:TITLE_LINES]):
        return iter(_ours(source))
    marked = [index for index, (_, line) in enumerate(lines) if LABEL.match(line)]
    others = sum(not line.startswith("\\") for _, line in lines) - len(marked)
    if marked and others <= len(marked) and (marked[1:] or not LOOSE.match(lines[marked[0]][1])):
        titles = (own for own in lines[: marked[0]] if not re.search(r"\d\t|\t\d", own[1]))
        return _labels(source, sorted({*lines} - {*titles}))
    if (rows := read_headless(source, HEADLESS)) is not None:
        return read_columns(source, rows)
    if (
        lines
        and all(ID.match(line) for _, line in lines)
        and (lines[1:] or re.match(r"\S*(_|-\d+-)", lines[0][1]))
    ):
        return read_texts(source)
    labels = (read_label(line) for _, line in lines)
    return (Row(spoken(Span(0, 0), *label), kind="untimed") for label in labels)


def read_spreadsheet(source: Source) -> Iterator[Row]:
    if (rows := read_table(source, is_header)) is None:
        rows = read_headless(source, HEADLESS)
    if rows is None and source.text.strip():
        raise source.fault(
            1, "expected a header that names start and end, or file and text, as in start,end,text"
        )
    return read_columns(source, rows or [])


def _labels(source: Source, lines: Sequence[tuple[int, str]]) -> Iterator[Row]:
    for number, line in lines:
        if not line.startswith(("\\", "# ")):  # the first begins a label's frequencies
            parting = " *\t *" if "\t" in line else r"[ ;]+"
            start, end, label = [*re.split(parting, line.strip(" "), maxsplit=2), "", ""][:3]
            with source.at(number):
                yield Row(spoken(source.span(start.strip('"'), end.strip('"')), *read_label(label)))


def _ours(source: Source) -> list[Row]:
    rows: list[Row] = []
    for number, line in source.lines():
        if turn := OURS.match(line):
            with source.at(number):
                span, language = source.span(turn[1], turn[2]), language_in(turn[4])
            rows.append(Row(spoken(span, turn[5], language, turn[3])))
        elif rows and not line.startswith((f"{INDENT}→", "[")):
            last = rows[-1].utterance
            rows[-1] = Row(replace(last, text=f"{last.text} {line.strip()}"))
        elif re.match(r"\[[\d:.]+ - ", line):
            raise source.fault(number, "expected a line as in [0:00:00.4 - 0:00:04.9] en: Hello.")
    return rows
