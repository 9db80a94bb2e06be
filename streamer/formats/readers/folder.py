"""A folder with a file of annotations for each recording."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from switchscribe.annotation import Annotation, Annotations, name_parts
from switchscribe.core.errors import InputError
from switchscribe.core.media import MEDIA
from switchscribe.core.segments import SpeakerTurn, plain
from switchscribe.formats import SUFFIXES
from switchscribe.formats.readers.file import READERS, FileAnnotations
from switchscribe.walking import walk

OTHER_FILES = re.compile(r"manifest|.*(?:readme|licen[cs]e)|.*\.words", re.IGNORECASE)


class FolderAnnotations(Annotations):
    """A file is read when it is asked for."""

    def __init__(self, path: Path, leaving: Path | None = None) -> None:
        """Whatever is under `leaving` is passed over."""
        files = sorted(walk(path, MEDIA | READERS.keys(), leaving))
        self.recordings = [file for file in files if file.suffix[1:].lower() in MEDIA]
        heard = {name_parts(str(file.relative_to(path))) for file in self.recordings}
        grouped: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for file in files:
            if file.suffix[1:].lower() in READERS:
                key = name_parts(stem := _stem(file.relative_to(path)))
                if key in heard or not OTHER_FILES.fullmatch(Path(stem).name):
                    grouped[key].append(file)
        self.files = {_stem(own[0].relative_to(path)): own for own in grouped.values()}
        beside = {name for name in self.files if name_parts(name) in heard}
        self.strays = self.files.keys() - beside if beside else set()  # others have their audio
        super().__init__(path, self.files)

    def __getitem__(self, name: str) -> Annotation:
        """Several formats may stand side by side as long as they hold the same words."""
        first, *others = sorted(self.files[name], key=_rank)
        found = replace(FileAnnotations(first).of(name), name=name)
        for file in others:
            other = None
            with suppress(InputError):  # it may be anything that happens to have the name
                other = FileAnnotations(file).of(name)
            if other and other.text and _letters(other) != _letters(found):
                raise InputError(f"{first} and {file} hold different words; move one of them away")
            if other and not found.turns and file.suffix.lower() == ".rttm":
                turns = (
                    SpeakerTurn(u.start_sample, u.end_sample, u.speaker)
                    for u in other.utterances
                    if u.speaker
                )
                found = replace(found, turns=tuple(turns))
        return found


def _stem(file: Path) -> str:
    long = (own for own in SUFFIXES.values() if file.name.lower().endswith(own.lower()))
    return file.as_posix()[: -len(next(long, file.suffix))]


def _rank(file: Path) -> tuple[int, int]:
    return list(READERS).index(file.suffix[1:].lower()), len(file.name)


def _letters(annotation: Annotation) -> Counter[str]:
    return Counter(plain(re.sub(r"\[.*?\]", "", annotation.text)))
