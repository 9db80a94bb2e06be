"""`switchscribe align`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from switchscribe.cli import options


def align(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", readable=False, help="Recordings of one meeting.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Write aligned copies here.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Find the offset and the clock drift between recordings of one meeting."""
    import json

    from switchscribe.aligning import align_files
    from switchscribe.cli.terminal import print_result, printable

    found = align_files(files, output, overwrite)
    lines = (
        f"{printable(own['file'])}: starts at {own['offset']:.3f} s, "
        f"drift {own['drift_ppm']:+.1f} ppm"
        for own in found
    )
    print_result((json.dumps(found, indent=1) if as_json else "\n".join(lines)) + "\n")
