"""`switchscribe transcribe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from switchscribe.cli import options
from switchscribe.models.hub import DEFAULT_LANGUAGE_MODEL


def transcribe(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            readable=False,
            help="Audio or video files, folders of them, or - for standard input.",
        ),
    ],
    languages: options.Languages = None,
    model: options.Model = "auto",
    formats: options.Formats = None,
    output: options.Output = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace transcripts that exist, instead of skipping.")
    ] = False,
    segmenter: options.Segmenter = None,
    segments: options.Segments = None,
    speakers: options.Speakers = "auto",
    speaker_model: options.SpeakerModel = None,
    data: options.Data = None,
    language_model: options.LanguageModel = DEFAULT_LANGUAGE_MODEL,
    backend: options.Backend = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
) -> None:
    """Transcribe recordings."""
    import asyncio

    from switchscribe.batch import Batch
    from switchscribe.cli.report import report
    from switchscribe.cli.terminal import print_result, progress_bar, say
    from switchscribe.core.languages import Languages
    from switchscribe.formats import parse_formats
    from switchscribe.jobs import plan, prepare_folder
    from switchscribe.models.engine import Engine
    from switchscribe.settings import Settings
    from switchscribe.speakers.labelling import Labelling

    names = parse_formats(formats or "txt")
    labelling = Labelling.asked(speakers, data, speaker_model, "rttm" in names)
    settings = Settings(Languages.parse(languages), segmenter, segments, labelling)
    jobs = plan(files, names, output, overwrite, [segments] if segments else [])
    batch = Batch(jobs, settings)
    if batch.has_work:
        engine = Engine(
            model,
            language_model=language_model,
            backend=backend,
            device=device,
            precision=precision,
            speaker_model=speaker_model,
        )
        settings.prepare(engine)
        if output:
            prepare_folder(output)
        say(f"model: {engine.recogniser.name} ({engine.recogniser.setup})")
        with progress_bar(batch.total_s) as advance:
            asyncio.run(batch.run(engine, advance))
    if batch.printable:
        print_result(batch.printable)
    report(batch)
    if any(outcome.failure for outcome in batch.outcomes):
        raise Exit(1)
