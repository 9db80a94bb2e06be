"""The part of the engine that hears voices and no words: that there is speech, and whose it is."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from switchscribe.core.audio import Floats, Samples
from switchscribe.core.errors import ModelError
from switchscribe.models.activity import ActivityModel
from switchscribe.models.embedder import Embedder
from switchscribe.models.onnx import CORES
from switchscribe.models.scheduler import Priority, Scheduler
from switchscribe.models.vad import VoiceDetector, VoiceState

In = TypeVar("In")
Out = TypeVar("Out")

BATCH = 4 * CORES  # a live step waits for one of these, which takes about a tenth of a second


class VoiceEngine:
    def __init__(self, speaker_model: Path | None = None) -> None:
        """The models that tell speakers apart are loaded when they are first asked for."""
        self.speaker_model = speaker_model
        self._priority = Priority.FILE
        self._scheduler = Scheduler()
        # For quick work that should not queue behind Whisper:
        self._voice_scheduler = Scheduler(gathering=False)
        self._voice = VoiceDetector()
        self._loaded: dict[Hashable, Any] = {}

    def at(self, priority: Priority) -> Self:
        """The same engine, for work of another urgency."""
        view = copy(self)
        view._priority = priority
        return view

    def watch_batches(self, on_batch: Callable[[Priority, int], object]) -> None:
        """`on_batch` gets the size of each, on the engine's thread."""
        self._scheduler.on_batch = on_batch

    def load(self, loader: Callable[..., Out], *arguments: Hashable) -> Out:
        """A model, loaded once for these arguments. One that failed is not tried again."""
        if (key := (loader, *arguments)) not in self._loaded:
            try:
                self._loaded[key] = self._scheduler.call(lambda: loader(*arguments))
            except ModelError as error:
                self._loaded[key] = error
        if isinstance(found := self._loaded[key], ModelError):
            raise found.with_traceback(None)
        return cast(Out, found)

    async def run(
        self, work: Callable[[Sequence[In]], Sequence[Out]], items: Sequence[In], batch_size: int
    ) -> list[Out]:
        """A model's method on each item, in its turn."""
        results = self._scheduler.submit(work, items, batch_size, self._priority)
        return await asyncio.gather(*results)

    @property
    def activity_model(self) -> ActivityModel:
        return self.load(ActivityModel)

    @property
    def embedder(self) -> Embedder:
        return self.load(Embedder, self.speaker_model)

    async def speech(self, samples: Samples, state: VoiceState) -> tuple[Floats, VoiceState]:
        """The probability of speech in each frame, and the state for the stream's next call."""
        request = [(samples, state)]
        return await self._voice_scheduler.submit(self._voice.detect, request, 1, self._priority)[0]

    async def activity(self, windows: Sequence[Samples]) -> list[Floats]:
        return await self.run(self.activity_model.detect, windows, BATCH)

    async def embed(self, clips: Sequence[Samples]) -> list[Floats]:
        # Clips of like length share a batch, so that no core waits long for another.
        order = sorted(range(len(clips)), key=lambda index: -len(clips[index]))
        vectors = await self.run(self.embedder.embed, [clips[index] for index in order], BATCH)
        return [vector for _, vector in sorted(zip(order, vectors, strict=True))]
