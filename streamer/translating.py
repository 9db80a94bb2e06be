"""The stage that translates the sentences of one stream."""

import asyncio
import logging
from collections import deque
from collections.abc import Iterable
from dataclasses import replace

from switchscribe.core.audio import to_samples
from switchscribe.core.errors import ModelError, UsageError, say_once
from switchscribe.core.languages import Languages
from switchscribe.core.segments import UNTRANSLATED, Segment, Span, Translation
from switchscribe.core.tape import Tape
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import Request
from switchscribe.packing import Window
from switchscribe.sentences import Sentences

MARGIN = to_samples(0.12)  # heard around a sentence, since its words' times are no surer

log = logging.getLogger(__name__)


class Translating:
    """Without a target it does nothing. Close it after use."""

    def __init__(self, tape: Tape, engine: Engine, target: str | None) -> None:
        self._tape, self._engine, self._target = tape, engine, target or ""
        self._sentences = Sentences()
        self._running: deque[asyncio.Task[Translation]] = deque()
        self._trouble = ""

    @property
    def needs_from(self) -> int:
        """The tape must keep what comes after this."""
        waiting = self._sentences.open
        return waiting.start_sample - MARGIN if waiting else self._tape.end_sample

    def add(self, finals: Iterable[Segment], settled_sample: int) -> None:
        for final in finals if self._target else ():
            own = final.language == self._target.partition("-")[0]
            self._start(self._sentences.close() if own else self._sentences.add(final))
        self._start(self._sentences.settle(settled_sample))

    async def ready(self) -> list[Translation]:
        """Whisper's are waited for, since the next step would have to queue behind them anyway."""
        if not self._engine.chat:
            await asyncio.gather(*self._running)
        found = []
        while self._running and self._running[0].done():
            found.append(self._running.popleft().result())
        return found

    async def rest(self) -> list[Translation]:
        self._start(self._sentences.close())
        await asyncio.gather(*self._running)
        return await self.ready()

    def close(self) -> None:
        for task in self._running:
            task.cancel()

    def _start(self, sentences: Iterable[Segment]) -> None:
        for sentence in sentences:
            window = Window(str(sentence.language))
            window.add(0, Span(sentence.start_sample - MARGIN, sentence.end_sample + MARGIN))
            request = Request(window.samples(self._tape.samples), window.language, brief=True)
            self._running.append(asyncio.create_task(self._translate(sentence, request)))

    async def _translate(self, sentence: Segment, request: Request) -> Translation:
        """An endpoint that fails costs its translations, and never the transcript."""
        try:
            text = await self._engine.translate(request, sentence.text, self._target)
        except ModelError as error:
            text = ""
            if self._trouble != (trouble := str(error)):
                log.warning("%s", trouble)
            self._trouble = trouble
        span = sentence.start_sample, sentence.end_sample
        return Translation(*span, self._target, text or UNTRANSLATED)


def translatable(languages: Languages, engine: Engine) -> Languages:
    """For a meeting that another process began, perhaps with an endpoint that this one lacks."""
    try:
        if languages.translate:
            engine.translator(languages.translate)
    except UsageError as error:
        say_once(f"nothing more is translated: {error}")
        return replace(languages, translate=None)
    return languages
