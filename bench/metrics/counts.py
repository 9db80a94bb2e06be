"""Counts that add up, so that rates are pooled and never averaged."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

Key = TypeVar("Key", bound=Hashable)


class Additive:
    """For a dataclass whose fields all add up. One that is None was not measured."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(_added, vars(self).values(), vars(other).values()))

    def as_dict(self) -> dict[str, Any]:
        """For JSON: the fields, and what follows from them."""
        derived = [name for name in ("rate", "errors") if hasattr(self, name)]
        return {name: _plain(getattr(self, name)) for name in (*derived, *vars(self))}


def _added(one: Any, other: Any) -> Any:
    if one is None or other is None:
        return other if one is None else one
    if isinstance(one, dict):
        return {key: _added(one.get(key), other.get(key)) for key in one | other}
    return one | other if isinstance(one, frozenset) else one + other


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(own) for key, own in value.items()}
    if isinstance(value, frozenset):
        return sorted(value)
    return value.as_dict() if isinstance(value, Additive) else value


@dataclass(frozen=True)
class ErrorCounts(Additive):
    tokens: int = 0  # in the reference
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @property
    def rate(self) -> float | None:
        return ratio(self.errors, self.tokens)

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions


@dataclass(frozen=True)
class Share(Additive):
    part: float = 0
    whole: float = 0

    @property
    def rate(self) -> float | None:
        return ratio(self.part, self.whole)


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def pooled(keyed: Iterable[tuple[Key, ErrorCounts]]) -> dict[Key, ErrorCounts]:
    sums: dict[Key, ErrorCounts] = {}
    for key, counts in keyed:
        sums[key] = sums[key] + counts if key in sums else counts
    return sums
