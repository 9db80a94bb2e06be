"""The measures' names, and the tables of one score."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from switchscribe.bench.metrics.counts import ErrorCounts, ratio
from switchscribe.bench.report.table import Table, percent
from switchscribe.bench.scoring import Errors, Score

MEASURES = {
    "MER": "mer",
    "WER": "wer",
    "CER": "cer",
    "PIER": "pier",
    "Terms, reference side": "terms.reference_side",
    "Terms, hypothesis side": "terms.hypothesis_side",
    "cpWER": "cpwer",
    "tcpWER": "tcpwer",
    "DER": "der",
}
CUTS = {
    "Precision": "cuts.precision",
    "Recall": "cuts.recall",
    "Switch recall": "cuts.switch_recall",
    "Purity": "cuts.purity",
    "Dropped": "cuts.dropped",
    "Wrong language": "cuts.wrong_language",
}


def part_of(score: Score, path: str) -> Any:
    return reduce(lambda found, name: getattr(found, name, None), path.split("."), score)  # type: ignore[arg-type,return-value]


def rate_of(score: Score, path: str) -> float | None:
    return getattr(part_of(score, path), "rate", None)


def with_kinds(counts: ErrorCounts) -> list[str]:
    """The rate, and its substitutions, deletions and insertions."""
    parts = counts.errors, counts.substitutions, counts.deletions, counts.insertions
    return [percent(ratio(part, counts.tokens)) for part in parts]


def change_table(before: Errors, after: Errors, of: str) -> Table:
    codes = sorted(before.by_language) * (len(before.by_language) > 1)
    pairs = [(f"  {c}", before.by_language[c], after.by_language.get(c)) for c in codes]
    rows = [
        [name, percent(old.rate), percent(new.rate if new else None), str(old.tokens)]
        for name, old, new in [("MER", before, after), *pairs]
    ]
    return Table(f"Errors on {of}, in percent", ["", "Before", "After", "Tokens"], rows)


def score_tables(score: Score) -> Iterator[Table]:
    rows = []
    for name, path in MEASURES.items():
        if isinstance(counts := part_of(score, path), ErrorCounts):
            languages = getattr(counts, "by_language", {})
            split = [(f"  {code}", own) for code, own in sorted(languages.items())] * (
                len(languages) > 1
            )
            rows += [
                [
                    label,
                    percent(own.rate),
                    *map(str, (own.substitutions, own.deletions, own.insertions, own.tokens)),
                ]
                for label, own in [(name, counts), *split]
            ]
    if terms := score.terms:
        rows.append(
            [
                "Terms recognised",
                percent(ratio(len(terms.recognised), len(terms.spoken))),
                "",
                "",
                "",
                str(len(terms.spoken)),
            ]
        )
    if rows:
        yield Table("Words", ["", "%", "S", "D", "I", "of"], rows)
    if der := score.der:
        parts = (
            percent(ratio(own, der.speech)) for own in (der.missed, der.false_alarm, der.confusion)
        )
        yield Table(
            "Speakers",
            ["", "%", "Missed", "False alarm", "Confused"],
            [["DER", percent(der.rate), *parts]],
        )
    if score.cuts:
        yield Table(
            "Segments, in percent",
            list(CUTS),
            [[percent(rate_of(score, path)) for path in CUTS.values()]],
            0,
        )
