"""What the vendors' requests have in common."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from switchscribe.core.errors import ModelError, UsageError
from switchscribe.meetings.host import Host
from switchscribe.server.refusals import ParameterError
from switchscribe.speakers.labelling import Labelling


class Parameters(BaseModel):
    """One that is not listed might change the result, and so is refused."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    vendor: ClassVar[str]

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
            why = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                why = f"this server stands in for {cls.vendor}, but cannot do this; leave it out"
            raise ParameterError(str(fault["loc"][0]), why) from None


@contextmanager
def blaming(parameter: str) -> Iterator[None]:
    try:
        yield
    except (UsageError, ModelError) as error:
        raise ParameterError(parameter, str(error)) from error


def labelling_for(host: Host, wanted: bool) -> Labelling:
    """The voices that are stored on the server are not these clients' to know."""
    mode = host.speakers("auto") if wanted else "off"
    (labelling := Labelling(mode, needed=True, known=())).start(host.engine)
    return labelling
