"""The files that hold one record's edits."""

import json
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from switchscribe.core.errors import InputError, first_line
from switchscribe.core.segments import Span
from switchscribe.disk import sync_folder, write_at, write_atomically, writing
from switchscribe.editing.erasure import scrub_entries, scrub_transcript
from switchscribe.editing.sheet import Sheet
from switchscribe.editing.steps import applied
from switchscribe.entries import Entry, read_entries
from switchscribe.formats.native import read_file, read_span, write_json
from switchscribe.transcript import Transcript

VERSION = 1
CHECKED = "checked.json"


class Corrections:
    """Whoever changes them must guard the folder."""

    def __init__(self, folder: Path, mode: int) -> None:
        self.folder, self.mode = folder, mode
        self.log, self.checked = folder / "edits.jsonl", folder / CHECKED

    def edits(self) -> list[Entry]:
        entries = [entry for entry, _ in read_entries(self.log)]
        if any(entry.get("version", VERSION) != VERSION for entry in entries):
            raise InputError(f"{self.log} was written by a later switchscribe; upgrade to it")
        return entries

    def append(self, **fields: object) -> int:
        """Gives the edit's number, once it is on disk."""
        sizes = [size for _, size in read_entries(self.log)]
        entry = {"version": VERSION, "type": "edit", "seq": len(sizes) + 1}
        entry |= {"id": secrets.token_hex(8), **fields}
        with writing(self.log):
            descriptor = os.open(self.log, os.O_RDWR | os.O_CREAT, self.mode)
            try:
                os.ftruncate(descriptor, sum(sizes))  # what a crash tore
                line = json.dumps(entry, ensure_ascii=False).encode() + b"\n"
                write_at(descriptor, line, sum(sizes))
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
            sync_folder(self.folder)
        return len(sizes) + 1

    def check(self, machine: Transcript | None) -> None:
        """What a person has checked is kept, and no later run takes its place."""
        if machine:
            write_atomically(self.checked, write_json(machine), self.mode)
        else:
            with writing(self.checked):
                self.checked.unlink(missing_ok=True)

    def checked_one(self, name: str) -> Transcript | None:
        return read_file(self.checked, name) if self.checked.exists() else None

    def made(self, sheet: Sheet, edit: Entry) -> Sheet:
        try:
            return applied(sheet, edit["steps"])
        except (ValueError, LookupError, TypeError) as error:
            cause = first_line(error)
            raise InputError(f"edit {edit.get('seq')} in {self.log} is damaged: {cause}") from error

    def scrub(self, span: Span) -> None:
        scrub_transcript(self.checked, span)
        scrub_entries(self.log, span)


def after(base: Transcript, edits: Sequence[Entry]) -> Sequence[Entry]:
    """An export that was changed by hand is a base too, and has had the earlier ones."""
    made = (n for n, edit in enumerate(edits, 1) if edit.get("id") == base.last_edit)
    return edits[next(made, 0) :]


def erased(edits: Sequence[Entry]) -> list[Span]:
    steps = (step for edit in edits for step in edit.get("steps", ()))
    return [read_span(step) for step in steps if step["step"] == "erase"]


def in_force(edits: Sequence[Entry]) -> list[Entry]:
    """An undo can be undone too."""
    undone = set()
    for edit in reversed(edits):
        if "undo" in edit and edit.get("seq") not in undone:
            undone.add(edit["undo"])
    return [edit for edit in edits if "undo" not in edit and edit.get("seq") not in undone]
