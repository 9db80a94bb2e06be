"""The voices that somebody has asked to be stored, a file for each clip."""

import json
import secrets
import unicodedata
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import numpy as np

from switchscribe.core.audio import Floats
from switchscribe.core.errors import InputError, UsageError, first_line, say_once
from switchscribe.core.speakers import LABEL
from switchscribe.disk import PRIVATE_FILE, private_folder, write_atomically, writing

VERSION = 1
LONGEST_NAME = 60


@dataclass(frozen=True, kw_only=True)
class Voiceprint:
    version: int = VERSION
    name: str
    created: str
    seconds: float  # of speech that it was made from
    embedder: str  # the file's name, for people
    embedder_sha256: str
    embedding: list[float]

    @property
    def vector(self) -> Floats:
        return np.array(self.embedding, np.float32)


def checked_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise UsageError(f"a name must have from 1 to {LONGEST_NAME} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise UsageError(f"the name {name!a} holds a control character")
    if LABEL.fullmatch(name):
        raise UsageError(f"{name} is how speakers without a name are labelled; choose another")
    return name


def same_name(one: str, other: str) -> bool:
    """RTTM writes a space as an underscore."""
    return one.casefold().replace("_", " ") == other.casefold().replace("_", " ")


class Voiceprints:
    def __init__(self, data: Path) -> None:
        self.path = data / "voices"

    def read(self) -> dict[Path, Voiceprint]:
        """The oldest first. One that is damaged costs a name, and must stop no meeting."""
        found = []
        for path in self.path.glob("[!.]*.json"):
            try:
                found.append((path, _read(path)))
            except InputError as error:
                say_once(str(error))
        return dict(sorted(found, key=lambda pair: pair[1].created))

    def add(self, voiceprint: Voiceprint) -> None:
        path = private_folder(self.path) / f"{secrets.token_hex(8)}.json"
        write_atomically(path, json.dumps(asdict(voiceprint)) + "\n", PRIVATE_FILE)

    def remove(self, name: str) -> int:
        """All of that name's. Gives their number."""
        paths = [path for path, own in self.read().items() if same_name(own.name, name)]
        for path in paths:
            with writing(path):
                path.unlink(missing_ok=True)
        return len(paths)


def _read(path: Path) -> Voiceprint:
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > VERSION:
            raise InputError(f"{path} was stored by a later switchscribe; upgrade to it")
        voiceprint = Voiceprint(**stored)
        checked_name(voiceprint.name)
        datetime.fromisoformat(voiceprint.created)
        vector = voiceprint.vector
        if not (vector.ndim == 1 and np.isclose(np.linalg.norm(vector), 1, atol=0.01)):
            raise ValueError("its embedding is not whole")
    except (OSError, ValueError, TypeError, KeyError) as error:
        cure = "delete it, and add that voice again"
        raise InputError(
            f"cannot read the voiceprint {path} ({first_line(error)}); {cure}"
        ) from error
    return voiceprint
