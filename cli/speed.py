"""`switchscribe speed`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from switchscribe.cli import options
from switchscribe.cli.bundles import Models, bundled


@bundled
def speed(
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="[FILE]...",
            help="Recordings. Errors are counted against a SegLST file NAME.json beside each.",
        ),
    ] = None,
    languages: options.Languages = None,
    model: options.Whisper = "auto",
    peers: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="faster-whisper, transformers or none. Usually the first; with --random, none.",
        ),
    ] = None,
    live: Annotated[
        int | None, Option(min=1, metavar="N", help="Time so many meetings at once on a server.")
    ] = None,
    random: Annotated[
        bool,
        Option(
            "--random", help="Time the model alone, on random weights of its shape. No network."
        ),
    ] = False,
    windows: Annotated[int, Option(min=1, metavar="N", help="With --random: of 30 s each.")] = 120,
    tokens: Annotated[
        int | None,
        Option(min=1, max=400, metavar="N", help="With --random: 100 a window, or 24 a live step."),
    ] = None,
    speakers: options.Speakers = "off",
    rounds: Annotated[int, Option(min=1, help="How often each side runs. Meetings run once.")] = 3,
    as_json: Annotated[bool, Option("--json", help="Print every run as JSON.")] = False,
    *,
    loading: Models,
) -> None:
    """Time switchscribe and its peers side by side, in alternating runs."""
    import json

    from switchscribe.bench import latency
    from switchscribe.bench.forced import FILE_TOKENS, LIVE_TOKENS, Forced
    from switchscribe.bench.load import hold_meetings
    from switchscribe.bench.speed import Race, peers_named, summary
    from switchscribe.cli.terminal import say
    from switchscribe.core.errors import UsageError
    from switchscribe.core.languages import Languages
    from switchscribe.models.catalogue import model_name

    if random == bool(files):
        raise UsageError("give either recordings or --random")
    allowed = Languages.parse(languages)
    choices = ["-l", ",".join(allowed.names), "-m", model, "--speakers", speakers, *loading.flags]
    if files and live:
        if peers:
            raise UsageError("the peers have no live server; leave out --peers")
        total = hold_meetings(files, live, choices)
        print(json.dumps(total.as_dict()) if as_json else latency.summary(total))
        return
    if files:
        rivals = peers_named(peers or "faster-whisper")
        timed = Race(files, allowed.codes, model, choices, loading.device, rivals).run(rounds)
    else:
        count = tokens or (LIVE_TOKENS if live else FILE_TOKENS)
        forced = Forced(model_name(model), live or windows, count, bool(live))
        timed = forced.run(loading.device, loading.precision, peers_named(peers or "none"), rounds)
    runs = []
    for run in timed:
        say(f"{run.runner}: {run.seconds:.2f} s")
        runs.append(run)
    listed = [vars(run) | {"counts": run.counts.as_dict()} for run in runs]
    print(json.dumps(listed, indent=1) if as_json else summary(runs))
