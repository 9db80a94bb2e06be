"""The technical terms of a meeting."""

import os
from collections.abc import Iterable
from pathlib import Path

from switchscribe.core.errors import InputError
from switchscribe.formats.readers.source import Source


def terms_of(given: str | os.PathLike[str] | Iterable[str]) -> list[str]:
    """The terms themselves, or a file with one to a line."""
    if not isinstance(given, str | os.PathLike):
        return list(given)
    lines = (line.strip() for _, line in Source(Path(given)).lines())
    if not (terms := list(dict.fromkeys(line for line in lines if not line.startswith("#")))):
        raise InputError(f"{given} holds no terms; write one to a line")
    return terms
