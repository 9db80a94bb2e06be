"""How segments become words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from switchscribe.core.errors import UsageError
from switchscribe.models.engine import Engine
from switchscribe.models.recogniser import Can

WIDEST_BEAM = 16


@dataclass(frozen=True)
class Decoding:
    plain: bool = False  # each segment alone in its window, with no guards and no context
    beam: int = 1
    terms: tuple[str, ...] = ()
    verbatim: bool = False
    prompt: str = ""  # a user's, in the style that is wanted
    temperature: float = 0.0

    @classmethod
    def asked(
        cls, name: str = "full", beam: int = 1, terms: Sequence[str] = (), verbatim: bool = False
    ) -> Self:
        if name.strip().lower() not in ("plain", "full"):
            raise UsageError(f"unknown decoding '{name}'; choose full or plain")
        if not 1 <= beam <= WIDEST_BEAM:
            raise UsageError(f"the beam must be from 1 to {WIDEST_BEAM}, not {beam}")
        if (plain := name.strip().lower() == "plain") and (terms or verbatim):
            raise UsageError("plain decoding takes neither --terms nor --verbatim; use full")
        return cls(plain, beam, tuple(terms), verbatim)

    def check(self, engine: Engine, languages: Sequence[str] = ()) -> None:
        """For these languages, or all that the engine has."""
        for own in dict.fromkeys(
            map(engine.recogniser_for, languages or engine.recogniser.languages)
        ):
            if self.terms and Can.TERMS not in own.can:
                cure = "only a Whisper with --backend torch can"
                raise UsageError(f"{own.name} ({own.setup}) cannot take terms; {cure}")
            if self.beam > 1 and Can.BEAM not in own.can:
                raise UsageError(f"{own.name} has no beam search; leave out --beam")
            if self.prompt and Can.PROMPT not in own.can:
                raise UsageError(f"{own.name} cannot take a prompt; leave that out")
            if self.temperature and Can.TEMPERATURE not in own.can:
                raise UsageError(f"{own.name} ({own.setup}) decodes only at temperature 0")

    def __str__(self) -> str:
        name = "plain" if self.plain else "verbatim" if self.verbatim else "full"
        return name + ", terms" * bool(self.terms) + f", beam {self.beam}" * (self.beam > 1)


FULL = Decoding()
