"""References and cuts, in the formats that people have them in."""

from pathlib import Path

from switchscribe.annotation import Annotations
from switchscribe.formats.readers.file import FileAnnotations
from switchscribe.formats.readers.folder import FolderAnnotations
from switchscribe.formats.readers.kaldi import is_kaldi


def read_annotations(path: Path) -> Annotations:
    """From a file, a Kaldi folder, or a folder of files that are named after their recordings."""
    return (
        FolderAnnotations(path) if path.is_dir() and not is_kaldi(path) else FileAnnotations(path)
    )
