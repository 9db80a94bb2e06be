"""From a data set and its systems to a report."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from switchscribe.bench import latency
from switchscribe.bench.ablation import provenance
from switchscribe.bench.ablation.cache import Cache
from switchscribe.bench.ablation.export import export
from switchscribe.bench.ablation.runner import Result, Runner, Verdict
from switchscribe.bench.ablation.spreading import results_of
from switchscribe.bench.ablation.systems import ORACLE, System
from switchscribe.bench.clips import Hypotheses, clip_name
from switchscribe.bench.datasets.dataset import Dataset, Recording
from switchscribe.bench.metrics.comparison import Comparison
from switchscribe.bench.metrics.interest import Terms
from switchscribe.bench.metrics.speakers import can_score_speakers
from switchscribe.bench.metrics.tokens import Metric
from switchscribe.bench.report.findings import Findings
from switchscribe.bench.report.page import write_page
from switchscribe.bench.report.report import Report
from switchscribe.bench.report.timelines import Timelines
from switchscribe.bench.scoring import measure
from switchscribe.cluster import Cluster
from switchscribe.core.errors import InputError
from switchscribe.core.segments import Segment
from switchscribe.disk import write_atomically
from switchscribe.formats import render, suffix
from switchscribe.formats.readers import read_annotations
from switchscribe.speakers.labelling import Labelling


class Study:
    """Making it reads every file that was named, so that a fault shows before the work starts."""

    def __init__(
        self,
        dataset: Dataset,
        systems: Sequence[System],
        output: Path,
        metric: Metric,
        terms: Terms | None,
        page_hours: float,
    ) -> None:
        self._dataset, self._output, self._metric, self._terms = dataset, output, metric, terms
        self._findings = {system: Findings(system) for system in systems}
        self._timelines = Timelines(dataset.recordings, page_hours)
        self._cut: dict[System, list[tuple[Recording, Sequence[Segment]]]] = defaultdict(list)
        self._setups: dict[str, str] = {}
        self._refusals: list[str] = []
        self._spread = False
        references = {own.name: own.reference for own in dataset.recordings}
        if not any(own.text for own in references.values()):
            raise InputError(f"the references of {dataset.name} hold no words")
        files = {
            own: read_annotations(own.source) for own in systems if isinstance(own.source, Path)
        }
        self._ready = {
            own.cuts: {name: held.of(name, len(references) == 1).cuts for name in references}
            for own, held in files.items()
            if own.kind == "ready"
        }
        self._outside = {
            own: Hypotheses(held).for_all(references)
            for own, held in files.items()
            if own.kind == "outside"
        }

    @property
    def total_s(self) -> float:
        runs = len(self._findings) - len(self._outside)
        return runs * sum(own.duration for own in self._dataset.recordings)

    def run(
        self,
        labelling: Labelling,
        running: Mapping[str, Any],
        advance: Callable[[float], object],
        cluster: Cluster | None = None,
    ) -> None:
        """`advance` is told of each further number of seconds that is done."""
        recordings, cache = self._dataset.recordings, Cache(self._output / "cache")
        inside = (own for own in self._findings if own not in self._outside)
        self._spread = cluster is not None
        for model, group in groupby(inside, lambda own: own.model):
            systems = list(group)
            load = partial(Runner, systems, recordings, self._ready, labelling, running, cache)
            for found in results_of(load, recordings, cluster):
                if isinstance(found, Verdict):
                    self._setups[model] = found.setup
                    self._refusals += found.refusals
                    for system in (own for own in self._findings if own.model == model):
                        self._findings[system].lacking = found.lacking
                    for _ in found.refusals:
                        advance(sum(own.duration for own in recordings))
                else:
                    self._add(systems[found.system], recordings[found.recording], found.result)
                    advance(recordings[found.recording].duration)
        for system, hypotheses in self._outside.items():
            for recording in recordings:
                theirs = hypotheses[recording.name]
                self._add(system, recording, Result(theirs, theirs.cuts if theirs.timed else []))

    def export(self) -> list[Path]:
        """A folder for each way of cutting. Where the language's being given alters it, two."""
        folders = (
            export(own.cuts, cut, self._output / "segments")
            for own, cut in self._cut.items()
            if not (own.live or own.kind == "outside")
        )
        return list(dict.fromkeys(folders))

    def report(self, preset: str | None) -> Report:
        every = list(self._findings.values())
        oracles = [own for own in every if own.system.kind == ORACLE]
        for own in every:
            own.oracle = max(
                oracles, key=lambda oracle: _likeness(own.system, oracle.system), default=None
            )
        facts = {
            "run": {"date": date.today().isoformat(), **self._setups},
            "hardware": provenance.hardware(),
            "versions": provenance.versions(),
        }
        lacks = [
            f"{own.system.model} lacks {', '.join(own.lacking)}" for own in every if own.lacking
        ]
        notes = [
            *self._dataset.notes,
            *(f"A dash stands where {why}." for why in dict.fromkeys(self._refusals + lacks)),
            *["There is no oracle, since not all references have times."] * (not oracles),
            *["Times are those of single workers on Ray, not of the hardware named."]
            * self._spread,
        ]
        report = Report(self._dataset, every, self._metric, preset, notes, facts)
        systems = list(self._findings)
        for system in self._outside:
            self._findings[system].system = replace(system, cuts=self._cuts_used(system))
        forms = {
            "json": report.json(),
            "csv": report.csv(),
            "md": report.markdown(),
            "tex": report.latex(),
        }
        forms["html"] = write_page(report, self._timelines.data(systems), self._timelines.note)
        for ending, text in forms.items():
            write_atomically(self._output / f"report.{ending}", text)
        return report

    def _add(self, system: System, recording: Recording, result: Result) -> None:
        heard = recording.released[str(system.source)] if system.kind == "released" else recording
        reference = heard.reference if heard.reference.text else recording.reference
        findings = self._findings[system]
        known = tuple(own for own in reference.utterances if own.language not in findings.lacking)
        reference = replace(reference, utterances=known)
        comparison = Comparison(reference, result.hypothesis, recording.languages)
        # Live labels are provisional, and a clip has only one speaker.
        hypotheses = self._outside.get(system, {"": result.hypothesis}).values()
        labelled = not (system.live or self._dataset.clips) and can_score_speakers(
            [reference], hypotheses
        )
        score = measure(comparison, self._terms, result.cuts, labelled=labelled)
        findings.add(
            recording,
            replace(score, cuts=None) if self._dataset.clips else score,
            comparison,
            self._metric,
        )
        findings.segments += len(result.cuts)
        findings.seconds += result.seconds or 0
        if result.arrivals:
            timed = latency.measure(
                latency.Reference.beside(recording.audio, reference), result.arrivals
            )
            findings.latencies = findings.latencies + timed if findings.latencies else timed
        self._timelines.add(system, recording, result.cuts, comparison, self._metric)
        self._cut[system].append((heard, result.cuts))
        if result.transcript:
            path = self._output / "transcripts" / system.slug / (recording.name + suffix("seglst"))
            write_atomically(path, render(result.transcript, "seglst"))

    def _cuts_used(self, outside: System) -> str:
        """Whose clips it was given, if it shows."""

        def clips(system: System) -> set[str]:
            return {clip_name(own.name, cut) for own, cuts in self._cut[system] for cut in cuts}

        theirs = clips(outside)
        alike = (
            own
            for own in self._findings
            if own not in self._outside and theirs and theirs <= clips(own)
        )
        return next(alike, outside).cuts


def _likeness(system: System, oracle: System) -> tuple[bool, ...]:
    """A system is measured by its own model on the reference's cuts, with the languages given."""
    same = system.decoding == oracle.decoding, system.decoding.beam == oracle.decoding.beam
    return system.model == oracle.model, oracle.given, *same
