"""A plain folder of audio with references beside it, and lists that name their audio."""

from pathlib import Path

from switchscribe.annotation import Annotations
from switchscribe.bench.datasets.dataset import Dataset, Recording
from switchscribe.core.errors import InputError
from switchscribe.formats.readers.folder import FolderAnnotations


def read_folder(folder: Path, references: Annotations | None, leaving: Path | None) -> Dataset:
    beside = FolderAnnotations(folder, leaving)
    if not beside.recordings:
        raise InputError(f"{folder} holds no audio or video files, and no manifest")
    recordings, lacking = [], []
    for audio in beside.recordings:
        name = audio.relative_to(folder).with_suffix("").as_posix()
        if found := references.find(name) if references else beside.named(name):
            recordings.append(Recording(name, audio, found))
        else:
            lacking.append(audio.relative_to(folder).as_posix())
    if not recordings:
        raise InputError(
            f"no recording in {folder} has a reference; give {lacking[0]} one of the same name, "
            "or name a file or folder of them with --references"
        )
    listed = ", ".join(lacking[:5]) + f" and {len(lacking) - 5} more" * (len(lacking) > 5)
    return Dataset(
        folder.resolve().name,
        recordings,
        [f"Left out, having no reference: {listed}."] * bool(lacking),
    )


def read_listed(annotations: Annotations) -> Dataset:
    """A Kaldi folder, or a file of segments that says where their audio is."""
    path = annotations.path
    home = path if path.is_dir() else path.parent
    recordings = []
    for name in annotations.names:
        if not (place := (found := annotations[name]).audio):
            raise InputError(
                f"{path} does not say where the audio of '{name}' is; "
                f"give the folder of the audio, with --references {path}"
            )
        if place.endswith("|"):
            raise InputError(
                f"{home / 'wav.scp'} has a command for {name}, and commands are not run; "
                "name an audio file there"
            )
        # Kaldi's paths start at the recipe's folder, which is some way above.
        bases = [home, *home.absolute().parents[:3], Path()]
        audio = next((base / place for base in bases if (base / place).is_file()), home / place)
        stem = Path(name).with_suffix("").as_posix() if name == place else name
        recordings.append(Recording(stem, audio, found))
    return Dataset(home.resolve().name, recordings)
