"""The names of models, and which one each language goes to. It loads nothing."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Literal, Self

from switchscribe.core.errors import ModelError, UsageError
from switchscribe.core.languages import language_code

Kind = Literal["whisper", "ctc", "sherpa", "audio-llm", "remote"]
Models = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Mapping[str, str]

AUTO = "auto"
DEFAULT_MODEL = "large-v3-turbo"
DEFAULT_LANGUAGE_MODEL = "small"  # large-v3-turbo is poor at short slices, and so is base in a room
SIZES = (
    *(size + suffix for size in ("tiny", "base", "small", "medium") for suffix in ("", ".en")),
    "large-v2",
    "large-v3",
    "large-v3-turbo",
)
ALIASES = {AUTO: DEFAULT_MODEL, "turbo": "large-v3-turbo", "large": "large-v3"}
EXTRAS: dict[Kind, tuple[str, ...]] = {  # named as their kinds, with the modules that they bring
    "ctc": ("transformers",),
    "sherpa": ("sherpa_onnx",),
    "audio-llm": ("transformers", "peft"),
}
REMOTE = re.compile(r"(?P<model>[^@\s]*)@?(?P<url>(?<![^@])https?://.*)", re.IGNORECASE)
ROUTE = re.compile(r"([A-Za-z][A-Za-z -]*?)\s*=\s*(.*)", re.DOTALL)
JOINT, NONE = " + ", "none"


@dataclass(frozen=True)
class Entry:
    repository: str
    kind: Kind
    languages: tuple[str, ...] = ()  # where its files do not say
    revision: str | None = None


_SHERPA, _XLSR = "csukuangfj/sherpa-onnx-", "/wav2vec2-large-xlsr-53-"
_MUSCAT = {
    "en": "facebook/wav2vec2-large-960h-lv60-self",
    "de": f"jonatasgrosman{_XLSR}german",
    "zh": f"jonatasgrosman{_XLSR}chinese-zh-cn",
    "tr": f"ozcangundes{_XLSR}turkish",
    "vi": f"not-tanh{_XLSR}vietnamese",
}
PRESETS = {"muscat-wav2vec2": _MUSCAT}
NAMED = {
    **{size: Entry(f"openai/whisper-{size}", "whisper") for size in SIZES},
    "sensevoice": Entry(f"{_SHERPA}sense-voice-zh-en-ja-ko-yue-2024-07-17", "sherpa"),
    "paraformer": Entry(f"{_SHERPA}paraformer-zh-2023-09-14", "sherpa", ("en", "zh")),
    "wenet-zh": Entry(f"{_SHERPA}zh-wenet-wenetspeech", "sherpa", ("zh",)),
    "wenet-en": Entry(f"{_SHERPA}en-wenet-gigaspeech", "sherpa", ("en",)),
    "qwen2-audio": Entry("Qwen/Qwen2-Audio-7B-Instruct", "audio-llm"),
    # Its main branch needs the repository's own code to be run. This one is for transformers'.
    "phi-4-multimodal": Entry("microsoft/Phi-4-multimodal-instruct", "audio-llm", (), "refs/pr/70"),
    "mms": Entry("facebook/mms-1b-all", "ctc"),
}
AUDIO_LLM_LANGUAGES = {
    "qwen2-audio": ("de", "en", "es", "fr", "it", "ja", "yue", "zh"),
    "phi-4-multimodal": ("de", "en", "es", "fr", "it", "ja", "pt", "zh"),
}
_KNOWN = [
    *NAMED.values(),
    *(Entry(name, "ctc", (code,)) for code, name in _MUSCAT.items()),
    *(Entry(f"facebook/wav2vec2-{size}-960h", "ctc", ("en",)) for size in ("base", "large")),
]


def entry_of(name: str) -> Entry | None:
    """Of a name as `model_name` gives it, if that is known here."""
    known = (own for own in _KNOWN if own.repository.lower() == name.lower())
    return NAMED.get(name) or (None if is_folder(name) else next(known, None))


def is_folder(name: str) -> bool:
    return name not in NAMED and os.path.isdir(Path(name).expanduser())


def model_name(typed: str) -> str:
    """The full name of a model, a repository, a folder or a server. A model wins over a folder."""
    name = ALIASES.get(typed.lower(), typed.lower())
    if name in NAMED:
        return name
    is_repository = typed.count("/") == 1 and not typed.startswith((".", "/", "~"))
    if (remote := REMOTE.fullmatch(typed)) and re.search("[?#]|//[^/]*@", remote["url"]):
        # The name is printed, and stored in every transcript.
        raise UsageError(
            "a model's URL may hold no password, ? or #; a key goes in the environment"
        )
    if remote or is_repository or is_folder(typed):
        return typed
    close = get_close_matches(name, [*NAMED, *ALIASES, *PRESETS], 1)
    cure = f"did you mean {close[0]}?" if close else "give a size such as small, or owner/name"
    raise ModelError(f"unknown model '{typed}': it is no known name and no folder; {cure}")


@dataclass(frozen=True)
class Routing:
    routes: Mapping[str, str]  # from a language to a model
    rest: str | None  # for all other languages; it may be `auto`

    @classmethod
    def parse(cls, given: Models | None) -> Self:
        """From parts as `zh=sensevoice` and `small`: a list, a mapping, or joined by " + ".

        The last without a language gets the rest. If there is none that is `auto`, unless a preset
        says what it covers.
        """
        routes: dict[str, str] = {}
        preset: dict[str, str] = {}
        rests = []
        for part in _parts(given or ()):
            if part.lower() in PRESETS:
                preset |= PRESETS[part.lower()]
            elif not is_folder(part) and (route := ROUTE.fullmatch(part)):
                code, name = language_code(route[1]), model_name(route[2])
                if routes.setdefault(code, name) != name:
                    raise UsageError(f"{code} is sent to both {routes[code]} and {name}; keep one")
            else:
                rests.append(part.lower() if part.lower() in (AUTO, NONE) else model_name(part))
        rest = rests[-1] if rests else NONE if preset else AUTO
        if rest == NONE and not (preset or routes):
            raise UsageError(f"-m {NONE} leaves no model; add one, as in -m en=small")
        return cls(preset | routes, None if rest == NONE else rest)

    def within(self, languages: Sequence[str]) -> Self:
        """Only what these need. No languages means any."""
        routes = {code: name for code, name in self.routes.items() if code in languages}
        if not languages:
            return self
        if not (routes or self.rest):
            code = languages[0]
            raise UsageError(f"no model is given for {code}; add one, as in -m {code}=small")
        return type(self)(routes, self.rest if set(languages) - set(routes) else None)

    @property
    def models(self) -> dict[str, list[str]]:
        """Each with the languages that are routed to it by name."""
        models: dict[str, list[str]] = {model_name(self.rest): []} if self.rest else {}
        for code, name in self.routes.items():
            models.setdefault(name, []).append(code)
        return models

    @property
    def name(self) -> str:
        """What `parse` reads back, as far as its languages go."""
        rest = [model_name(self.rest)] if self.rest else []
        for preset, routes in PRESETS.items():
            if routes == self.routes:
                return JOINT.join([preset, *rest])
        return JOINT.join([*(f"{code}={name}" for code, name in self.routes.items()), *rest])

    @property
    def spelled(self) -> str:
        """Its name, which also says so where there is no model for the rest."""
        closed = self.rest is None and self.routes not in PRESETS.values()
        return self.name + f"{JOINT}{NONE}" * closed

    @property
    def is_remote(self) -> bool:
        return any(map(REMOTE.fullmatch, self.models))


def _parts(given: Models) -> list[str]:
    if isinstance(given, Mapping):
        return [f"{key}=" * (key != "*") + os.fspath(name) for key, name in given.items()]
    listed = map(str, [given] if isinstance(given, str | os.PathLike) else given)
    return [
        part.strip() for own in listed for part in ([own] if is_folder(own) else own.split(JOINT))
    ]
