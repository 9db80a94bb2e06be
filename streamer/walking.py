"""Finds files in a folder."""

import os
from collections.abc import Container, Iterator
from pathlib import Path

from switchscribe.core.errors import InputError, first_line

EDITS = ".edits"  # the suffix of the folder beside a transcript that holds its corrections


def walk(folder: Path, suffixes: Container[str], leaving: Path | None = None) -> Iterator[Path]:
    """The files under it that have one of these suffixes, but for hidden ones, edits, and those
    under `leaving`."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {first_line(error)}")

    seen = {os.path.realpath(leaving)} - {os.path.realpath(folder)} if leaving else set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # it is left, or a link has led back
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and not name.endswith(EDITS))
        paths = (Path(parent, name) for name in files if not name.startswith("."))
        yield from (path for path in paths if path.suffix[1:].lower() in suffixes)
