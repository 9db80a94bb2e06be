"""How segments become words."""

from dataclasses import dataclass
from typing import Self

from switchscribe.core.errors import UsageError

WIDEST_BEAM = 16


@dataclass(frozen=True)
class Decoding:
    plain: bool = False  # each segment alone in its window, with no guards and no context
    beam: int = 1

    @classmethod
    def asked(cls, name: str, beam: int = 1) -> Self:
        if name.strip().lower() not in ("plain", "full"):
            raise UsageError(f"unknown decoding '{name}'; choose full or plain")
        if not 1 <= beam <= WIDEST_BEAM:
            raise UsageError(f"the beam must be from 1 to {WIDEST_BEAM}, not {beam}")
        return cls(name.strip().lower() == "plain", beam)

    def __str__(self) -> str:
        return ("plain" if self.plain else "full") + f", beam {self.beam}" * (self.beam > 1)


FULL = Decoding()
