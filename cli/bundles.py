"""Groups of options that commands take together."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from switchscribe.cli import options
from switchscribe.models.catalogue import DEFAULT_LANGUAGE_MODEL

if TYPE_CHECKING:
    from switchscribe.server.listener import Listener


@dataclass(frozen=True)
class Models:
    """The engine's keywords, but for those of translation."""

    speaker_model: options.SpeakerModel = None
    language_model: Annotated[
        str, Option(metavar="MODEL", help="The Whisper that tells where each language is spoken.")
    ] = DEFAULT_LANGUAGE_MODEL
    backend: Annotated[
        str | None,
        Option(
            metavar="torch|faster-whisper", help="What runs Whisper. It follows from the model."
        ),
    ] = None
    device: options.Device = "auto"
    precision: Annotated[
        str,
        Option(
            metavar="NAME",
            help="int8, float8, bfloat16, float16 or float32. "
            "auto is int8 on a CPU and bfloat16 on a GPU.",
        ),
    ] = "auto"

    @property
    def flags(self) -> list[str]:
        """Those that differ from their defaults, as another process is to be given them."""
        changed = (own for own in vars(self).items() if own[1] != getattr(Running, own[0]))
        return [f"--{name.replace('_', '-')}={value}" for name, value in changed]


@dataclass(frozen=True)
class Running(Models):
    """All of them."""

    translate_url: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="A chat endpoint that translates instead of Whisper, as http://localhost:8000/v1. "
            "Sentences are sent there, with any key in SWITCHSCRIBE_TRANSLATE_KEY.",
        ),
    ] = None
    translate_model: Annotated[
        str | None, Option(metavar="NAME", help="The model to ask for at that endpoint.")
    ] = None


@dataclass(frozen=True)
class Serving:
    host: Annotated[
        str,
        Option(
            metavar="ADDRESS",
            help="Where to listen. Off loopback, as with 0.0.0.0, it uses TLS and needs the token.",
        ),
    ] = "127.0.0.1"
    token: options.Token = None
    cert: Annotated[
        Path | None, Option(metavar="FILE", help="A PEM certificate, instead of a self-signed one.")
    ] = None
    key: Annotated[Path | None, Option(metavar="FILE", help="Its key, if that is apart.")] = None

    def listener(self, port: int, data: Path) -> "Listener":
        from switchscribe.server.listener import Listener

        return Listener.open(self.host, port, data, self.token, self.cert, self.key)


def bundled(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer the fields of each parameter that is a dataclass, in its place."""
    parameters = inspect.signature(command).parameters.values()
    bundles: dict[str, Any] = {
        own.name: (own.annotation, inspect.signature(own.annotation).parameters)
        for own in parameters
        if isinstance(own.annotation, type) and is_dataclass(own.annotation)
    }

    @wraps(command)
    def run(**given: Any) -> None:
        for name, (kind, fields) in bundles.items():
            given[name] = kind(**{field: given.pop(field) for field in fields})
        command(**given)

    shown = [
        field.replace(kind=field.KEYWORD_ONLY)
        for own in parameters
        for field in (bundles[own.name][1].values() if own.name in bundles else [own])
    ]
    run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    run.__annotations__ = {own.name: own.annotation for own in shown}
    return run
