"""`switchscribe finetune`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from switchscribe.cli import options
from switchscribe.cli.bundles import bundled


@dataclass(frozen=True)
class Training:
    preset: Annotated[
        str | None, Option(metavar="cs-dialogue", help="That paper's epochs, batch and rate.")
    ] = None
    lora: Annotated[
        int | None, Option(metavar="RANK", help="Train adapters, as of rank 32, not all weights.")
    ] = None
    epochs: Annotated[int | None, Option(metavar="N", help="5 unless given.")] = None
    batch: Annotated[int | None, Option(metavar="N", help="Utterances; 16 unless given.")] = None
    rate: Annotated[
        float | None, Option(metavar="X", help="Of learning: 1e-5, or with --lora 5e-4.")
    ] = None
    validation: Annotated[
        str | None, Option(metavar="DATASET", help="Instead of holding out some of the speakers.")
    ] = None
    held_out: Annotated[
        float | None, Option(metavar="SHARE", help="Of each language's speech; 0.1 unless given.")
    ] = None
    seed: Annotated[
        int | None, Option(metavar="N", help="Of who is held out, and of the order.")
    ] = None


@bundled
def finetune(
    dataset: Annotated[
        str, Argument(metavar="DATASET", help="As for bench: a folder, a manifest or cs-dialogue.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="A new folder, which -m then takes.")
    ],
    model: options.Whisper = "small",
    references: options.References = None,
    languages: options.ReferenceLanguages = None,
    device: options.Device = "auto",
    *,
    training: Training,
) -> None:
    """Adapt a Whisper to a data set. Run it again to resume."""
    from switchscribe.bench.report.score_tables import change_table
    from switchscribe.bench.tuning import run
    from switchscribe.cli.terminal import print_tables, progress_bar, say

    tuned = run.finetune(
        dataset,
        output,
        model=model,
        references=references,
        languages=languages,
        device=device,
        progress=progress_bar,
        say=say,
        **vars(training),
    )
    print_tables([change_table(tuned.before, tuned.after, f"held-out {tuned.apart}").terminal()])
    if tuned.after.errors >= tuned.before.errors:
        say(f"warning: it is no better than {tuned.model}; try more data, or a lower --rate")
    say(f"use it with -m {output}")
