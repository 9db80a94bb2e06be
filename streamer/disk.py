"""Writing that a crash cannot leave half done."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from switchscribe.core.errors import BusyError, OutputError, first_line

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700
GUARD_S = 20


def default_data() -> Path:
    return Path(os.environ.get("SWITCHSCRIBE_DATA") or user_data_path("switchscribe"))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {first_line(error)}") from error


def as_bytes(content: str | bytes) -> bytes:
    return content.encode("utf-8", "replace") if isinstance(content, str) else content


def write_atomically(path: Path, content: str | bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as file:
        file.write(as_bytes(content))


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """What is written takes the path's place, and its permissions, unless there is an error."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "x+b", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                with suppress(OSError):
                    shutil.copymode(path, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """Makes the names in it outlast a power cut."""
    if os.name != "posix":  # Windows cannot open a folder
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def private_folder(folder: Path) -> Path:
    """Made for its owner alone, and so is its parent if that is new."""
    with writing(folder):
        folder.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
    return folder


def open_private(path: Path) -> int:
    """A descriptor for reading and writing. The file is made if it is not there."""
    with writing(path):
        return os.open(path, os.O_RDWR | os.O_CREAT, PRIVATE_FILE)


def write_at(descriptor: int, data: bytes, offset: int) -> None:
    """Makes `data` the end of the file: all of it or, if the disk is full, none."""
    try:
        done = 0
        while done < len(data):
            done += os.pwrite(descriptor, data[done:], offset + done)
    except OSError:
        os.ftruncate(descriptor, offset)
        raise


def guarded(folder: Path, mode: int = PRIVATE_FILE) -> AbstractContextManager[None]:
    """For reading something in it, changing that, and writing it back. It waits for its turn."""
    return _locked(folder / ".guard", mode, GUARD_S, "changed")


def claimed(folder: Path) -> AbstractContextManager[None]:
    """Keeps every other writer out, for as long as this process lives at the most."""
    return _locked(folder / ".lock", PRIVATE_FILE, 0, "recorded or refined")


@contextmanager
def _locked(path: Path, mode: int, wait_s: float, busy: str) -> Iterator[None]:
    lock = FileLock(path, mode=mode, thread_local=False)
    with writing(path.parent):
        try:
            lock.acquire(wait_s, poll_interval=0.005, blocking=wait_s > 0)
        except Timeout as error:
            raise BusyError(f"{path.parent.name} is being {busy}; try later") from error
    try:
        yield
    finally:
        lock.release()
