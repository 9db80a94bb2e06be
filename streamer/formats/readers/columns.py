"""Utterances from rows with named fields, whether those came from a table or from JSON."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Span
from switchscribe.formats.labels import read_label
from switchscribe.formats.readers.source import Fields, Row, Source, language_in, spoken
from switchscribe.formats.readers.tables import column_key
from switchscribe.formats.seglst import NO_SPEAKER

# For each role, the names of its column; where there are several, the first here is taken.
NAMES = {
    "start": "start, begin, onset, from, tmin, xmin, anfang, beginn, offset",
    "end": "end, stop, to, tmax, xmax, ende, offset",
    "duration": "duration, dur, length, dauer",
    "text": "text, words, transcript, transcription, sentence, hypothesis, prediction, pred text",
    "label": "label, annotation, content, utterance",
    "speaker": "speaker, speaker id, speaker name, spk, spk id, talker, client id, sprecher",
    "language": "language, lang, lid, language code, locale, sprache",
    "recording": "recording, recording id, session id, session, file id, meeting",
    "audio": "audio, file, audio filepath, audio path, audio file, wav, path, file name, filename",
    "id": "id, utt id, utterance id, utt, segment id, key",
}
TIMES = "start", "end", "duration"
UNITS = {"t", "time", "in", "s", "sec", "secs", "seconds", "hh", "mm", "ss", "zeit"}
MILLISECONDS = {"ms", "msec", "millis", "milliseconds"}
IMPLAUSIBLE = to_samples(150)  # for the usual utterance in a file of whole numbers


def roles_of(columns: Iterable[str], known: Mapping[str, str] = NAMES) -> dict[str, list[str]]:
    words = {column: column_key(column).split() for column in columns}
    roles: dict[str, list[str]] = {}
    for role, names in known.items():
        unsaid = UNITS | MILLISECONDS if role in TIMES else set()
        keys = {own: " ".join(w for w in key if w not in unsaid) for own, key in words.items()}
        taken = [own[0] for own in roles.values()]
        found = [
            c for name in names.split(", ") for c in keys if keys[c] == name and c not in taken
        ]
        roles |= {role: found} if found else {}
    return roles


def is_header(names: Sequence[str]) -> bool:
    roles = roles_of(names).keys()
    timed = "start" in roles and bool(roles & {"end", "duration"})
    return timed or ("text" in roles and bool(roles & {"recording", "audio", "id"}))


def read_columns(source: Source, rows: Sequence[Fields], language: object = None) -> Iterator[Row]:
    """`language` is that of rows which name none."""
    if not rows:
        return
    filled = {
        name: None
        for row in rows
        for name, value in row.items()
        if value not in (None, "") and not isinstance(value, list | dict)
    }
    roles = roles_of(filled)
    if len(texts := roles.get("text", [])) > 1:
        raise source.fault(rows[0].line, f"both '{texts[0]}' and '{texts[1]}' hold text; keep one")
    columns = {role: found[0] for role, found in roles.items()}
    timed = "start" in columns or "end" in columns
    if not (timed or "text" in roles_of({name for row in rows for name in row})):
        raise source.fault(rows[0].line, "expected start and end, or text; neither is there")
    found, lines = [], dict[object, int]()
    for row in rows:
        with source.at(row.line):
            found.append(own := _row(source, row, columns, timed, language))
            if not timed and (own.audio or own.utterance.id):
                if own.recording in lines:
                    raise ValueError(f"{own.recording} is on line {lines[own.recording]} already")
                lines[own.recording] = row.line
    if timed:
        _check_unit(source, rows[0], [own.utterance for own in found], columns.get("start", ""))
    yield from found


def _row(source: Source, row: Fields, columns: dict[str, str], timed: bool, usual: object) -> Row:
    def cell(role: str) -> str:
        value = row.get(columns.get(role, ""))
        return "" if value is None or role not in columns else str(value).strip()

    span = _span(source, row, columns) if timed else Span(0, 0)
    text, language, speaker = read_label(cell("text" if "text" in columns else "label"))
    language = language_in(cell("language")) or language or language_in(usual)
    speaker = cell("speaker") or speaker
    utterance = spoken(span, text, language, None if speaker == NO_SPEAKER else speaker)
    names = ("recording", "audio") if timed else ("audio", "id", "recording")
    recording = next(filter(None, map(cell, names)), "")
    if not recording and columns.keys() & names:
        raise ValueError("it names no recording, as the other rows do")
    if not timed and cell("recording") and recording == cell("id"):
        recording = f"{cell('recording')}/{recording}"  # ids may begin anew in each
    utterance = replace(utterance, id=cell("id") or None)
    return Row(utterance, recording, "timed" if timed else "untimed", cell("audio") or None)


def _span(source: Source, row: Fields, columns: dict[str, str]) -> Span:
    start, end, duration = (columns.get(role, "") for role in TIMES)
    if end or not duration:
        return source.span(row.get(start), row.get(end), units=(_unit_s(start), _unit_s(end)))
    first = source.time(row.get(start), "start", _unit_s(start))
    return Span(first, first + source.time(row.get(duration), "duration", _unit_s(duration)))


def _unit_s(column: str) -> float:
    words = set(column_key(column).split())
    return 0.001 if words & MILLISECONDS and "ss" not in words else 1


def _check_unit(source: Source, first: Fields, spans: Sequence[Span], column: str) -> None:
    whole = all(span.start.is_integer() and span.end.is_integer() for span in spans)
    if whole and ":" not in str(first[column]) and median(s.length for s in spans) > IMPLAUSIBLE:
        raise source.fault(
            first.line,
            "the times look like milliseconds; if so, name the columns start_ms and end_ms, "
            "and if they are seconds, write them as in 0:05:00",
        )
