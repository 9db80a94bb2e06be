"""What a connection in Deepgram's form asks for, in its address and in its messages."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field
from starlette.datastructures import QueryParams

from switchscribe.core.languages import Languages
from switchscribe.core.pcm import PcmFormat
from switchscribe.decoding import Decoding
from switchscribe.devices.packets import SAMPLE_BYTES, Packets
from switchscribe.meetings.host import Host
from switchscribe.server.hosted.parameters import Parameters, blaming
from switchscribe.server.messages import LanguageNames, Short
from switchscribe.server.refusals import ParameterError

MODELS = re.compile(
    "(nova|enhanced|base|whisper|general|meeting|phonecall|finance|conversationalai|voicemail|video"
    r"|custom)(-[\w-]+)?"
)
CODECS = {
    "linear16": "pcm_s16le",
    "linear32": "pcm_f32le",
    "mulaw": "pcm_mulaw",
    "alaw": "pcm_alaw",
    "opus": "opus",
    **dict.fromkeys(["ogg-opus", "flac", ""]),  # these tell what they are
}
LISTS = {"keyterm", "keywords", "language_hint"}
HARMLESS = {
    "tag",
    "extra",
    "mip_opt_out",
    "version",
    "redact_usage",
    "no_delay",
    "callback_method",
    "token",
}
WEIGHT = re.compile(r":(-?)[\d.]+$")

Milliseconds = Annotated[int, Field(ge=0, le=10**9)]


def _off_as_none(value: str) -> str | None:
    return {"false": None, "true": "0"}.get(value.lower(), value)


class Query(Parameters):
    vendor = "Deepgram"

    model: Short = "base"
    language: Short = "multi"
    language_hint: LanguageNames = Field(default_factory=list)
    encoding: Short = ""
    sample_rate: int | None = None
    channels: int = 1
    multichannel: bool = False
    interim_results: bool = False
    endpointing: Annotated[Milliseconds | None, BeforeValidator(_off_as_none)] = 10
    utterance_end_ms: Milliseconds | None = None
    vad_events: bool = False
    punctuate: bool = False
    smart_format: bool = False
    filler_words: bool | None = None
    diarize: bool = False
    diarize_model: Short = ""
    keyterm: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()

    @classmethod
    def read(cls, given: QueryParams, served: str) -> Self:
        """To turn off what this server lacks is no fault."""
        fields: dict[str, Any] = {}
        for name in given.keys() - HARMLESS:
            values = list(filter(None, given.getlist(name)))
            if values and (name in cls.model_fields or set(map(str.lower, values)) != {"false"}):
                fields[name] = values if name in LISTS else values[-1]
        query = cls.of(fields)
        if query.model != served and not MODELS.fullmatch(query.model):
            raise ParameterError("model", f"give {served}, or one of Deepgram's such as nova-3")
        return query

    @property
    def diarized(self) -> bool:
        return self.diarize or self.diarize_model.lower() not in ("", "false")

    @property
    def hints(self) -> tuple[str, ...]:
        with blaming("language_hint"):
            return Languages.parse(self.language_hint).codes

    def languages(self, host: Host) -> Languages:
        """Hints widen the server's own set, if it has one."""
        usual = host.policy.languages.names
        with blaming("language_hint"):
            hinted = host.languages([*usual, *self.language_hint], translate="")
        with blaming("language"):
            given = self.language.lower() != "multi" and self.language
            return host.languages(given or (hinted.names if usual else None), translate="")

    def decoding(self, host: Host) -> Decoding:
        if any((weight := WEIGHT.search(own)) and weight[1] for own in self.keywords):
            raise ParameterError("keywords", "words can be favoured, but not suppressed")
        with blaming("keyterm"):
            terms = [*self.keyterm, *(WEIGHT.sub("", own) for own in self.keywords)]
            return host.decoding(terms, self.filler_words)

    def packets(self) -> Packets:
        if self.encoding not in CODECS:
            raise ParameterError("encoding", f"choose from {', '.join(filter(None, CODECS))}")
        if (codec := CODECS[self.encoding]) in SAMPLE_BYTES and self.sample_rate is None:
            raise ParameterError("sample_rate", f"{self.encoding} needs it")
        format = PcmFormat(48_000 if self.sample_rate is None else self.sample_rate, self.channels)
        return Packets(codec, format, self.multichannel)


class Control(BaseModel):
    type: Literal["KeepAlive", "Finalize", "CloseStream", "Configure"]
    channel: int | None = None
    keyterms: list[str] | None = None
    features: dict[str, bool] | None = None
