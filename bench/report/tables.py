"""The tables of an ablation, with a row for each system."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import attrgetter

import numpy as np

from switchscribe.bench.report.findings import BREAKDOWNS, Findings, Group, Ratio
from switchscribe.bench.report.score_tables import CUTS, MEASURES, rate_of, with_kinds
from switchscribe.bench.report.table import NOTHING, Cell, Table, percent

TO_ORACLE = "× oracle is the ratio of the error rates, with the 95% interval of a paired bootstrap."
STAND_IN = {"pause": "pause (stand-in for SHAS)"}
LIVE = {"First shown": "first_shown", "Final": "final", "Turn's end": "turn_end"}


def label_columns(every: Sequence[Findings]) -> list[str]:
    """The cuts, and whatever else the systems differ in."""
    facts = [own.system.facts for own in every]
    return [key for key in facts[0] if key == "cuts" or len({own[key] for own in facts}) > 1]


def labels_of(findings: Findings, columns: Sequence[str]) -> list[str]:
    facts = findings.system.facts
    return [
        STAND_IN.get(facts[key], facts[key]) if key == "cuts" else facts[key] for key in columns
    ]


def by_system(
    title: str,
    every: Sequence[Findings],
    header: Sequence[str],
    cells: Callable[[Findings], Sequence[Cell | str]],
    note: str = "",
    sparse: bool = True,
) -> Table:
    """If `sparse`, rows and columns with no figure are left out."""
    columns, rows = label_columns(every), [(own, cells(own)) for own in every]
    kept = [
        index
        for index in range(len(header))
        if not sparse or any(row[index] != NOTHING for _, row in rows)
    ]
    body = [
        [*labels_of(own, columns), *(row[index] for index in kept)]
        for own, row in rows
        if not sparse or set(row) != {NOTHING}
    ]
    return Table(
        title,
        [*map(str.title, columns), *(header[index] for index in kept)],
        body,
        len(columns),
        note,
    )


def tables_of(every: Sequence[Findings], metric: str) -> Iterator[Table]:
    """The first has a row for each system."""
    name, scores = metric.upper(), {own.system: own.score() for own in every}

    def main(own: Findings) -> list[str]:
        speed = NOTHING if own.speed is None else f"{own.speed:.1f}"
        return [*with_kinds(own.counts()), _ratio(own.to_oracle()), speed]

    def rates(paths: Mapping[str, str]) -> Callable[[Findings], list[str]]:
        return lambda own: [percent(rate_of(scores[own.system], path)) for path in paths.values()]

    note = f"In percent of the reference. {TO_ORACLE} Speed leaves out the loading of models."
    yield by_system(
        "Errors", every, [name, "S", "D", "I", "× oracle", "× real time"], main, note, sparse=False
    )
    others = [
        by_system(
            "The cuts",
            every,
            ["Segments", *CUTS],
            lambda own: [str(own.segments or NOTHING), *rates(CUTS)(own)],
            "Precision and the recalls are in percent of cuts, and the rest of speech time.",
        ),
        by_system("All measures", every, list(MEASURES), rates(MEASURES), "In percent."),
        by_system(
            "Live",
            every,
            [*LIVE, "Partials changed", "Words taken back"],
            _live,
            "Mean seconds from a word's end, with the 95th percentile; then percent of partials, "
            "and of final words.",
        ),
    ]
    yield from (table for table in others if table.rows)
    for kind in BREAKDOWNS:
        groups = sorted(
            {g for own in every for g in own.blocks if g[0] == kind and own.counts(g).tokens}
        )
        if len(groups) > 1 or (groups and any(own.lacking for own in every)):
            yield _breakdown(f"{name} by {kind}", every, groups)


def _breakdown(title: str, every: Sequence[Findings], groups: Sequence[Group]) -> Table:
    def cell(own: Findings, group: Group) -> Cell:
        found = own.to_oracle(group)
        return Cell(percent(own.counts(group).rate), f"× {_ratio(found)}" if found else "")

    header = [value for _, value in groups]
    return by_system(
        title,
        every,
        header,
        lambda own: [cell(own, group) for group in groups],
        "In percent, with the ratio to the oracle and its 95% interval.",
    )


def _ratio(found: Ratio | None) -> str:
    if not found:
        return NOTHING
    return f"{found.value:.2f}" + (f" [{found.low:.2f}, {found.high:.2f}]" if found.high else "")


def _live(findings: Findings) -> list[Cell | str]:
    if not (found := findings.latencies):
        return [NOTHING] * (len(LIVE) + 2)
    times = (
        f"{np.mean(own):.2f} ({np.percentile(own, 95):.2f})" if own else NOTHING
        for own in attrgetter(*LIVE.values())(found)
    )
    return [*times, percent(found.revising.rate), percent(found.erased.rate)]
