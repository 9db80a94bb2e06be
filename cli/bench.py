"""`switchscribe bench`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from switchscribe.cli import options
from switchscribe.cli.bundles import Models, bundled

Many = list[str] | None


@dataclass(frozen=True)
class Rows:
    """What is compared."""

    segmenters: Annotated[
        Many,
        Option(
            metavar="LIST",
            help="As for --segmenter. Without this: language, pyannote in two settings, "
            "pause and fixed. The oracle always runs.",
        ),
    ] = None
    models: Annotated[
        Many,
        Option(
            "--models",
            "-m",
            metavar="LIST",
            help="As for transcribe; each gets its own rows. LANG=MODEL holds for all of them, "
            "and 'zh=sensevoice + small' is one by itself.",
        ),
    ] = None
    language_modes: Annotated[
        Many, Option(metavar="given,detected", help="Whether systems are told the languages.")
    ] = None
    modes: Annotated[
        Many, Option(metavar="file,live", help="live plays each recording at real pace.")
    ] = None
    decoding: Annotated[
        Many,
        Option(
            metavar="plain,full,terms,verbatim",
            help=f"{options.PLAIN} terms is full, and favours --terms. "
            "Without this, all are plain but one last row.",
        ),
    ] = None
    beam: Annotated[Many, Option(metavar="LIST", help="Widths of the search. 1 is greedy.")] = None
    sweep: Annotated[
        Many, Option(metavar="SETTING=LIST", help="A row for each value, as in pause:max=10,20,30.")
    ] = None
    cuts: Annotated[
        Many, Option(metavar="[NAME=]PATH", help="A file or folder of ready-made cuts.")
    ] = None
    hypotheses: Annotated[
        Many, Option(metavar="[NAME=]PATH", help="A file or folder of transcripts made elsewhere.")
    ] = None


@dataclass(frozen=True)
class Data:
    """What it is compared on."""

    references: options.References = None
    languages: options.ReferenceLanguages = None
    devices: Annotated[
        Many, Option(metavar="LIST", help="Only the recordings of these microphones.")
    ] = None
    terms: options.Terms = None
    preset: Annotated[
        str | None,
        Option(metavar="muscat|cs-dialogue", help="Show that paper's figures beside ours."),
    ] = None
    split: Annotated[
        str | None, Option(metavar="train|dev|test", help="Of CS-Dialogue; test unless given.")
    ] = None
    full_length: Annotated[
        bool, Option("--full-length", help="CS-Dialogue's whole dialogues, not its utterances.")
    ] = False


@bundled
def bench(
    dataset: Annotated[
        str | None,
        Argument(metavar="DATASET", help="A folder, a manifest, demo, muscat or cs-dialogue."),
    ] = None,
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="DIR", help="For the report, the transcripts and the cache."
        ),
    ] = Path("bench-results"),
    *,
    rows: Rows,
    data: Data,
    metric: Annotated[
        str | None,
        Option(metavar="mer|wer|cer", help="Of the main tables; mer unless a preset has another."),
    ] = None,
    export: Annotated[bool, Option("--export", help="Write every segment's audio too.")] = False,
    page_hours: Annotated[
        float, Option(min=0, metavar="HOURS", help="How much audio the page may hold.")
    ] = 3,
    speakers: options.Speakers = "auto",
    ray: options.Ray = None,
    workers: options.Workers = None,
    loading: Models,
) -> None:
    """Compare segmenters with the reference's own cuts. Run it again to resume."""
    from switchscribe.bench.api import run
    from switchscribe.cli.terminal import print_tables, progress_bar, say

    report = run(
        dataset,
        output,
        metric=metric,
        export=export,
        page_hours=page_hours,
        speakers=speakers,
        ray=ray,
        workers=workers,
        progress=progress_bar,
        **vars(rows),
        **vars(data),
        **vars(loading),
    )
    say(f"{report.dataset.name}: {report.summary}")
    print_tables(own.terminal() for own in report.tables)
    for note in report.notes:
        say(f"note: {note}")
    say(f"the report is {output / 'report.html'}, with csv, json, md and tex beside it")
