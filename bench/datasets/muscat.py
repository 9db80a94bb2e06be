"""MUSCAT: tables of cut clips, which are put back at their times."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from switchscribe.annotation import Annotation, Utterance
from switchscribe.bench.clips import clip_place
from switchscribe.bench.datasets.building import from_hub, mix_into
from switchscribe.bench.datasets.dataset import Dataset, Recording
from switchscribe.core.audio import Samples, to_samples
from switchscribe.core.errors import InputError, first_line
from switchscribe.core.extras import require
from switchscribe.core.languages import language_code
from switchscribe.devices.opening import read_samples
from switchscribe.formats.readers.source import language_in
from switchscribe.models.cache import building, cache_path

REPOSITORY, REVISION = "goodpiku/muscat-eval", "e5e477cc4aeee6b6f5ea65513914b694fb1030f3"
COLUMNS = "audio", "text", "lid", "conv_lang", "device", "segmentation"
MANUAL = "manual"
DEVICES = {"owl": "Owl", "aria": "Aria", "pi": "ReSpeaker", "respeaker": "ReSpeaker"}
WEARERS = {"en-de": "de", "en-tr": "en", "en-vi": "vi", "en-zh": "zh"}  # by the paper's table
SPACING = to_samples(0.5)  # between clips whose names do not give their times
REBUILT = (
    "Rows marked rebuilt ran on recordings made from the manual clips, with silence between them, "
    "which makes cutting easier than in the paper. The oracle and the released cuts are the clips "
    "as released."
)


@dataclass(frozen=True)
class _Clip:
    start_sample: int | None
    staged: Path  # its audio, kept on disk so that memory holds only one recording
    name: str
    text: str
    language: str | None


def is_muscat(folder: Path) -> bool:
    return bool(_tables(folder))


def read_muscat(folder: Path | None) -> Dataset:
    require("pyarrow", extra="datasets")
    folder = folder or from_hub(REPOSITORY, ["data/train-*.parquet"], REVISION)
    if not (tables := _tables(folder)):
        raise InputError(f"{folder} has no data/train-*.parquet, in which MUSCAT keeps its clips")
    if not (built := cache_path(tables, "muscat-1")).exists():
        with building(built) as draft:
            index = list(_rebuild(tables, folder, draft))
            (draft / "index.json").write_text(json.dumps(index), encoding="utf-8")
    cut: dict[str, dict[str, Recording]] = defaultdict(dict)
    index = json.loads((built / "index.json").read_bytes())
    for entry in index:
        cut[entry["name"]][entry["method"]] = _recording(entry, built)
    recordings = [replace(own.pop(MANUAL), released=own) for own in cut.values() if MANUAL in own]
    if not recordings:
        found = ", ".join(sorted({entry["method"] for entry in index})) or "no clips"
        raise InputError(f"{folder} has no clips whose segmentation is {MANUAL}; it has {found}")
    notes = [REBUILT]
    if lone := len(cut) - len(recordings):
        notes.append(f"{lone} conversations are left out, having no manual clips.")
    if not all(entry["timed"] for entry in index):
        notes.append("Some clips' names lack their times, so they follow each other as listed.")
    return Dataset("MUSCAT", recordings, notes, rebuilt=True, preset="muscat")


def _tables(folder: Path) -> list[Path]:
    """Beside the shards with the audio, there are tables that list the same clips again."""
    every = sorted([*folder.glob("*.parquet"), *folder.glob("data/*.parquet")])
    return [own for own in every if own.name.startswith("train-")] or every


def _rebuild(tables: Sequence[Path], folder: Path, target: Path) -> Iterator[dict[str, Any]]:
    target.mkdir()
    groups: dict[tuple[str, ...], list[_Clip]] = defaultdict(list)
    places = (target / f"{number}.clip" for number in count())
    for table in tables:
        for key, clip in _clips(table, folder, places):
            groups[key].append(clip)
    for number, ((method, device, pair, conversation), clips) in enumerate(groups.items()):
        parts: list[tuple[int, Samples]] = []
        utterances, reached = [], 0
        for clip in sorted(clips, key=lambda own: own.start_sample or 0):
            samples = read_samples(clip.staged, clip.name)
            clip.staged.unlink()
            # Clips that overlap are moved apart, so that each is heard as it was released.
            start = (
                reached + SPACING if clip.start_sample is None else max(clip.start_sample, reached)
            )
            parts.append((start, samples))
            utterances.append([start, reached := start + len(samples), clip.text, clip.language])
        mix_into(target / f"{number}.flac", parts)
        yield {
            "name": f"{device}/{conversation}",
            "method": method,
            "device": device,
            "pair": pair,
            "audio": f"{number}.flac",
            "utterances": utterances,
            "timed": all(clip.start_sample is not None for clip in clips),
        }


def _clips(
    table: Path, folder: Path, places: Iterator[Path]
) -> Iterator[tuple[tuple[str, ...], _Clip]]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(table)
        if lacking := [name for name in COLUMNS if name not in file.schema_arrow.names]:
            has = ", ".join(file.schema_arrow.names)
            raise InputError(f"{table} lacks MUSCAT's column {', '.join(lacking)}; it has {has}")
        for batch in file.iter_batches(32, columns=list(COLUMNS)):
            yield from (_clip(row, folder, next(places)) for row in batch.to_pylist())
    except (OSError, ValueError, pyarrow.ArrowException) as error:
        raise InputError(f"cannot read {table}: {first_line(error)}") from error


def _clip(row: dict[str, Any], folder: Path, staged: Path) -> tuple[tuple[str, ...], _Clip]:
    audio = row["audio"] if isinstance(row["audio"], dict) else {"path": row["audio"]}
    name, stored = str(audio.get("path") or ""), audio.get("bytes")
    if not stored and (
        ".." in Path(name).parts or Path(name).is_absolute() or not (folder / name).is_file()
    ):
        raise ValueError(f"it holds no audio for '{name}', and {folder} has no such file")
    method, device = (str(row[key]).lower() for key in ("segmentation", "device"))
    codes = sorted(
        map(language_code, str(row["conv_lang"]).replace("_", "-").split("-")), key="en".__ne__
    )
    pair, place = "-".join(codes), clip_place(name.replace("/", "_"))
    # A clip's name repeats its method and device, which would keep a conversation's cuts apart.
    words = (
        [word for word in place[0].split("_") if word not in (method, device, "audio")]
        if place
        else []
    )
    conversation = "_".join(dict.fromkeys([pair, *words]))
    start = place[1].start_sample if place else None
    staged.write_bytes(stored or (folder / name).read_bytes())
    clip = _Clip(start, staged, name, row["text"] or "", language_in(row["lid"]))
    return (method, DEVICES.get(device, device), pair, conversation), clip


def _recording(entry: dict[str, Any], built: Path) -> Recording:
    return Recording(
        entry["name"],
        built / entry["audio"],
        Annotation(entry["name"], tuple(Utterance(*own) for own in entry["utterances"])),
        {"device": entry["device"], "pair": entry["pair"]},
        tuple(entry["pair"].split("-")),
        WEARERS.get(entry["pair"]),
    )
