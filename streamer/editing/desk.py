"""The records that are open in the editor, and all that can be done to them."""

import asyncio
import logging
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from switchscribe.core.audio import to_samples
from switchscribe.core.errors import (
    BusyError,
    InputError,
    NotFoundError,
    SwitchscribeError,
    UsageError,
)
from switchscribe.core.languages import Languages
from switchscribe.core.segments import MISSING, Span
from switchscribe.editing import actions
from switchscribe.editing.draft import Draft
from switchscribe.editing.playback import Playback
from switchscribe.editing.record import Shelf, version_of
from switchscribe.editing.rehearing import decode_again, remember_voice
from switchscribe.editing.steps import Step, translations_step, words_step
from switchscribe.models.engine import Engine
from switchscribe.models.voice_engine import VoiceEngine
from switchscribe.waiting import in_thread

MOST_OPEN, MOST_PLAYING = 8, 4
MOST_HITS = 2000  # turns
PUBLISH_S = 2.0  # after the last edit, so that a run of them rewrites the exports once

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Models:
    """They may block while they load."""

    engine: Callable[[str], Engine]  # for a transcript that this model made
    voices: Callable[[], VoiceEngine]
    data: Path  # the folder with the voiceprints


class Desk:
    def __init__(self, shelf: Shelf, models: Models) -> None:
        self.shelf, self._models = shelf, models
        self._drafts = lru_cache(MOST_OPEN)(lambda id: Draft(shelf.open(id)))
        self._opening = threading.Lock()
        self._playing: dict[str, tuple[object, Playback]] = {}
        self._unpublished: dict[str, float] = {}  # when each was last edited
        self.left_alone: dict[str, list[str]] = {}  # the exports that lack the edits

    def draft(self, id: str) -> Draft:
        self.shelf.open(id)  # it may have been deleted
        with self._opening:
            return self._drafts(id)

    def view(self, id: str, since: str) -> dict[str, Any]:
        if not since:  # a crash may have come between an edit and its exports
            self._unpublished[id] = time.monotonic()
        return self.draft(id).view(since) | {"left_alone": self.left_alone.get(id, [])}

    async def playback(self, id: str) -> Playback:
        draft = await in_thread(self.draft, id)
        if not (path := await in_thread(lambda: draft.audio)):
            raise NotFoundError("the audio of this transcript is not there")
        rest = await in_thread(lambda: draft.sheet.rest)
        version = path, version_of(path), rest.duration, rest.audio_track
        if id in self._playing and self._playing[id][0] != version:
            self.forget(id)
        playing = self._playing.pop(id, None)
        self._playing[id] = playing or (
            version,
            Playback(path, rest.duration, self.shelf.open(id).listening, rest.audio_track),
        )
        for old in list(self._playing)[:-MOST_PLAYING]:
            self.forget(old)
        return self._playing[id][1]

    def forget(self, id: str) -> None:
        """Lets go of its decoded audio."""
        if playing := self._playing.pop(id, None):
            playing[1].close()

    async def act(self, id: str, action: actions.Action) -> int | None:
        """Gives the number of the edit, if there is one that can be undone."""
        draft, edit = await in_thread(self.draft, id), None
        match action:
            case actions.Undo():
                edit = await in_thread(draft.undo, action.edit)
            case actions.Check():
                await in_thread(draft.check, action.checked, action.revision)
            case actions.Language():
                edit = await self._change_language(draft, action)
            case actions.Remember():
                sheet, playback = await in_thread(lambda: draft.sheet), await self.playback(id)
                voices = await in_thread(self._models.voices)
                await remember_voice(action.speaker, sheet, playback, voices, self._models.data)
            case actions.Erase():
                span = Span(to_samples(action.start), to_samples(action.end))
                self.left_alone[id] = await in_thread(draft.erase, span)
                self.forget(id)
            case _:
                edit = await in_thread(draft.edit, lambda own: action.steps(own, draft.as_seen))
        self._unpublished[id] = time.monotonic()
        return edit

    def search(self, text: str, whole: bool, case: bool, only: str | None) -> dict[str, Any]:
        """The `parts` of a turn are its text, with each match as every second one."""
        sought = re.escape(" ".join(text.split()))
        sought = rf"(?<!\w)({sought})(?!\w)" if whole else f"({sought})"
        pattern = re.compile(sought, re.NOFLAG if case else re.IGNORECASE)
        hits, unread = [], []
        for record in [self.shelf.open(only)] if only else self.shelf.records():
            try:
                turns = (self.draft(only) if only else Draft(record)).sheet.turns
            except SwitchscribeError:
                unread.append(record.id)
                continue
            for turn in turns:
                if len(parts := pattern.split(turn.whole.text)) > 1:
                    place = {"meeting": record.id, "turn": turn.key, "start": turn.whole.start}
                    hits.append(place | {"speaker": turn.whole.speaker, "parts": parts})
            if len(hits) > MOST_HITS:
                break
        return {"hits": hits[:MOST_HITS], "more": len(hits) > MOST_HITS, "unread": unread}

    async def run(self) -> None:
        try:
            while True:
                await asyncio.sleep(PUBLISH_S / 4)
                await in_thread(self._publish, time.monotonic() - PUBLISH_S)
        finally:
            self._publish(time.monotonic())

    def _publish(self, edited_before: float) -> None:
        for id in [id for id, at in list(self._unpublished.items()) if at <= edited_before]:
            del self._unpublished[id]
            try:
                with suppress(NotFoundError):
                    self.left_alone[id] = self.draft(id).publish()
            except SwitchscribeError as error:
                log.error("%s", error)

    async def _change_language(self, draft: Draft, action: actions.Language) -> int | None:
        sheet, asked = await in_thread(lambda: draft.sheet), Languages.parse(action.language)
        if len(asked.codes) != 1:
            raise UsageError("give one language")
        turn, (code,) = await in_thread(actions.current, sheet, action.turn), asked.codes
        words, steps = [replace(word, language=code) for word in turn.whole.words], list[Step]()
        if action.decode:
            playback = await self.playback(draft.record.id)
            engine = await in_thread(self._models.engine, sheet.rest.model)
            words, translations = await decode_again(
                turn, asked, sheet.rest, playback, engine, draft.record.decoding
            )
            if any(word.text == MISSING for word in words):
                raise BusyError("the recogniser's server has failed, so the turn stays as it is")
            if not words:
                raise InputError(f"no words were heard there in {code}, so the turn stays as it is")
            steps += [translations_step(turn.whole, translations)] * bool(sheet.rest.translations)
        steps.append(words_step(actions.place_of(turn), words, turn.whole.speaker, language=code))
        return await in_thread(draft.edit, lambda now: actions.current(now, action.turn) and steps)
