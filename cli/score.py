"""`switchscribe score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from switchscribe.cli import options


def score(
    reference: Annotated[Path, Argument(readable=False, help="A file, or a folder of them.")],
    hypothesis: Annotated[Path, Argument(readable=False, help="Likewise, with the same names.")],
    languages: options.ReferenceLanguages = None,
    terms: options.Terms = None,
    as_json: Annotated[bool, Option("--json", help="Print every count as JSON.")] = False,
) -> None:
    """Measure a transcript against a reference. No model is loaded."""
    import gc
    import json

    gc.disable()  # it would go through the tokens again and again, and find nothing to free

    from switchscribe.bench import scoring
    from switchscribe.bench.report.score_tables import score_tables
    from switchscribe.cli.terminal import print_result, print_tables

    found = scoring.score(reference, hypothesis, languages, terms)
    if as_json:
        print_result(json.dumps(found.as_dict(), ensure_ascii=False, indent=1) + "\n")
    else:
        print_tables(own.terminal() for own in score_tables(found))
