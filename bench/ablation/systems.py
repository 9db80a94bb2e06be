"""The rows of an ablation."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Literal

from switchscribe.bench.datasets.dataset import Dataset
from switchscribe.core.errors import UsageError
from switchscribe.decoding import FULL, Decoding
from switchscribe.segmenters.lookup import Choice, name_of, segmenter_of, settings_of

ORACLE, OURS = "oracle", "language"
USUAL = OURS, "pyannote", "pyannote:merge=speaker", "pause", "fixed"
REBUILT = " (rebuilt)"
PLAIN = Decoding(plain=True)

Kind = Literal["oracle", "segmenter", "ready", "released", "outside"]


@dataclass(frozen=True)
class System:
    cuts: str  # what they are called
    kind: Kind
    model: str = ""
    given: bool = True  # whether it is told the languages
    decoding: Decoding = PLAIN
    live: bool = False
    source: Choice | Path = field(default="", compare=False)  # a segmenter, or files

    @property
    def facts(self) -> dict[str, str]:
        outside = self.kind == "outside"
        return {
            "cuts": self.cuts,
            "model": self.model,
            "language": "" if outside else "given" if self.given else "detected",
            "decoding": "" if outside else "live" if self.live else str(self.decoding),
        }

    @property
    def slug(self) -> str:
        """For a folder."""
        return "_".join(slug_of(own) for own in self.facts.values() if own)


def slug_of(text: str) -> str:
    return re.sub(r"[^\w.=]+", "-", text).strip("-.")[-80:]


@dataclass(frozen=True)
class Plan:
    """What is left empty takes its default."""

    models: Sequence[str]
    segmenters: Sequence[Choice] = ()
    sweeps: Sequence[str] = ()
    language_modes: Sequence[str] = ()
    decodings: Sequence[str] = ()
    beams: Sequence[int] = ()
    modes: Sequence[str] = ()
    ready: Mapping[str, Path] = field(default_factory=dict)
    outside: Mapping[str, Path] = field(default_factory=dict)
    terms: Sequence[str] = ()

    def check(self) -> None:
        """Before a data set is downloaded."""
        for values, known, what in (
            (self.language_modes, ("given", "detected"), "language mode"),
            (self.modes, ("file", "live"), "mode"),
        ):
            if unknown := [own for own in values if own not in known]:
                raise UsageError(f"unknown {what} '{unknown[0]}'; choose {' or '.join(known)}")
        self._decodings()
        for choice in self._swept(self.segmenters or USUAL):
            segmenter = segmenter_of(choice)
            if _is_oracle(choice) and str(choice).lower() != ORACLE:
                raise UsageError(
                    "the oracle is what the others are measured by, and takes no settings"
                )
            if "live" in self.modes and not _is_oracle(choice):
                segmenter.live()
                if not isinstance(choice, str):
                    raise UsageError(f"to run live, give {name_of(choice)} as FILE.py:NAME")

    def systems(self, dataset: Dataset, preset: bool) -> list[System]:
        """For each model, the oracle comes first."""
        timed = all(own.reference.timed for own in dataset.recordings)
        if not timed and any(map(_is_oracle, self.segmenters)):
            raise UsageError(
                f"the oracle needs references with times, and {dataset.name} has others"
            )
        known = all(own.languages for own in dataset.recordings)
        if "given" in self.language_modes and not known:
            raise UsageError("some references do not say their languages; give those with -l")
        ways = [own == "given" for own in self.language_modes] or [False, *[True] * known]
        both = self.language_modes or preset or dataset.clips
        cutters = list(self._cutters(dataset, timed))
        systems, rebuilt = [], REBUILT * dataset.rebuilt
        for model in self.models:
            for cutter, decoding in product(cutters, self._decodings()):
                if "file" in (self.modes or ["file"]) or cutter.kind != "segmenter":
                    own = (
                        sorted(ways, reverse=True)[: None if both else 1]
                        if cutter.kind == ORACLE
                        else ways
                    )
                    systems += [
                        replace(cutter, model=model, given=way, decoding=decoding) for way in own
                    ]
            if not self.decodings and "file" in (self.modes or ["file"]):
                systems.append(
                    System(OURS + rebuilt, "segmenter", model, max(ways), FULL, source=OURS)
                )
            systems += [
                replace(cutter, model=model, given=way, decoding=FULL, live=True)
                for cutter, way in product(cutters, ways if self.language_modes else [max(ways)])
                if "live" in self.modes and cutter.kind == "segmenter"
            ]
        outside = [
            System("its own", "outside", name, source=path) for name, path in self.outside.items()
        ]
        return list(dict.fromkeys(systems + outside))

    def _cutters(self, dataset: Dataset, timed: bool) -> Iterator[System]:
        chosen = self._swept(
            self.segmenters or (() if dataset.clips and not self.sweeps else USUAL)
        )
        labels = [own if isinstance(own, str) else name_of(own) for own in chosen]
        if timed:
            yield System(ORACLE, "oracle", source=ORACLE)
        for number, (label, choice) in enumerate(zip(labels, chosen, strict=True), 1):
            if label.lower() != ORACLE:
                # Two functions or objects may have one name.
                alike = not isinstance(choice, str) and labels.count(label) > 1
                yield System(
                    label + f" {number}" * alike + REBUILT * dataset.rebuilt,
                    "segmenter",
                    source=choice,
                )
        yield from (System(name, "ready", source=path) for name, path in self.ready.items())
        released = [set(own.released) for own in dataset.recordings]
        for method in sorted(set.intersection(*released)):
            yield System(f"{method} (released)", "released", source=method)

    def _decodings(self) -> list[Decoding]:
        named = {"plain": PLAIN, "full": FULL, "verbatim": Decoding(verbatim=True)}
        named["terms"] = Decoding(terms=tuple(self.terms))
        names = [name.lower() for name in self.decodings or ["plain"]]
        if unknown := [name for name in names if name not in named]:
            raise UsageError(f"unknown decoding '{unknown[0]}'; choose from {', '.join(named)}")
        if "terms" in names and not self.terms:
            raise UsageError("--decoding terms needs the list, with --terms FILE")
        beams = [Decoding.asked(beam=own).beam for own in self.beams or [1]]
        return [replace(named[name], beam=beam) for name, beam in product(names, beams)]

    def _swept(self, choices: Sequence[Choice]) -> list[Choice]:
        """`max=10,20` is for every segmenter that has the setting; `pause:max=10,20` for one."""
        swept = list(choices)
        for sweep in self.sweeps:
            if not (found := re.fullmatch(r"(?:([^=]+):)?\s*(\w+)\s*=(.*[^\s,].*)", sweep)):
                raise UsageError(f"'{sweep}' is no sweep; write it as in pause:max=10,20,30")
            only, key, values = found[1], found[2], re.findall(r"[^\s,]+", found[3])
            swept += [only] if only and only not in map(name_of, swept) else []
            takers = [
                own
                for own in swept
                if isinstance(own, str)
                and (
                    name_of(own) == only
                    if only
                    else key in settings_of(own) and not _is_oracle(own)
                )
            ]
            if not takers:
                raise UsageError(f"no segmenter of this run has the setting '{key}' to sweep")
            swept = [
                variant
                for own in swept
                for variant in (
                    [f"{own}{',' if '=' in str(own) else ':'}{key}={v}" for v in values]
                    if own in takers
                    else [own]
                )
            ]
        return swept


def _is_oracle(choice: Choice) -> bool:
    return name_of(choice).lower() == ORACLE
