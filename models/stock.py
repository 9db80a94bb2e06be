"""Which models are on this machine, and fetching all that a run would need."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from switchscribe.models import activity, embedder
from switchscribe.models.backends import checked_kind
from switchscribe.models.catalogue import (
    AUTO,
    EXTRAS,
    NAMED,
    PRESETS,
    REMOTE,
    Routing,
    entry_of,
    model_name,
)
from switchscribe.models.hub import cached_file, cached_folder, hub_file, model_folder
from switchscribe.models.pace import LIVE_CHOICES

FOR_SPEAKERS = {"speakers' turns": activity.SOURCE, "speakers' voices": embedder.DEFAULT}


@dataclass(frozen=True)
class Item:
    name: str
    kind: str
    source: str
    stored_bytes: int | None  # None if it is not here
    lacking_extra: bool = False


def stock(others: Sequence[str] = ()) -> Iterator[Item]:
    """Those that have names, and these. It does not touch the network."""
    of_presets = (name for routes in PRESETS.values() for name in routes.values())
    for name in dict.fromkeys([*NAMED, *of_presets, *others]):
        entry, remote = entry_of(name), REMOTE.fullmatch(name)
        kind = entry.kind if entry else "remote" if remote else ""
        folder = None if remote else cached_folder(name)
        size = folder and sum(own.stat().st_size for own in folder.rglob("*") if own.is_file())
        lacking = not all(map(find_spec, EXTRAS.get(entry.kind, ()) if entry else ()))
        yield Item(name, kind, entry.repository if entry else name, size or None, lacking)
    for name, source in FOR_SPEAKERS.items():
        file = cached_file(*source)
        yield Item(name, "onnx", source[0], file.stat().st_size if file else None)


def needs(
    routings: Sequence[Routing],
    languages: Sequence[str],
    language_model: str,
    speakers: Sequence[str],
) -> dict[str, Callable[[], Path]]:
    """By name, what fetches each. `speakers` are some of FOR_SPEAKERS."""
    wanted: dict[str, list[str]] = {model_name(language_model): []}
    for routing in routings:
        for name in LIVE_CHOICES * (routing.rest == AUTO):
            wanted.setdefault(name, [])
        for name, routed in routing.models.items():
            own = list(languages) if name == routing.rest else routed
            earlier = wanted.get(name, own)
            wanted[name] = [*earlier, *own] if earlier and own else []  # none means all
    local = {name: own for name, own in wanted.items() if not REMOTE.fullmatch(name)}
    return {name: partial(_fetch, name, own) for name, own in local.items()} | {
        name: partial(hub_file, *FOR_SPEAKERS[name]) for name in speakers
    }


def _fetch(name: str, languages: Sequence[str]) -> Path:
    kind, folder = checked_kind(name), model_folder(name)
    if kind == "ctc":
        from switchscribe.models.backends.ctc import adapters_of

        adapters_of(name, folder, languages)
    return folder
