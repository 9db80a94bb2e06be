"""The blocking Python call of an ablation, which the command wraps."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, cast, get_args

from switchscribe.bench.ablation.study import Study
from switchscribe.bench.ablation.systems import Plan
from switchscribe.bench.datasets import Selection
from switchscribe.bench.metrics.interest import Terms
from switchscribe.bench.metrics.tokens import Metric
from switchscribe.bench.report.published import METRICS
from switchscribe.bench.report.report import Report
from switchscribe.cluster import Cluster
from switchscribe.core.errors import UsageError, say_once
from switchscribe.core.languages import Languages
from switchscribe.jobs import prepare_folder
from switchscribe.models.catalogue import AUTO, DEFAULT_LANGUAGE_MODEL, JOINT, ROUTE, Routing
from switchscribe.segmenters.lookup import Choice
from switchscribe.speakers.labelling import Labelling
from switchscribe.terms import terms_of

Location = str | os.PathLike[str]
Listed = str | Iterable[str] | None
Named = Mapping[str, Location] | Iterable[str] | None
Progress = Callable[[float], AbstractContextManager[Callable[[float], object]]]


def run(
    dataset: Location | None = None,
    output: Location = "bench-results",
    *,
    segmenters: str | Iterable[Choice] | None = None,
    models: Listed = None,
    devices: Listed = None,
    languages: Listed = None,
    language_modes: Listed = None,
    modes: Listed = None,
    decoding: Listed = None,
    beam: int | str | Iterable[int | str] | None = None,
    sweep: Listed = None,
    cuts: Named = None,
    hypotheses: Named = None,
    references: Location | None = None,
    terms: Location | Iterable[str] | None = None,
    preset: str | None = None,
    split: str | None = None,
    full_length: bool = False,
    metric: str | None = None,
    export: bool = False,
    page_hours: float = 3,
    speakers: str | int = "auto",
    ray: str | None = None,
    workers: int | None = None,
    progress: Progress = lambda total_s: nullcontext(lambda seconds: None),
    **running: Any,
) -> Report:
    """The options are those of `switchscribe bench`. The report's files are written too."""
    source, folder = os.fspath(dataset or preset or ""), Path(output)
    if not source:
        raise UsageError("name a data set: a folder, a manifest, demo, muscat or cs-dialogue")
    preset, metric = _one_of(preset, METRICS, "preset"), _one_of(metric, get_args(Metric), "metric")
    plan = Plan(
        _models(_listed(models), "small" if source == "demo" else AUTO),
        _segmenters(segmenters),
        [sweep] if isinstance(sweep, str) else list(sweep or ()),
        _listed(language_modes, lower=True),
        _listed(decoding),
        _beams(beam),
        _listed(modes, lower=True),
        _named(cuts),
        _named(hypotheses),
        terms_of(terms),
    )
    plan.check()
    cluster = Cluster.asked(
        ray, workers, running.get("device", "auto"), running.get("precision", "auto")
    )
    if cluster and "live" in _listed(modes, lower=True):
        raise UsageError("live rows are timed, and need a machine to themselves; leave out --ray")
    # Nobody's enrolled voice is to bear on a benchmark, or to be named in its results.
    labelling = Labelling.asked(speakers, folder / "cache", running.get("speaker_model"))
    listed = Terms(plan.terms) if plan.terms else None
    codes, reference_path = (
        Languages.parse(languages).codes,
        Path(references) if references else None,
    )
    found = Selection(
        source, reference_path, codes, _listed(devices), split, full_length, folder
    ).load()
    preset = preset or found.preset
    if preset and metric not in (None, METRICS[preset]):
        raise UsageError(
            f"the figures of {preset} are {METRICS[preset]}, so the metric cannot be {metric}"
        )
    counted = cast(Metric, metric or METRICS.get(preset or "", "mer"))
    study = Study(found, plan.systems(found, bool(preset)), folder, counted, listed, page_hours)
    prepare_folder(folder)
    with cluster.connected() if cluster else nullcontext(), progress(study.total_s) as advance:
        study.run(labelling, {"language_model": DEFAULT_LANGUAGE_MODEL} | running, advance, cluster)
    for exported in study.export() if export else ():
        say_once(f"segments are in {exported}")
    return study.report(preset)


def _models(given: list[str], usual: str) -> list[str]:
    """A route that stands alone holds for each model that has none of its own."""
    routes = [
        own for own in given if JOINT not in own and ROUTE.fullmatch(own) and not os.path.isdir(own)
    ]
    models = [own for own in given if own not in routes] or [usual]
    return list(
        dict.fromkeys(Routing.parse([own, *routes * (JOINT not in own)]).spelled for own in models)
    )


def _one_of(given: str | None, known: Iterable[str], what: str) -> str | None:
    if given and given.lower() not in known:
        raise UsageError(f"unknown {what} '{given}'; choose from {', '.join(known)}")
    return given and given.lower()


def _listed(given: Listed, lower: bool = False) -> list[str]:
    text = given if isinstance(given, str) else ",".join(map(str, given or ()))
    return list(filter(None, map(str.strip, (text.lower() if lower else text).split(","))))


def _segmenters(given: str | Iterable[Choice] | None) -> list[Choice]:
    """A comma begins another segmenter, unless a setting follows it."""
    choices: list[Choice] = []
    for own in [given] if isinstance(given, str) else given or ():
        choices += (
            filter(None, map(str.strip, re.split(r",(?!\s*\w+\s*=)", own)))
            if isinstance(own, str)
            else [own]
        )
    return choices


def _beams(given: int | str | Iterable[int | str] | None) -> list[int]:
    widths = _listed(map(str, [given] if isinstance(given, int | str) else given or ()))
    if not all(own.isdecimal() for own in widths):
        raise UsageError(f"'{','.join(widths)}' is no list of beam widths; write it as in 1,5")
    return list(map(int, widths))


def _named(given: Named) -> dict[str, Path]:
    """From NAME=PATH, or from a path, whose last part is then the name."""
    if isinstance(given, Mapping):
        return {name: Path(path) for name, path in given.items()}
    named: dict[str, Path] = {}
    for own in map(os.fspath, [given] if isinstance(given, str | os.PathLike) else given or ()):
        name, path = (
            own.split("=", 1)
            if "=" in own and not os.path.exists(own)
            else (Path(own).resolve().stem, own)
        )
        if named.setdefault(name, Path(path).expanduser()) != Path(path).expanduser():
            raise UsageError(f"two are named '{name}'; tell them apart, as in NAME={path}")
    return named
