"""A table with a row for each recording."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from switchscribe.annotation import Annotation, Annotations
from switchscribe.bench.datasets.dataset import Dataset, Recording
from switchscribe.core.languages import language_code, language_labelled
from switchscribe.formats.readers import read_annotations
from switchscribe.formats.readers.columns import NAMES, roles_of
from switchscribe.formats.readers.folder import FolderAnnotations
from switchscribe.formats.readers.source import Fields, Source, language_in
from switchscribe.formats.readers.tables import read_json_lines, read_table

SUFFIXES = ".csv", ".tsv", ".jsonl", ".json", ".txt"
COLUMNS = {role: NAMES[role] for role in ("audio", "language", "speaker", "start")} | {
    "text": "text, transcript, transcription, sentence",  # words would be their number
    "reference": "reference, ref, references, reference file",
    "languages": "languages",
    "pair": "pair, language pair",
    "device": "device, microphone, mic",
    "topic": "topic",
    "wearer": "wearer, glasses, wears glasses, glasses wearer",
}


def manifest_in(folder: Path) -> Path | None:
    files = sorted(own for own in folder.iterdir() if own.stem.lower() == "manifest")
    return next((own for own in files if own.suffix.lower() in SUFFIXES), None)


def read_manifest(path: Path, references: Annotations | None) -> Dataset | None:
    """None if it is a list of segments instead."""
    source = Source(path)
    rows = _rows(source)
    if not rows:
        raise source.fault(1, "expected a header as in audio,reference,device, and rows under it")
    roles = roles_of((name for row in rows for name in row), COLUMNS)
    columns = {role: found[0] for role, found in roles.items()}
    if "start" in columns or any(isinstance(row.get("data"), dict) for row in rows):
        return None
    if "audio" not in columns:
        raise source.fault(
            1, "expected a header with a column named audio, as in audio,reference,device"
        )
    files, folders = cache(read_annotations), cache(FolderAnnotations)
    recordings = []
    for row in rows:
        cells = {role: text for role, name in columns.items() if (text := _text(row.get(name)))}
        with source.at(row.line):
            audio = _file(path, cells.get("audio", ""), "audio")
            if "reference" in cells:
                found: Annotation | None = files(_file(path, cells["reference"], "reference")).of(
                    str(audio)
                )
            elif "text" in cells:
                found = Annotation.of_text(
                    cells["text"], language_in(cells.get("language")), cells.get("speaker")
                )
            else:
                found = (
                    references.find(str(audio))
                    if references
                    else folders(audio.parent).named(audio.name)
                )
            if not found:
                raise ValueError(f"{audio} has no reference beside it, and the row gives none")
            recordings.append(_recording(audio, found, cells))
    top = os.path.commonpath([os.path.normpath(own.audio.absolute().parent) for own in recordings])
    named = [
        replace(own, name=Path(os.path.relpath(own.audio, top)).with_suffix("").as_posix())
        for own in recordings
    ]
    return Dataset(
        path.resolve().parent.name if path.stem.lower() == "manifest" else path.stem, _alike(named)
    )


def _rows(source: Source) -> Sequence[Fields]:
    if source.path.suffix.lower() == ".jsonl":
        return list(read_json_lines(source))
    if source.path.suffix.lower() == ".json":
        return source.objects(source.json())
    return (
        read_table(source, lambda names: bool(roles_of(names, COLUMNS).keys() & {"audio", "start"}))
        or []
    )


def _text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value or "").strip()


def _file(manifest: Path, place: str, what: str) -> Path:
    if not place:
        raise ValueError(f"it names no {what}")
    path = manifest.parent / Path(place.replace("\\", "/")).expanduser()
    if not os.path.exists(path):
        raise ValueError(f"there is no file {path}")
    return path


def _recording(audio: Path, reference: Annotation, cells: dict[str, str]) -> Recording:
    listed = (
        cells.get("languages")
        or cells.get("pair")
        or cells.get("language", "") * ("text" not in cells)
    )
    codes = tuple(dict.fromkeys(map(language_code, re.findall(r"\w+", listed))))
    attributes: dict[str, str] = {
        role: cells[role] for role in ("device", "topic") if role in cells
    }
    if "pair" in cells:
        attributes["pair"] = "-".join(
            language_code(own) for own in re.findall(r"\w+", cells["pair"])
        )
    wearer = cells.get("wearer")
    if wearer and wearer.lower() in ("none", "-"):
        wearer = None
    if wearer:
        speakers = {
            own.speaker.casefold(): own.speaker for own in reference.utterances if own.speaker
        }
        spoken = {*codes, *reference.languages}
        wearer = speakers.get(wearer.casefold()) or language_labelled(wearer)
        if wearer not in {*speakers.values(), *spoken}:
            raise ValueError(
                f"the wearer '{cells['wearer']}' is no speaker and no language of its reference"
            )
    return Recording("", audio, reference, attributes, codes, wearer)


def _alike(recordings: Sequence[Recording]) -> list[Recording]:
    """Owl and owl are one device."""
    spellings: dict[str, str] = {}
    return [
        replace(
            own,
            attributes={
                k: spellings.setdefault(v.casefold(), v) for k, v in own.attributes.items()
            },
        )
        for own in recordings
    ]
