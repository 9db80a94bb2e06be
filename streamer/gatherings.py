"""Which recordings belong to one meeting."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from switchscribe.core.errors import InputError, UsageError
from switchscribe.core.media import MEDIA
from switchscribe.devices.opening import open_audio
from switchscribe.formats.readers.columns import NAMES, roles_of
from switchscribe.formats.readers.source import Source
from switchscribe.formats.readers.tables import read_table
from switchscribe.walking import walk

COLUMNS = {
    "meeting": "meeting, dialogue, session, session id",
    "audio": NAMES["audio"],
    "name": f"name, device, {NAMES['speaker']}",
}
MOST_TRACKS = 32
MANIFESTS = ".csv", ".tsv"


@dataclass(frozen=True)
class Gathering:
    place: Path  # of its transcript, under the output folder and without a suffix
    sources: Sequence[tuple[Path, str]]  # each with its speaker's or device's name


def gatherings_in(inputs: Sequence[Path]) -> Iterator[Gathering]:
    """Files that are named make one. So does each folder, and each meeting of a list."""
    files = []
    for given in inputs:
        if os.path.isdir(given):
            yield from _in_folder(given, Path(given.resolve().name if len(inputs) > 1 else ""))
        elif given.suffix.lower() in MANIFESTS:
            yield from _listed(given)
        elif os.path.exists(given) and not given.is_file():
            raise UsageError(f"{given} is read several times, so it must be a file")
        else:
            files.append(given)
    if files:
        yield gathering_of(files)


def gathering_of(files: Sequence[Path]) -> Gathering:
    """It is named after its only file, or after the folder that holds them all."""
    top = Path(os.path.commonpath([own.absolute().parent for own in files])).resolve().name
    return _gathering(Path(files[0].stem if len(files) == 1 else top or "meeting"), files)


def names_of(paths: Sequence[Path]) -> list[str]:
    """Their stems or, where those are alike, as much of their paths as tells them apart."""
    if len(paths) > MOST_TRACKS:
        raise UsageError(
            f"{len(paths)} recordings in {paths[0].parent} are too many for one meeting; "
            f"the limit is {MOST_TRACKS}"
        )
    top = os.path.commonpath([own.resolve().parent for own in paths])
    whole = [own.resolve().parent.relative_to(top) / own.name for own in paths]
    options = (
        [own.stem for own in paths],
        ["-".join(own.with_suffix("").parts) for own in whole],
        ["-".join(own.parts) for own in whole],
    )
    for names in options:
        if len({name.casefold() for name in names}) == len(paths):
            return names
    raise UsageError("one recording is named twice")


def _gathering(place: Path, files: Sequence[Path]) -> Gathering:
    return Gathering(place, list(zip(files, names_of(files), strict=True)))


def _in_folder(folder: Path, top: Path) -> Iterator[Gathering]:
    grouped = defaultdict(list)
    for file in sorted(walk(folder, MEDIA)):
        grouped[file.parent.relative_to(folder)].append(file)
    if not grouped:
        raise InputError(f"{folder} holds no audio or video files")
    for place, files in grouped.items():
        calls = list(filter(_holds_several, files))
        yield from (_gathering(top / place / own.stem, [own]) for own in calls)
        if rest := [own for own in files if own not in calls]:
            name = rest[0].stem if len(rest) == 1 else folder.resolve().name
            yield _gathering(top / (place if place.parts else name), rest)


def _holds_several(file: Path) -> bool:
    """Tracks, or channels that differ: one speaker's track is often saved as stereo."""
    with suppress(InputError), open_audio(file) as audio:
        if audio.audio_tracks > 1 or len(audio.channel_names) < 2:
            return audio.audio_tracks > 1
        frames = (block.samples for block in audio.blocks(apart=True))
        return any(
            abs(own[:, 0] - own[:, 1]).max() > max(0.5 * abs(own).max(), 0.01) for own in frames
        )
    return True  # so that it fails by itself


def _listed(path: Path) -> Iterator[Gathering]:
    source = Source(path)
    rows = read_table(source, lambda names: roles_of(names, COLUMNS).keys() >= {"meeting", "audio"})
    if not rows:
        raise source.fault(1, "expected a header as in meeting,file,speaker, and rows under it")
    columns = {role: found[0] for role, found in roles_of(rows[0], COLUMNS).items()}
    grouped = defaultdict(list)
    for row in rows:
        meeting, place = row[columns["meeting"]], row[columns["audio"]]
        if not (meeting.strip(".") and place) or Path(meeting).name != meeting:
            raise source.fault(row.line, "expected a file, and a meeting's name that is no path")
        grouped[meeting].append(
            (path.parent / place.replace("\\", "/"), row.get(columns.get("name", "")))
        )
    for meeting, own in grouped.items():
        named = zip(own, names_of([file for file, _ in own]), strict=True)
        yield Gathering(Path(meeting), [(file, name or stem) for (file, name), stem in named])
