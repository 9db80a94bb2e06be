"""What a request for a transcription in OpenAI's form asks for."""

import base64
import binascii
import io
import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, InstanceOf
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from switchscribe.core.errors import InputError, UsageError
from switchscribe.devices.file import AudioFile
from switchscribe.disk import writing
from switchscribe.files import read_blocks
from switchscribe.meetings.host import Host
from switchscribe.server.hosted.parameters import Parameters, blaming, labelling_for
from switchscribe.server.messages import LanguageNames, Line, Short
from switchscribe.server.refusals import ParameterError
from switchscribe.server.uploads import parts_of
from switchscribe.settings import Settings
from switchscribe.speakers.enrolment import enrol
from switchscribe.speakers.voiceprints import Voiceprint
from switchscribe.terms import MOST_TERMS

LISTS = {
    *("languages", "keywords", "include", "timestamp_granularities"),
    *("known_speaker_names", "known_speaker_references"),
}
MOST_KNOWN = 16
LARGEST_FIELD, LARGEST_TEXT = 16 << 20, 64 << 20  # one, and all but the file together
SHORTEST_REFERENCE_S = 0.5  # of speech
DATA_URL = re.compile(r"data:[^,]*;base64,", re.IGNORECASE)


def _clip(url: str) -> bytes:
    if not (head := DATA_URL.match(url)):
        raise ValueError("each must be a data URL in base64; this server fetches nothing")
    try:
        return base64.b64decode(url[head.end() :])
    except binascii.Error:
        raise ValueError("a data URL holds damaged base64") from None


def _untuned(strategy: str) -> str:
    if not re.fullmatch(r'"?(auto|server_vad)"?|\{\s*"type"\s*:\s*"server_vad"\s*\}', strategy):
        raise ValueError("cuts follow pauses and languages, and cannot be tuned; give auto")
    return strategy


class Form(Parameters):
    vendor = "OpenAI"

    file: InstanceOf[UploadFile]
    model: Short
    language: Short = ""
    languages: LanguageNames = Field(default_factory=list)
    prompt: str = Field("", max_length=100_000)
    keywords: tuple[str, ...] = ()
    temperature: float = Field(0, ge=0, le=1)
    response_format: Literal["json", "text", "srt", "vtt", "verbose_json", "diarized_json"] = "json"
    stream: bool = False
    include: tuple[Literal["logprobs"], ...] = ()
    timestamp_granularities: tuple[Literal["word", "segment"], ...] = ()
    chunking_strategy: Annotated[str, AfterValidator(_untuned)] = "auto"
    known_speaker_names: tuple[Line, ...] = Field((), max_length=MOST_KNOWN)
    known_speaker_references: tuple[Annotated[bytes, BeforeValidator(_clip)], ...] = ()

    @property
    def diarized(self) -> bool:
        return self.response_format == "diarized_json"

    def check(self) -> None:
        formats = {
            "timestamp_granularities": ["verbose_json"],
            "known_speaker_names": ["diarized_json"],
            "include": ["json"],
            "stream": ["json", "text", "diarized_json"],
        }
        for name, fitting in formats.items():
            if getattr(self, name) and self.response_format not in fitting:
                raise ParameterError(name, f"this needs the response_format {' or '.join(fitting)}")
        if self.language and self.languages:
            raise ParameterError("languages", "give either this or language")
        if len(self.known_speaker_names) != len(self.known_speaker_references):
            raise ParameterError("known_speaker_references", "give one for each name")
        if not all(self.known_speaker_names):
            raise ParameterError("known_speaker_names", "one is empty")

    async def settings(self, host: Host) -> Settings:
        with blaming("language" if self.language else "languages"):
            languages = host.languages(self.language or self.languages, translate="")
        with blaming("keywords"):
            decoding = host.decoding(self.keywords)
        for name in ("prompt", "temperature"):
            decoding = replace(decoding, **{name: getattr(self, name)})
            with blaming(name):
                decoding.check(host.refiner, languages.codes)
        with blaming("response_format"):
            labelling = labelling_for(host, self.diarized)
        known = [await self._voice(own, host) for own in range(len(self.known_speaker_names))]
        return Settings(languages, None, None, replace(labelling, known=tuple(known)), decoding)

    @property
    def aliases(self) -> dict[str, str]:
        """Each known name by what it is called inside, where one such as S1 would be a label."""
        return {f"={name}": name for name in self.known_speaker_names}

    async def _voice(self, index: int, host: Host) -> Voiceprint:
        name, clip = self.known_speaker_names[index], self.known_speaker_references[index]
        try:
            with AudioFile(io.BytesIO(clip), f"the clip of {name}") as audio:
                blocks = read_blocks(audio.blocks())
                return await enrol(
                    f"={name}", blocks, audio.name, host.refiner, SHORTEST_REFERENCE_S
                )
        except InputError as error:
            raise ParameterError("known_speaker_references", str(error)) from error


@asynccontextmanager
async def form_of(request: Request) -> AsyncIterator[Form]:
    """Its file has no name on the disk, so not even a crash leaves it there."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise UsageError("send multipart/form-data with a file and a model, as curl -F does")
    folder = Path(tempfile.gettempdir())

    async def bounded() -> AsyncIterator[bytes]:
        async for part in parts_of(request, folder):
            yield part
            if sum(len(own) for _, own in parser.items if isinstance(own, str)) > LARGEST_TEXT:
                raise UsageError(f"the fields are too large; the limit is {LARGEST_TEXT >> 20} MiB")

    limits = {
        "max_files": 1 + MOST_KNOWN,
        "max_fields": MOST_TERMS + 200,
        "max_part_size": LARGEST_FIELD,
    }
    parser = MultiPartParser(request.headers, bounded(), **limits)  # type: ignore[arg-type]
    try:
        with writing(folder):
            data = await parser.parse()
    except MultiPartException as error:
        raise UsageError(f"the form cannot be read: {error.message}") from error
    try:
        (form := Form.of(_gathered(data))).check()
        yield form
    finally:
        await data.close()


def _gathered(data: FormData) -> dict[str, Any]:
    """A list's name may end in brackets. An empty value is how SDKs send none."""
    fields: dict[str, Any] = {}
    for key, value in data.multi_items():
        name = re.sub(r"\[(\d*|type)\]$", "", key)
        if value == "":
            continue
        if (name == "file") == isinstance(value, str):
            wanted = "a file, as with curl -F file=@talk.wav" if name == "file" else "text"
            raise ParameterError(name, f"it must be {wanted}")
        if name in LISTS:
            fields.setdefault(name, []).append(value)
        else:
            fields[name] = value
    return fields
