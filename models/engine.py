"""The loaded models, shared by every stream. Stages await the engine; none runs a network."""

import asyncio
from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self, get_args

from switchscribe.core.errors import UsageError
from switchscribe.core.segments import Word
from switchscribe.models.backends import checked_kind
from switchscribe.models.catalogue import (
    AUTO,
    DEFAULT_LANGUAGE_MODEL,
    Kind,
    Models,
    Routing,
    model_name,
)
from switchscribe.models.chat import Chat
from switchscribe.models.hub import model_folder
from switchscribe.models.recogniser import (
    Can,
    Elsewhere,
    Identified,
    LanguageModel,
    Recogniser,
    Request,
    Slices,
    Translator,
)
from switchscribe.models.routed import Routed
from switchscribe.models.scheduler import Priority
from switchscribe.models.voice_engine import VoiceEngine

if TYPE_CHECKING:
    from switchscribe.models.whisper.kernels import Kernels
    from switchscribe.models.whisper.model import Whisper

Backend = Literal["torch", "faster-whisper"]
Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "int8", "float8", "bfloat16", "float16", "float32"]


class Engine(VoiceEngine):
    def __init__(
        self,
        model: Models | None = AUTO,
        languages: Sequence[str] = (),
        *,
        language_model: str = DEFAULT_LANGUAGE_MODEL,
        backend: str | None = None,
        device: str = "auto",
        precision: str = "auto",
        speaker_model: Path | None = None,
        translate_url: str | None = None,
        translate_model: str | None = None,
    ) -> None:
        """Load the recognisers that these languages need, or all. The language model waits."""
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
        routing, self._language_model_name = Routing.parse(model), model_name(str(language_model))
        super().__init__(speaker_model)
        self._backend, self._device, self._precision = backend, device, precision
        self._whispers: dict[str, Whisper] = {}
        self._others: dict[Hashable, Recogniser] = {}
        self.recogniser = self._routed(routing, languages)

    def using(self, model: Models | None, languages: Sequence[str] = ()) -> Self:
        """The same queue and language model, with other recognisers."""
        view = copy(self)
        view.recogniser = self._routed(Routing.parse(model), languages)
        return view

    def recogniser_for(self, language: str) -> Recogniser:
        own = self.recogniser
        return own.by_language[language] if isinstance(own, Routed) else own

    def can(self, language: str) -> Can:
        return self.recogniser_for(language).can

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
        """Each by its language's recogniser. A remote one's may fail with an `EndpointError`."""
        takers = [self.recogniser_for(request.language) for request in requests]
        results = {
            taker: iter(
                self._submit(
                    taker, [r for r, t in zip(requests, takers, strict=True) if t is taker]
                )
            )
            for taker in dict.fromkeys(takers)
        }
        return [next(results[taker]) for taker in takers]

    def _submit(
        self, taker: Recogniser, requests: list[Request]
    ) -> list[asyncio.Future[list[Word]]]:
        if isinstance(taker, Elsewhere):
            live = self._priority == Priority.LIVE
            return [asyncio.wrap_future(taker.submit(request, live)) for request in requests]
        work, size = taker.recognise, taker.batch_size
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

    def _routed(self, routing: Routing, languages: Sequence[str]) -> Recogniser | Routed:
        routing = routing.within(languages)
        rest = routing.rest and model_name(routing.rest)
        kinds = {name: checked_kind(name) for name in routing.models}
        loaded = {
            name: self._recogniser(name, kinds[name], routed, languages if name == rest else routed)
            for name, routed in routing.models.items()
        }
        for code, name in routing.routes.items():
            if code not in (known := loaded[name].languages):
                has = f"it has only {', '.join(known)}" if len(known) < 12 else "choose another"
                raise UsageError(f"{name} does not know the language {code}; {has}")
        if rest and not routing.routes:
            return loaded[rest]
        routes = {code: loaded[name] for code, name in routing.routes.items()}
        return Routed(routing.name, routes, loaded[rest] if rest else None)

    def _recogniser(
        self, name: str, kind: Kind, routed: Sequence[str], wanted: Sequence[str]
    ) -> Recogniser:
        if kind == "whisper" and not self._needs_ctranslate2(name):
            return self._whisper(name)
        # Only these two kinds depend on the languages that they are loaded for.
        key = name, tuple(routed) * (kind in ("ctc", "sherpa")), tuple(wanted) * (kind == "ctc")
        if key not in self._others:
            self._others[key] = self._other(name, kind, routed, wanted)
        return self._others[key]

    def _other(
        self, name: str, kind: Kind, routed: Sequence[str], wanted: Sequence[str]
    ) -> Recogniser:
        if kind == "remote":
            from switchscribe.models.backends.remote import Remote

            return Remote(name, routed)
        folder = model_folder(name)
        if kind == "whisper":
            from switchscribe.models.backends.faster import FasterWhisper

            return FasterWhisper(name, folder, self._device, self._precision)
        if kind == "sherpa":
            from switchscribe.models.backends.sherpa import Sherpa

            return Sherpa(name, folder, routed)
        kernels = self._kernels()
        if kind == "ctc":
            from switchscribe.models.backends.ctc import Ctc

            return self._scheduler.call(lambda: Ctc(name, folder, kernels, routed, wanted))
        from switchscribe.models.backends.audio_llm import load_audio_llm

        return self._scheduler.call(lambda: load_audio_llm(name, folder, kernels))

    def _needs_ctranslate2(self, name: str) -> bool:
        converted = self._backend is None and (model_folder(name) / "model.bin").exists()
        return converted or self._backend == "faster-whisper"

    def _kernels(self) -> "Kernels":
        from switchscribe.models.whisper.loading import choose_kernels

        return self._scheduler.call(lambda: choose_kernels(self._device, self._precision))

    def _whisper(self, name: str) -> "Whisper":
        if name not in self._whispers:
            from switchscribe.models.whisper.loading import load_whisper

            kernels, folder = self._kernels(), model_folder(name)
            self._whispers[name] = self._scheduler.call(lambda: load_whisper(name, folder, kernels))
        return self._whispers[name]
