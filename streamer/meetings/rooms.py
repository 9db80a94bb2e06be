"""Rooms, which keep their languages, terms and one link for viewers from meeting to meeting."""

import json
import re
import secrets
import unicodedata
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from switchscribe.core.errors import InputError, NotFoundError, UsageError, first_line, say_once
from switchscribe.disk import PRIVATE_FILE, guarded, private_folder, write_atomically, writing
from switchscribe.meetings.folder import Store, new_secret
from switchscribe.terms import MOST_TERMS, united

VERSION = 1
ID = re.compile(r"[0-9a-f]{8}")
MOST_ROOMS = 500
AFTERGLOW = timedelta(minutes=15)  # so that a phone that slept can still fetch a meeting's end


@dataclass(frozen=True, kw_only=True)
class Room:
    version: int = VERSION
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    name: str
    languages: list[str]
    terms: list[str] = field(default_factory=list)
    meeting: str | None = None  # the latest
    viewer_token: str = field(default_factory=new_secret)


class Rooms:
    def __init__(self, store: Store) -> None:
        self._store, self._folder = store, store.data / "rooms"

    def all(self) -> list[Room]:
        found = []
        for path in self._folder.glob("[!.]*.json"):
            try:
                found.append(self.open(path.stem))
            except InputError as error:
                say_once(str(error))
        return sorted(found, key=lambda room: _key(room.name))

    def open(self, id: str) -> Room:
        try:
            stored = json.loads(self._path(id).read_bytes())
            if stored["version"] > VERSION:
                raise InputError(f"room {id} was stored by a later switchscribe; upgrade to it")
            return Room(**stored)
        except FileNotFoundError:
            raise NotFoundError(f"there is no room {id}") from None
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise InputError(f"cannot read room {id}: {first_line(error)}") from error

    def named(self, name: str, languages: list[str]) -> Room:
        """It is made, with these languages, if there is none."""
        with guarded(private_folder(self._folder)):
            rooms = self.all()
            if room := next((own for own in rooms if _key(own.name) == _key(name)), None):
                return room
            if len(rooms) >= MOST_ROOMS:
                raise UsageError(f"there are {MOST_ROOMS} rooms already; delete one")
            return self._write(Room(name=name, languages=languages))

    def update(self, id: str, **changes: Any) -> Room:
        with guarded(private_folder(self._folder)):
            return self._write(replace(self.open(id), **changes))

    def change_terms(self, id: str, added: Sequence[str], removed: Container[str] = ()) -> Room:
        """In a full list, the new ones take the place of the last."""
        with guarded(private_folder(self._folder)):
            room = self.open(id)
            kept = [term for term in room.terms if term not in removed]
            return self._write(replace(room, terms=united(added, kept)[:MOST_TERMS]))

    def delete(self, id: str) -> None:
        with guarded(private_folder(self._folder)), writing(path := self._path(self.open(id).id)):
            path.unlink()

    def showing(self, room: Room) -> str | None:
        """The meeting that its viewers may read."""
        with suppress(InputError):
            ended = self._store.open(room.meeting or "").details.ended
            if not ended or datetime.now(UTC) - datetime.fromisoformat(ended) < AFTERGLOW:
                return room.meeting
        return None

    def _path(self, id: str) -> Path:
        if not ID.fullmatch(id):
            raise NotFoundError(f"there is no room {id[:40]!a}")
        return self._folder / f"{id}.json"

    def _write(self, room: Room) -> Room:
        if not room.name:
            raise UsageError("a room needs a name")
        write_atomically(self._path(room.id), json.dumps(asdict(room)) + "\n", PRIVATE_FILE)
        return room


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
