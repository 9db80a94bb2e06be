"""Files that lie in a folder, or in the numbered parts of archives there."""

import shutil
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from io import RawIOBase
from pathlib import Path, PurePosixPath
from typing import Any

from switchscribe.core.errors import InputError, first_line
from switchscribe.disk import writing
from switchscribe.models.cache import building, cache_path
from switchscribe.walking import walk


def files_under(
    folder: Path, suffix: set[str], wanted: Callable[[str], bool], kind: str
) -> dict[str, Path]:
    """By their names. From archives, those that are wanted are unpacked once for each `kind`."""
    if loose := {own.name: own for own in walk(folder, suffix) if wanted(own.stem)}:
        return loose
    archives = defaultdict(list)
    for part in sorted(folder.rglob("*.tar.gz*")):
        archives[str(part).rpartition(".tar.gz")[0]].append(part)
    unpacked = cache_path([part for parts in archives.values() for part in parts], kind)
    if archives and not unpacked.exists():
        with writing(unpacked), building(unpacked) as draft:
            draft.mkdir()
            for parts in archives.values():
                _unpack(
                    parts,
                    draft,
                    lambda name: name.suffix[1:].lower() in suffix and wanted(name.stem),
                )
    return {own.name: own for own in unpacked.glob("*")}


def _unpack(parts: Sequence[Path], target: Path, wanted: Callable[[PurePosixPath], bool]) -> None:
    """Only a member's last name is used, so none can lead out of the target."""
    try:
        with (
            closing(_Joined(parts)) as joined,
            tarfile.open(fileobj=joined, mode="r|gz") as archive,
        ):
            for member in archive:
                name = PurePosixPath(member.name.replace("\\", "/"))
                if member.isfile() and wanted(name) and (content := archive.extractfile(member)):
                    with (target / name.name).open("wb") as file:
                        shutil.copyfileobj(content, file)
    except (tarfile.TarError, zlib.error, EOFError) as error:
        names = ", ".join(part.name for part in parts)
        raise InputError(
            f"cannot unpack {names} in {parts[0].parent} ({first_line(error)}); "
            "a part may be missing"
        ) from error


class _Joined(RawIOBase):
    def __init__(self, parts: Sequence[Path]) -> None:
        self._chunks, self._rest = self._read(parts), memoryview(b"")

    @staticmethod
    def _read(parts: Sequence[Path]) -> Iterator[bytes]:
        for part in parts:
            with part.open("rb") as file:
                while chunk := file.read(1 << 20):
                    yield chunk

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count
