"""The annotations in one file, of whatever format."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from switchscribe.annotation import Annotation, Annotations, Utterance, name_parts
from switchscribe.core.errors import InputError
from switchscribe.core.languages import language_labelled
from switchscribe.core.segments import Span, SpeakerTurn
from switchscribe.formats.readers.columns import read_columns
from switchscribe.formats.readers.documents import read_document
from switchscribe.formats.readers.kaldi import is_kaldi, read_kaldi, read_texts
from switchscribe.formats.readers.nist import read_rttm, read_stm, read_uem
from switchscribe.formats.readers.source import Row, Source
from switchscribe.formats.readers.subtitles import read_subtitles
from switchscribe.formats.readers.tables import read_json_lines
from switchscribe.formats.readers.text import read_spreadsheet, read_text
from switchscribe.formats.readers.textgrid import read_textgrid

# Those that can hold the most come first.
READERS: dict[str, Callable[[Source], Iterable[Row]]] = {
    "json": read_document,
    "seglst": read_document,
    "jsonl": lambda source: read_columns(source, list(read_json_lines(source))),
    "textgrid": read_textgrid,
    "csv": read_spreadsheet,
    "tsv": read_spreadsheet,
    "stm": read_stm,
    "vtt": read_subtitles,
    "srt": read_subtitles,
    "txt": read_text,
    "lab": read_text,
    "rttm": read_rttm,
}
NOT_SPEECH = re.compile(
    r"(?:\s*(?:[\[<(](?:paused|erased|no audio|noise|music|sil|silence|applause"
    r"|NON/|NPS/|SPK/)[\]>)]|sil\b|sp\b))+",
    re.IGNORECASE,
)


class FileAnnotations(Annotations):
    """A UEM file of the same name beside it says what is scored."""

    def __init__(self, path: Path) -> None:
        rows = _made_alike(list(_rows(path)))
        if not path.is_dir() and (uem := path.with_suffix(".uem")).is_file():
            rows += _for_recordings(list(read_uem(Source(uem))), rows)
        grouped: dict[tuple[str, ...], list[Row]] = defaultdict(list)
        for row in rows:
            grouped[name_parts(row.recording)].append(row)
        self._held = {own[0].recording: _annotation(own) for own in grouped.values()}
        super().__init__(path, self._held)

    def __getitem__(self, name: str) -> Annotation:
        return self._held[name]


def _rows(path: Path) -> Iterable[Row]:
    if path.is_dir():
        return read_kaldi(path)
    if path.name in ("text", "segments") and is_kaldi(path.parent):
        return read_kaldi(path.parent)
    if reader := READERS.get(path.suffix[1:].lower()) if path.suffix else _read_unnamed:
        return reader(Source(path))
    raise InputError(
        f"cannot tell the format of {path}; its suffix is none of {', '.join(READERS)}"
    )


def _read_unnamed(source: Source) -> Iterable[Row]:
    """Without a suffix: Kaldi's, or JSON from a pipe."""
    return (read_document if re.match(r"\s*(\[\s*)?[{\]]", source.text) else read_texts)(source)


def _made_alike(rows: Sequence[Row]) -> list[Row]:
    """Anna and anna are one speaker. Labels that all name languages are no text."""
    said = [row for row in rows if not NOT_SPEECH.fullmatch(row.utterance.text)]
    of_languages = all(
        row.kind == "timed" and not row.utterance.language and language_labelled(row.utterance.text)
        for row in said
    )
    spellings: dict[str, str] = {}

    def alike(own: Utterance) -> Utterance:
        if of_languages and (language := language_labelled(own.text)):
            own = replace(own, text="", language=language)
        name = own.speaker and spellings.setdefault(own.speaker.casefold(), own.speaker)
        return own if name == own.speaker else replace(own, speaker=name)

    return [replace(row, utterance=alike(row.utterance)) for row in rows]


def _for_recordings(unscored: Sequence[Row], rows: Sequence[Row]) -> list[Row]:
    names = {name_parts(row.recording): row.recording for row in rows}
    if len(names) == 1 == len({row.recording for row in unscored}):
        return [replace(row, recording=rows[0].recording) for row in unscored]
    return [row for row in unscored if name_parts(row.recording) in names]


def _annotation(rows: Sequence[Row]) -> Annotation:
    def of_kind(*kinds: str) -> list[Utterance]:
        return sorted((r.utterance for r in rows if r.kind in kinds), key=lambda u: u.start_sample)

    timed = not of_kind("untimed")
    said = [u for u in of_kind("timed", "untimed") if not (timed and NOT_SPEECH.fullmatch(u.text))]
    return Annotation(
        rows[0].recording,
        tuple(said),
        timed,
        tuple(SpeakerTurn(u.start_sample, u.end_sample, str(u.speaker)) for u in of_kind("turn")),
        tuple(Span(own.start_sample, own.end_sample) for own in of_kind("unscored")),
        rows[0].audio,
    )
