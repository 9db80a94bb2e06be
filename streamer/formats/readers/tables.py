"""Rows under named columns: CSV and TSV, and JSON lines."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from io import StringIO
from itertools import islice

from switchscribe.formats.readers.source import Fields, Source

DELIMITERS = "\t;,|"
TITLE_LINES = 30
TIME = r"\s*\d[\d:.,]*\s*"


def column_key(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def read_table(source: Source, is_header: Callable[[Sequence[str]], bool]) -> list[Fields] | None:
    """None if no line is a header. Whatever stands above that is a title."""
    for number, line in islice(source.lines(), TITLE_LINES):
        splits = {mark: next(csv.reader([line[:10_000]], delimiter=mark)) for mark in DELIMITERS}
        delimiter = max(splits, key=lambda mark: len(splits[mark]))
        if is_header(names := [name.strip() for name in splits[delimiter]]):
            return list(_under(source, names, number, delimiter))
    return None


def read_headless(source: Source, names: Sequence[str]) -> list[Fields] | None:
    """None unless the first line begins with two times, and has no more cells than `names`."""
    for _, line in islice(source.lines(), 1):
        for mark in DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=mark))
            if 2 <= len(cells) <= len(names) and all(re.fullmatch(TIME, own) for own in cells[:2]):
                return list(_under(source, names, 0, mark))
    return None


def read_json_lines(source: Source) -> Iterator[Fields]:
    for number, line in source.lines():
        if not isinstance(fields := source.json(line, number), Fields):
            raise source.fault(number, "expected an object in braces")
        yield fields


def _under(source: Source, names: Sequence[str], header: int, delimiter: str) -> Iterator[Fields]:
    keys = [column_key(name) for name in names]
    if twice := [
        name for name, key in zip(names, keys, strict=True) if key and keys.count(key) > 1
    ]:
        raise source.fault(header, f"two columns are named '{twice[0]}'")
    width = max(index for index, name in enumerate(names, 1) if name)
    for line, cells in _cells(source, header, delimiter):
        if not any(cells) or cells == list(names) or (cells[0][:1] == "#" and not any(cells[1:])):
            continue
        if any(cells[width:]):
            cure = f"put a text that holds {delimiter!r} in quotes"
            raise source.fault(line, f"it has more cells than there are columns; {cure}")
        fields = Fields(zip(names, [*cells, *[""] * len(names)], strict=False))
        fields.line = line
        yield fields


def _cells(source: Source, header: int, delimiter: str) -> list[tuple[int, list[str]]]:
    lines = source.text.split("\n")[header:]
    text = StringIO("\n".join(line.rstrip(" ") for line in lines))
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], header + 1
    try:
        for cells in reader:
            if any(_holds_rows(cell, delimiter) for cell in cells):
                raise csv.Error
            rows.append((line, [cell.strip() for cell in cells]))
            line = header + reader.line_num + 1
    except csv.Error as error:
        if delimiter != "\t":
            raise source.fault(line, "a quotation mark is not closed, or not doubled") from error
        # Programs write text between tabs as it is, and only spreadsheets quote it.
        split = ([cell.strip() for cell in own.split("\t")] for own in lines)
        return list(enumerate(split, header + 1))
    return rows


def _holds_rows(cell: str, delimiter: str) -> bool:
    """As when one row opens a quotation, and a later one closes it."""
    beginning = r"[^\n]*" if delimiter == "\t" else rf"(?:{TIME}|\S+\.\w+)"
    return re.search(rf"\n{beginning}[{delimiter}]", cell) is not None
