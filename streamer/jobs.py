"""Which recordings a run covers, and where their transcripts go."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from switchscribe.core.errors import InputError, OutputError, UsageError, first_line
from switchscribe.core.media import MEDIA
from switchscribe.formats import check_printable, suffix
from switchscribe.gatherings import Gathering, gatherings_in
from switchscribe.walking import walk

STANDARD_INPUT = Path("-")
HEAD_BYTES = 8192


@dataclass(frozen=True)
class Job:
    source: Path
    outputs: Mapping[str, Path | None]  # by format, those still to write; None is standard output
    outdated: bool = False  # an output that is kept is older than the recording
    json: Path | None = None  # where its JSON is or would be, which is what the editor opens
    overwrite: bool = False
    gathering: Gathering | None = None  # if its meeting has several recordings or tracks


def plan(
    inputs: Sequence[Path],
    formats: Sequence[str],
    folder: Path | None,
    overwrite: bool,
    protected: Sequence[Path] = (),
    transcripts: bool = False,
    together: bool = False,
) -> list[Job]:
    """A job for each recording. No output is a recording, another's output, or in `protected`.

    With `transcripts`, the inputs are those. With `together`, a job is a meeting's recordings.
    """
    gatherings: dict[Path, Gathering] = {}
    for own in gatherings_in(inputs) if together else ():
        if (other := gatherings.setdefault(first := own.sources[0][0], own)) != own:
            raise UsageError(f"{first} is in both {other.place} and {own.place}")
    protected = [*protected, *(file for own in gatherings.values() for file, _ in own.sources)]
    named = ((source, Path(f"{own.place}.all")) for source, own in gatherings.items())
    places = named if together else _find(inputs, transcripts)
    found = list({source.absolute(): (source, place) for source, place in places}.values())
    if folder is None:
        check_printable(formats, len(found))
        return [Job(found[0][0], {formats[0]: None}, gathering=gatherings.get(found[0][0]))]
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"-o needs a folder, and {folder} is a file")

    owners = {_identity(path): path for path in (*(source for source, _ in found), *protected)}
    inputs_only = set(owners)
    jobs = []
    for source, stem in _stems(found):
        outputs = {format: folder / f"{stem}{suffix(format)}" for format in formats}
        for path in outputs.values():
            if (identity := _identity(path)) in inputs_only:
                raise UsageError(f"the output {path} would replace an input; choose another -o")
            if owners.setdefault(identity, source) != source:
                raise UsageError(
                    f"{owners[identity]} and {source} would both be written to {path}; "
                    "give a folder that holds both, or transcribe them one at a time"
                )
        if source == STANDARD_INPUT and not overwrite and any(map(Path.exists, outputs.values())):
            raise UsageError(f"{folder} holds a transcript of standard input; add --overwrite")
        kept = [path for path in outputs.values() if os.path.exists(path) and not overwrite]
        wanted = {format: path for format, path in outputs.items() if path not in kept}
        files = [file for file, _ in gatherings[source].sources] if together else [source]
        outdated = any(_is_newer(file, path) for file in files for path in kept)
        jobs.append(
            Job(
                source, wanted, outdated, folder / f"{stem}.json", overwrite, gatherings.get(source)
            )
        )
    return jobs


def _is_newer(source: Path, output: Path) -> bool:
    return os.path.exists(source) and source.stat().st_mtime > output.stat().st_mtime


def _identity(path: Path) -> str:
    return os.path.realpath(path).casefold()  # many disks ignore case


def _find(inputs: Sequence[Path], transcripts: bool) -> Iterator[tuple[Path, Path]]:
    """Each recording, and its place under the output folder."""
    for given in inputs:
        if not os.path.isdir(given):
            yield given, Path("stdin" if given == STANDARD_INPUT else given.name)
            continue
        recordings = sorted(transcripts_in(given) if transcripts else walk(given, MEDIA))
        if not recordings:
            kind = "transcripts in JSON" if transcripts else "audio or video files"
            raise InputError(f"{given} holds no {kind}")
        # Several folders keep their own names, so that their files stay apart.
        top = Path(given.resolve().name if len(inputs) > 1 else "")
        yield from ((path, top / path.relative_to(given)) for path in recordings)


def transcripts_in(folder: Path) -> Iterator[Path]:
    """Other JSON is passed over: ours begins with an object that names its model."""
    for path in walk(folder, {"json"}):
        with suppress(OSError), path.open("rb") as file:
            head = file.read(HEAD_BYTES).replace(b"\0", b"")
            if b'"model"' in head and b'"duration"' in head and b'"secret"' not in head:
                yield path


def _stems(found: Sequence[tuple[Path, Path]]) -> Iterator[tuple[Path, Path]]:
    """Without its suffix, unless that is all that tells two recordings apart."""
    sharing = Counter(str(place.with_suffix("")).casefold() for _, place in found)
    for source, place in found:
        stem = place.with_suffix("")
        yield source, stem if sharing[str(stem).casefold()] == 1 else place


def prepare_folder(folder: Path) -> None:
    """Finds out now, and not after an hour's work, whether the folder can be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OutputError(f"cannot write to {folder}: {first_line(error)}") from error
