"""`switchscribe transcribe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from switchscribe.cli import options
from switchscribe.cli.bundles import Running, bundled
from switchscribe.cli.settings import settled


@settled
@bundled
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
    model: options.Model = None,
    formats: options.Formats = None,
    output: options.Output = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace transcripts that exist, instead of skipping.")
    ] = False,
    segmenter: options.Segmenter = None,
    segments: options.Segments = None,
    profile: options.Profile = None,
    audio_track: Annotated[
        int | None, Option(min=1, metavar="N", help="Of a file that has several, as OBS's do.")
    ] = None,
    tracks: Annotated[
        bool,
        Option("--tracks", help="A file, track or channel for each speaker gives one transcript."),
    ] = False,
    fuse: Annotated[
        bool, Option("--fuse", help="Several devices' recordings give one transcript.")
    ] = False,
    decoding: Annotated[str, Option(metavar="full|plain", help=options.PLAIN)] = "full",
    beam: Annotated[int, Option(metavar="N", help="The width of the search. 1 is greedy.")] = 1,
    terms: options.Terms = None,
    verbatim: options.Verbatim = False,
    speakers: options.Speakers = "auto",
    data: options.Data = None,
    translate: options.Translate = None,
    ray: options.Ray = None,
    workers: options.Workers = None,
    *,
    running: Running,
) -> None:
    """Transcribe recordings."""
    import asyncio
    from functools import partial

    from switchscribe.batch import Batch
    from switchscribe.cli.report import report
    from switchscribe.cli.terminal import print_result, progress_bar, say
    from switchscribe.cluster import Cluster
    from switchscribe.core.languages import Languages
    from switchscribe.decoding import Decoding
    from switchscribe.devices.profiles import profile_of
    from switchscribe.formats import parse_formats
    from switchscribe.jobs import plan, prepare_folder
    from switchscribe.settings import Settings, together_of
    from switchscribe.speakers.labelling import Labelling
    from switchscribe.terms import terms_of

    cluster = Cluster.asked(ray, workers, running.device, running.precision)
    names = parse_formats(formats or "txt")
    labelling = Labelling.asked(speakers, data, running.speaker_model, "rttm" in names)
    allowed = Languages.parse(languages).into(translate)
    settings = Settings(
        allowed,
        segmenter,
        segments,
        labelling,
        Decoding.asked(decoding, beam, terms_of(terms), verbatim),
        profile_of(profile),
        audio_track,
        together_of(tracks, fuse),
    )
    jobs = plan(
        files,
        names,
        output,
        overwrite,
        [own for own in (segments, terms) if own],
        together=tracks or fuse,
    )
    batch = Batch(jobs, settings)
    if batch.has_work:
        load = partial(settings.engine, model, **vars(running))
        if not cluster:
            engine = load()
            say(f"model: {engine.recogniser.name} ({engine.recogniser.setup})")
        if output:
            prepare_folder(output)
        if terms:
            say(f"terms: {len(settings.decoding.terms)} from {terms}")
        with progress_bar(batch.total_s) as advance:
            if cluster:
                with cluster.connected():
                    batch.run_on(cluster, load, advance)
            else:
                asyncio.run(batch.run(engine, advance))
    if batch.printable:
        print_result(batch.printable)
    report(batch)
    if any(outcome.failure for outcome in batch.outcomes):
        raise Exit(1)
