"""What a sender may say on the socket."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.core.errors import UsageError

Short = Annotated[str, Field(max_length=200)]
LanguageNames = Annotated[list[Short], Field(max_length=100)]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Start(_Message):
    type: Literal["start"]
    sample_rate: int = SAMPLE_RATE
    channels: int = 1
    languages: LanguageNames | None = None
    speakers: Short | int | None = None
    meeting: Short | None = None
    secret: Short | None = None
    after: int = Field(0, ge=0)


class Gap(_Message):
    type: Literal["gap"]
    samples: int = Field(gt=0)
    reason: Short = "no audio"


class Configure(_Message):
    type: Literal["configure"]
    languages: LanguageNames


class Plain(_Message):
    type: Literal["flush", "stop"]


Message = Start | Gap | Configure | Plain
_ADAPTER = TypeAdapter[Message](Annotated[Message, Field(discriminator="type")])


def parse(text: str) -> Message:
    try:
        return _ADAPTER.validate_json(text)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        place = ".".join(map(str, fault["loc"]))
        raise UsageError(
            f"malformed message: {place + ': ' * bool(place)}{fault['msg']}"[:300]
        ) from None
