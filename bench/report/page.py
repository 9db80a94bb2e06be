"""The report as one HTML file, which loads nothing and runs only its own script."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template

from switchscribe.bench.report.findings import Findings
from switchscribe.bench.report.report import Report
from switchscribe.bench.report.tables import label_columns, labels_of

STATIC = Path(__file__).parent / "static"
KINDS = {"substitutions": "substituted", "deletions": "deleted", "insertions": "inserted"}


def write_page(report: Report, timelines: Sequence[object], timeline_note: str) -> str:
    template, style, script = (
        (STATIC / f"page.{own}").read_text(encoding="utf-8") for own in ("html", "css", "js")
    )
    main, *others = report.tables
    columns = label_columns(report.findings)
    data = {
        "systems": [labels_of(own, columns) for own in report.findings],
        "recordings": timelines,
    }
    return Template(template).substitute(
        title=escape(report.dataset.name),
        summary=escape(report.summary),
        notes=_paragraphs(report.notes),
        main=main.html(_bars(report.findings)),
        timeline_note=escape(timeline_note),
        tables="\n".join(own.html() for own in others),
        colophon=_paragraphs(report.colophon),
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        style=style,
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _paragraphs(texts: Sequence[str]) -> str:
    return "".join(f'<p class="note">{escape(text)}</p>' for text in texts)


def _bars(every: Sequence[Findings]) -> list[str]:
    """Each system's errors by kind, with a mark at the oracle's."""
    widest = max(own.counts().rate or 0 for own in every) or 1

    def width(part: float, tokens: int) -> str:
        return f"{100 * part / max(tokens, 1) / widest:.2f}%"

    def bar(own: Findings) -> str:
        counts, oracle = own.counts(), own.oracle and own.oracle.counts()
        parts = (
            f'<i class="{name}" style="width:{width(getattr(counts, kind), counts.tokens)}"></i>'
            for kind, name in KINDS.items()
        )
        mark = f'<b style="left:{width(oracle.errors, oracle.tokens)}"></b>' if oracle else ""
        return f'<div class="bar">{"".join(parts)}{mark}</div>'

    key = "".join(
        f'<span class="key"><i class="{name}"></i>{name}</span>' for name in KINDS.values()
    )
    return [key, *map(bar, every)]
