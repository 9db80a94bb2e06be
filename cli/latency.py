"""`switchscribe latency`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from switchscribe.cli import options


def latency(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="Recordings, each beside its SegLST reference NAME.json and any NAME.words.json.",
        ),
    ],
    languages: options.Languages = None,
    model: options.LiveModel = None,
    device: options.Device = "auto",
    speakers: options.Speakers = "auto",
    speaker_model: options.SpeakerModel = None,
    translate: options.Translate = None,
    as_json: Annotated[bool, Option("--json", help="Print every word's latency as JSON.")] = False,
) -> None:
    """Replay recordings at real pace, and time their words against a reference."""
    import json

    from switchscribe.bench.latency import Latencies, Reference, measure, replay, summary
    from switchscribe.cli.terminal import say
    from switchscribe.core.languages import Languages

    choices = ["-l", ",".join(Languages.parse(languages).names), "--device", device]
    choices += [part for own in model or () for part in ("-m", own)]
    choices += [
        "--speakers",
        speakers,
        *["--speaker-model", str(speaker_model)] * bool(speaker_model),
    ]
    choices += ["--translate", translate] if translate else []
    total = Latencies()
    for file, reference in [(file, Reference.beside(file)) for file in files]:
        say(f"playing {file}")
        total += measure(reference, replay(file, choices))
    print(json.dumps(total.as_dict()) if as_json else summary(total))
