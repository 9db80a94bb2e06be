"""What a client may say, on a socket or in a request's body."""

import datetime
import re
from contextlib import suppress
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect, Request

from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.core.errors import UsageError
from switchscribe.devices.profiles import Layout, profile_for, profile_named

LARGEST_BODY = 4 << 20


def one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


Short = Annotated[str, Field(max_length=200)]
Line = Annotated[Short, AfterValidator(one_line)]
LanguageNames = Annotated[list[Short], Field(max_length=100)]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Start(_Message):
    type: Literal["start"]
    sample_rate: int = SAMPLE_RATE
    channels: int = 1
    profile: Short | dict[Short, Any] | None = None
    languages: LanguageNames | None = None
    speakers: Short | int | None = None
    translate: Short | None = None
    terms: list[str] = []
    verbatim: bool | None = None
    title: Line | None = None
    room: Line | None = None
    meeting: Short | None = None
    secret: Short | None = None
    after: int = Field(0, ge=0)

    @property
    def layout(self) -> Layout | None:
        if self.profile is None:
            return None
        if isinstance(self.profile, str):
            return profile_named(self.profile).layout(self.channels, "the stream")
        try:
            given = Layout.parse(self.profile)
        except ValueError as error:
            raise UsageError(f"malformed profile: {error}"[:300]) from None
        return profile_for(given).layout(self.channels, "the stream")


class Gap(_Message):
    type: Literal["gap"]
    samples: int = Field(gt=0)
    reason: Short = "no audio"


class Configure(_Message):
    type: Literal["configure"]
    languages: LanguageNames | None = None
    terms: list[str] | None = None


class Plain(_Message):
    type: Literal["flush", "stop"]


class Register(_Message):
    type: Literal["register"]
    room: Line
    languages: LanguageNames = []


class Failed(_Message):
    type: Literal["failed"]
    message: Annotated[str, Field(max_length=2000)]


class MeetingChange(_Message):
    title: Line | None = None
    date: datetime.date | None = None
    languages: LanguageNames | None = None
    terms: list[str] | None = None
    state: Literal["recording", "paused", "stopped"] | None = None


class NewRoom(_Message):
    name: Line
    languages: LanguageNames = []


class RoomChange(_Message):
    languages: LanguageNames | None = None
    terms: list[str] | None = None


class Order(_Message):
    title: Line | None = None
    languages: LanguageNames | None = None
    translate: Short | None = None
    terms: list[str] = []
    verbatim: bool | None = None


class Search(_Message):
    text: Annotated[Line, Field(min_length=1)]
    whole_words: bool = False
    match_case: bool = False
    meeting: Short | None = None


Message = Start | Gap | Configure | Plain | Register | Failed
_MESSAGE = Annotated[Message, Field(discriminator="type")]
_adapter = cache(TypeAdapter[Any])


async def body_of(request: Request, kind: Any) -> Any:
    return _parsed(await bytes_of(request, LARGEST_BODY) or b"{}", kind)


async def bytes_of(request: Request, largest: int) -> bytes:
    body = bytearray()
    with suppress(ClientDisconnect):
        async for part in request.stream():
            body += part
            if len(body) > largest:
                raise UsageError(f"the request is too large; the limit is {largest >> 20} MiB")
    return bytes(body)


def parse(text: str) -> Message:
    message: Message = _parsed(text, _MESSAGE)
    return message


def _parsed(text: str | bytes, kind: Any) -> Any:
    try:
        return _adapter(kind).validate_json(text)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(map(str, fault["loc"]))
        raise UsageError(
            f"malformed message: {place + ': ' * bool(place)}{fault['msg']}"[:300]
        ) from None
