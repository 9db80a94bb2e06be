"""Files of JSON lines that are only ever appended to."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from switchscribe.core.errors import InputError, first_line

Entry = dict[str, Any]


def read_entries(path: Path) -> Iterator[tuple[Entry, int]]:
    """Each with its size in bytes. A last line that a crash tore is left out."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    return
                try:
                    yield dict(json.loads(line)), len(line)
                except (ValueError, TypeError) as error:
                    if file.read(1):
                        raise InputError(f"line {number} of {path} is damaged") from error
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"cannot read {path}: {first_line(error)}") from error
