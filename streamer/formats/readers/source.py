"""A text file that people have saved, and the values in it."""

import json
import math
import re
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from json.decoder import JSONObject  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from pathlib import Path
from typing import Any, Literal

from switchscribe.annotation import Utterance
from switchscribe.core.audio import to_samples
from switchscribe.core.errors import InputError, first_line
from switchscribe.core.languages import language_code
from switchscribe.core.segments import Span

LARGEST_BYTES = 1 << 28
LATEST_S = 1e7
CLOCK = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
GROUPED = re.compile(r"\d{1,3}(?:([.,])\d{3})+(?!\1)[.,]\d+")  # as 1.234,5
NO_LANGUAGE = {"", "-", "?", "mix", "mixed", "mul", "und", "unknown", "none", "null", "n/a"}


@dataclass(frozen=True)
class Row:
    """What the readers give."""

    utterance: Utterance
    recording: str = ""
    kind: Literal["timed", "untimed", "turn", "unscored"] = "timed"
    audio: str | None = None


class Fields(dict[str, Any]):
    """A JSON object or a table's row, which knows where it stood."""

    line = 1


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._decimal_mark: str | None = None
        try:
            with path.open("rb") as file:
                stored = file.read(LARGEST_BYTES + 1)
            if len(stored) > LARGEST_BYTES:
                raise InputError(f"{path} is larger than {LARGEST_BYTES >> 20} MB; split it")
            text = stored.decode(json.detect_encoding(stored))
        except OSError as error:
            raise InputError(f"cannot read {path}: {first_line(error)}") from error
        except UnicodeDecodeError as error:
            line = stored.count(b"\n", 0, error.start) + 1
            raise self.fault(line, "this is not UTF-8 or UTF-16; save the file as UTF-8") from error
        self.text = re.sub(r"\r\n?", "\n", text)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Those that are not blank, with their numbers."""
        numbered = enumerate(self.text.split("\n"), 1)
        return ((number, line) for number, line in numbered if line.strip())

    def fault(self, line: int, cause: object) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}")

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        """A ValueError inside is that line's fault."""
        try:
            yield
        except ValueError as error:
            raise self.fault(line, error) from error

    def json(self, text: str | None = None, first_line: int = 1) -> Any:
        """The whole file or a part of it, with every object as `Fields`."""
        text = self.text if text is None else text
        breaks = [found.start() for found in re.finditer("\n", text)]

        def placed(state: tuple[str, int], *others: Any) -> tuple[Fields, int]:
            pairs, end = JSONObject(state, *others)
            fields = Fields(pairs)
            fields.line = first_line + bisect(breaks, state[1] - 1)
            return fields, end

        decoder: Any = json.JSONDecoder()
        decoder.parse_object = placed
        decoder.scan_once = py_make_scanner(decoder)
        try:
            return decoder.decode(text)
        except (ValueError, RecursionError) as error:
            line = first_line + getattr(error, "lineno", 1) - 1
            raise self.fault(line, f"this is not JSON: {getattr(error, 'msg', error)}") from error

    def objects(self, listed: object) -> list[Fields]:
        if not isinstance(listed, list) or not all(isinstance(own, Fields) for own in listed):
            raise self.fault(1, "expected a list of objects, each in braces")
        return listed

    def span(self, start: object, end: object, *, units: tuple[float, float] = (1, 1)) -> Span:
        span = Span(self.time(start, "start", units[0]), self.time(end, "end", units[1]))
        if span.length < 0:
            raise ValueError(f"it ends at {end}, before it starts at {start}")
        return span

    def time(self, value: object, what: str, unit_s: float = 1) -> int:
        """In samples."""
        if not (text := "" if value is None else str(value).strip()):
            raise ValueError(f"it has no {what}")
        if clock := CLOCK.fullmatch(text):
            hours, minutes, rest = (float(part.replace(",", ".")) for part in clock.groups("0"))
            seconds = 3600 * hours + 60 * minutes + rest
        else:
            seconds = self._number(text, typed=isinstance(value, str)) * unit_s
        if not 0 <= seconds < LATEST_S:
            raise ValueError(f"its {what} is {text[:40]!r}; expected seconds, as 12.5 or 0:00:12.5")
        return to_samples(seconds)

    def _number(self, text: str, typed: bool) -> float:
        digits = re.sub(r"[\s'’]|s$", "", text)
        if grouped := GROUPED.fullmatch(digits):
            digits = digits.replace(grouped[1], "")
        if typed and (mark := re.search("[.,]", digits)):
            earlier, self._decimal_mark = self._decimal_mark, self._decimal_mark or mark[0]
            if earlier not in (None, mark[0]) and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
                raise ValueError(
                    f"{text} could be thousands, since earlier times have '{earlier}' before their "
                    "decimals; write all times alike, without separators of thousands"
                )
        try:
            return float(digits.replace(",", "."))
        except ValueError:
            return math.nan


def language_in(value: object) -> str | None:
    """Of several, as in zh+en, the first."""
    name = str(value or "").strip(" <>'")
    if name.lower() in NO_LANGUAGE:
        return None
    several = re.fullmatch(r"([A-Za-z]{2,3})(?:\s*[+/,; ]\s*[A-Za-z]{2,3})+", name)
    return language_code(several[1] if several else name)


def spoken(
    span: Span, text: str = "", language: str | None = None, speaker: str | None = None
) -> Utterance:
    return Utterance(span.start_sample, span.end_sample, " ".join(text.split()), language, speaker)
