"""`switchscribe terms`."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def terms(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", readable=False, help="PDF, text or Markdown.")
    ],
) -> None:
    """Print the terms that --terms takes from papers or slides, as a list that can be edited."""
    from switchscribe.cli.terminal import print_result
    from switchscribe.terms import terms_of, united

    print_result("".join(f"{term}\n" for term in united(*map(terms_of, files))))
