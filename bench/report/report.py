"""All that a run found, and the files that it is written to."""

import csv
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from io import StringIO
from typing import Any

from switchscribe.bench.datasets.dataset import Dataset
from switchscribe.bench.report.findings import ALL, BREAKDOWNS, Findings, Group
from switchscribe.bench.report.published import published_tables
from switchscribe.bench.report.score_tables import CUTS, MEASURES, rate_of
from switchscribe.bench.report.table import Table, latex
from switchscribe.bench.report.tables import tables_of
from switchscribe.core.audio import clock
from switchscribe.formats.markdown import inert_markdown
from switchscribe.formats.table import inert_cell

VERSION = 1
COUNTS = "rate", "errors", "tokens", "substitutions", "deletions", "insertions"


@dataclass(frozen=True)
class Report:
    dataset: Dataset
    findings: Sequence[Findings]
    metric: str
    preset: str | None
    notes: Sequence[str]
    provenance: Mapping[str, Mapping[str, str]]

    @cached_property
    def tables(self) -> list[Table]:
        published = published_tables(self.preset, self.findings) if self.preset else ()
        return [*tables_of(self.findings, self.metric), *published]

    @property
    def summary(self) -> str:
        recordings = self.dataset.recordings
        models = dict.fromkeys(own.system.model for own in self.findings)
        return (
            f"{len(recordings)} recording{'s' * (len(recordings) > 1)}, "
            f"{clock(sum(own.duration for own in recordings))[:-2]} of audio, "
            f"{max(own.counts().tokens for own in self.findings):,} tokens; {', '.join(models)}"
        )

    @property
    def colophon(self) -> list[str]:
        return [
            f"{title.title()}: " + "; ".join(f"{name} {value}" for name, value in facts.items())
            for title, facts in self.provenance.items()
        ]

    def as_dict(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "dataset": self.dataset.name,
            "metric": self.metric,
            "notes": list(self.notes),
            **self.provenance,
            "recordings": [
                {
                    "name": own.name,
                    "duration": own.duration,
                    "languages": own.languages,
                    **own.attributes,
                }
                for own in self.dataset.recordings
            ],
            "systems": [_system(own, self.metric) for own in self.findings],
        }

    def json(self) -> str:
        return json.dumps(self.as_dict(), ensure_ascii=False, indent=1) + "\n"

    def markdown(self) -> str:
        above, below = (
            [*map(inert_markdown, own)] for own in ([self.summary, *self.notes], self.colophon)
        )
        tables = (own.markdown() for own in self.tables)
        return (
            "\n\n".join([f"# {inert_markdown(self.dataset.name)}", *above, *tables, *below]) + "\n"
        )

    def latex(self) -> str:
        remarks = [
            "These tables need the package booktabs.",
            self.dataset.name,
            self.summary,
            *self.notes,
            *self.colophon,
        ]
        comment = "\n".join(f"% {latex(own)}" for own in remarks)
        return "\n\n".join([comment, *(own.latex() for own in self.tables)]) + "\n"

    def csv(self) -> str:
        """A row for each system and group. That for all has every measure."""
        records = [record for own in self.findings for record in self._records(own)]
        text = StringIO("\ufeff")  # without it, Excel reads UTF-8 as the system's code page
        text.seek(1)
        table = csv.DictWriter(text, list(records[0]))
        table.writeheader()
        for record in records:
            table.writerow(
                {
                    k: inert_cell(v) if isinstance(v, str) else v and round(v, 6)
                    for k, v in record.items()
                }
            )
        return text.getvalue()

    def _records(self, findings: Findings) -> Iterator[dict[str, Any]]:
        score = findings.score()
        overall = {"speed": findings.speed, "segments": findings.segments} | {
            path.replace(".", "_"): rate_of(score, path) for path in (MEASURES | CUTS).values()
        }
        for group in _groups(findings):
            found, counts = findings.to_oracle(group), findings.counts(group)
            yield {
                **findings.system.facts,
                "by": group[0],
                "group": group[1],
                "metric": self.metric,
                **{name: getattr(counts, name) for name in COUNTS},
                **{
                    f"to_oracle{end}": getattr(found, name, None)
                    for name, end in (("value", ""), ("low", "_low"), ("high", "_high"))
                },
                **(overall if group == ALL else {}),
            }


def _groups(findings: Findings) -> list[Group]:
    return [ALL, *sorted(own for own in findings.blocks if own[0] in BREAKDOWNS)]


def _system(findings: Findings, metric: str) -> dict[str, Any]:
    def group(own: Group) -> dict[str, Any]:
        found = findings.to_oracle(own)
        return {
            "by": own[0],
            "group": own[1],
            **findings.counts(own).as_dict(),
            "to_oracle": found and asdict(found),
        }

    return {
        **findings.system.facts,
        "segments": findings.segments,
        "speed": findings.speed,
        "score": findings.score().as_dict(),
        "groups": list(map(group, _groups(findings))),
        "live": findings.latencies and findings.latencies.as_dict(),
        "recordings": {
            own.name: {name: getattr(getattr(score, metric), name) for name in COUNTS}
            for own, score in findings.scores
        },
    }
