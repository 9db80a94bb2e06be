"""The loaded models, shared by every stream. Stages await the engine; none runs a network."""

import asyncio
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, get_args

from switchscribe.core.errors import UsageError
from switchscribe.core.segments import Word
from switchscribe.models.chat import Chat
from switchscribe.models.hub import DEFAULT_LANGUAGE_MODEL, model_folder, model_name
from switchscribe.models.recogniser import (
    Identified,
    LanguageModel,
    Recogniser,
    Request,
    Slices,
    Translator,
)
from switchscribe.models.voice_engine import VoiceEngine

if TYPE_CHECKING:
    from switchscribe.models.whisper.model import Whisper

Backend = Literal["torch", "faster-whisper"]
Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "int8", "bfloat16", "float16", "float32"]


class Engine(VoiceEngine):
    def __init__(
        self,
        model: str = "auto",
        *,
        language_model: str = DEFAULT_LANGUAGE_MODEL,
        backend: str | None = None,
        device: str = "auto",
        precision: str = "auto",
        speaker_model: Path | None = None,
        translate_url: str | None = None,
        translate_model: str | None = None,
    ) -> None:
        """Load the recogniser. The language model is loaded when it is first asked for."""
        for value, kind in (
            (backend or "torch", Backend),
            (device, Device),
            (precision, Precision),
        ):
            if value not in get_args(kind):
                raise UsageError(f"'{value}' is not one of {', '.join(get_args(kind))}")
        if translate_model and not translate_url:
            raise UsageError("--translate-model is a model of a server; add its --translate-url")
        self.chat = Chat(translate_url, translate_model) if translate_url else None
        name, self._language_model_name = model_name(str(model)), model_name(str(language_model))
        super().__init__(speaker_model)
        self._backend, self._device, self._precision = backend, device, precision
        self._whispers: dict[str, Whisper] = {}
        self.recogniser = self._recogniser(name)

    def using(self, model: str) -> Self:
        """The same queue and language model, with another recogniser."""
        view = copy(self)
        if (name := model_name(model)) != self.recogniser.name:
            view.recogniser = self._recogniser(name)
        return view

    @property
    def device(self) -> str:
        """Where the recogniser runs: cpu or cuda."""
        return "cuda" if "cuda" in self.recogniser.setup else "cpu"

    @property
    def language_model(self) -> LanguageModel:
        model = self._whisper(self._language_model_name)
        if len(model.languages) < 2:
            raise UsageError(f"{model.name} knows only English, so it cannot tell languages apart")
        return model

    def identified_languages(self, allowed: Sequence[str]) -> list[str]:
        """What each probability from `identify` stands for, where these languages are allowed."""
        model = self.language_model
        # Before large-v3, Whisper takes Cantonese for Chinese.
        stand_in = "yue" in allowed and "yue" not in model.languages and "zh" not in allowed
        names = ["yue" if stand_in and name == "zh" else name for name in model.languages]
        if lacking := [code for code in allowed if code not in names]:
            raise UsageError(
                f"the language model {model.name} cannot tell {', '.join(lacking)} from the other "
                "languages; add --language-model large-v3"
            )
        return names

    async def identify(self, requests: Sequence[Slices]) -> list[Identified]:
        """Probabilities are in the order of `identified_languages`."""
        model = self.language_model
        return await self.run(model.identify, requests, model.batch_size)

    async def audition(self, requests: Sequence[Request]) -> list[list[Word]]:
        """The words as the language model hears them."""
        model = self.language_model
        return await self.run(model.recognise, requests, model.batch_size)

    def recognise(self, requests: Sequence[Request]) -> list[asyncio.Future[list[Word]]]:
        work, size = self.recogniser.recognise, self.recogniser.batch_size
        return self._scheduler.submit(work, requests, size, self._priority, last_step=True)

    def translator(self, target: str) -> Chat | Translator:
        """The endpoint if there is one, or else the first Whisper that can translate."""
        if self.chat:
            return self.chat
        if target != "en":
            raise UsageError(
                f"Whisper translates only into English; for {target}, name a chat endpoint with "
                "--translate-url and --translate-model"
            )
        if isinstance(self.recogniser, Translator) and self.recogniser.translates:
            return self.recogniser
        if not (model := self._whisper(self._language_model_name)).translates:
            raise UsageError(f"{model.name} cannot translate; add --language-model small")
        return model

    async def translate(self, speech: Request, text: str, target: str) -> str:
        """A sentence, from its speech or from its text."""
        if isinstance(model := self.translator(target), Chat):
            return await model.translate(text, speech.language, target)
        if speech.language not in model.languages:  # Cantonese, before large-v3
            speech = replace(speech, language="zh")
        return (await self.run(model.translate, [speech], model.batch_size))[0]

    def _recogniser(self, name: str) -> Recogniser:
        folder, backend = model_folder(name), self._backend
        if backend == "faster-whisper" or (backend is None and (folder / "model.bin").exists()):
            from switchscribe.models.faster import FasterWhisper

            return FasterWhisper(name, folder, self._device, self._precision)
        return self._whisper(name)

    def _whisper(self, name: str) -> "Whisper":
        if name not in self._whispers:
            from switchscribe.models.whisper.loading import choose_kernels, load_whisper

            kernels = self._scheduler.call(lambda: choose_kernels(self._device, self._precision))
            folder = model_folder(name)
            self._whispers[name] = self._scheduler.call(lambda: load_whisper(name, folder, kernels))
        return self._whispers[name]
