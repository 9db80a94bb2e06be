"""From what a user names to recordings with references."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from switchscribe.bench.datasets import manifest
from switchscribe.bench.datasets.cs_dialogue import is_cs_dialogue, read_cs_dialogue
from switchscribe.bench.datasets.dataset import Dataset, completed
from switchscribe.bench.datasets.folder import read_folder, read_listed
from switchscribe.bench.datasets.muscat import is_muscat, read_muscat
from switchscribe.core.errors import InputError, UsageError
from switchscribe.formats.readers import read_annotations

DEMO = Path(__file__).parent.parent / "demo"
NAMED = "demo", "muscat", "cs-dialogue"
DEMO_NOTE = "The demo is a minute of synthetic speech. It shows the report, and proves nothing."


@dataclass(frozen=True)
class Selection:
    source: str  # a path, or one of NAMED unless there is a path like it
    references: Path | None = None
    languages: Sequence[str] = ()
    devices: Sequence[str] = ()
    split: str | None = None
    full_length: bool = False
    leaving: Path | None = None  # the results' folder, which may lie in the data set's

    def load(self) -> Dataset:
        dataset = self._read()
        if (self.split or self.full_length) and dataset.preset != "cs-dialogue":
            raise UsageError("--split and --full-length are for CS-Dialogue")
        return completed(self._of_devices(dataset), self.languages)

    @property
    def has_splits(self) -> bool:
        """Whether it is CS-Dialogue."""
        if os.path.exists(self.source):
            return is_cs_dialogue(Path(self.source))
        return self.source.lower() == "cs-dialogue"

    def _read(self) -> Dataset:
        path = Path(self.source) if os.path.exists(self.source) else None
        name, folder = "" if path else self.source.lower(), path if path and path.is_dir() else None
        if name == "muscat" or (folder and is_muscat(folder)):
            return read_muscat(folder)
        if self.has_splits:
            return read_cs_dialogue(folder, (self.split or "test").lower(), self.full_length)
        if name == "demo":
            return replace(self._from_files(DEMO), notes=[DEMO_NOTE])
        if not path:
            raise InputError(
                f"there is no {self.source}; give a folder, a manifest or one of {', '.join(NAMED)}"
            )
        return self._from_files(path)

    def _from_files(self, path: Path) -> Dataset:
        references = read_annotations(self.references) if self.references else None
        if path.is_dir() and not (path / "wav.scp").is_file():
            if not (listed := manifest.manifest_in(path)):
                return read_folder(path, references, self.leaving)
            path = listed
        if not path.is_dir() and path.suffix.lower() not in manifest.SUFFIXES:
            raise InputError(f"{path} is no manifest; give the folder that holds the recordings")
        found = None if path.is_dir() else manifest.read_manifest(path, references)
        return found or read_listed(read_annotations(path))

    def _of_devices(self, dataset: Dataset) -> Dataset:
        wanted = {name.casefold() for name in self.devices}
        devices = [own.attributes.get("device", "") for own in dataset.recordings]
        if unknown := wanted - {name.casefold() for name in devices}:
            known = ", ".join(sorted(set(devices) - {""})) or "none; a manifest names them"
            raise UsageError(f"{dataset.name} has no device '{min(unknown)}'; it has {known}")
        pairs = zip(dataset.recordings, devices, strict=True)
        return replace(
            dataset,
            recordings=[own for own, name in pairs if name.casefold() in wanted or not wanted],
        )
