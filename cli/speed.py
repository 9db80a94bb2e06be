"""`switchscribe speed`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from switchscribe.cli import options


def speed(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="Recordings. Errors are counted against a SegLST file NAME.json beside each.",
        ),
    ],
    languages: options.Languages = None,
    model: options.Whisper = "auto",
    device: options.Device = "auto",
    rounds: Annotated[int, Option(min=1, help="How often each side runs.")] = 3,
    as_json: Annotated[bool, Option("--json", help="Print every run as JSON.")] = False,
) -> None:
    """Time switchscribe and faster-whisper side by side, in alternating runs."""
    import json
    import sys

    from switchscribe.bench.speed import Race, summary
    from switchscribe.core.languages import Languages

    runs = []
    for run in Race(files, Languages.parse(languages).codes, model, device).run(rounds):
        print(f"{run.runner}: {run.seconds:.1f} s", file=sys.stderr)
        runs.append(run)
    listed = [vars(run) | {"counts": run.counts.as_dict()} for run in runs]
    print(json.dumps(listed, indent=1) if as_json else summary(runs))
