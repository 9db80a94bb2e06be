"""`switchscribe speakers`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer

from switchscribe.cli import options
from switchscribe.core.errors import NotFoundError

if TYPE_CHECKING:
    from switchscribe.speakers.voiceprints import Voiceprints

app = Typer(no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, Argument(metavar="NAME", help="As transcripts are to show it.")]


@app.callback()
def _root(context: Context, data: options.Data = None) -> None:
    """Store voices, so that transcripts name them."""
    context.obj = data


@app.command()
def add(
    context: Context,
    name: Name,
    clip: Annotated[
        Path,
        Argument(metavar="CLIP", readable=False, help="That person alone, best for 15 s or more."),
    ],
    speaker_model: options.SpeakerModel = None,
    data: options.Data = None,
) -> None:
    """Store a voiceprint on this machine. A name may have several, such as one a microphone."""
    import asyncio

    from switchscribe.cli.terminal import say
    from switchscribe.devices.file import AudioFile
    from switchscribe.files import read_blocks
    from switchscribe.models.voice_engine import VoiceEngine
    from switchscribe.speakers.enrolment import enrol
    from switchscribe.speakers.labelling import Labelling
    from switchscribe.speakers.voiceprints import checked_name, same_name

    name, store = checked_name(name), _store(context, data)
    name = next((own.name for own in store.read().values() if same_name(own.name, name)), name)
    with AudioFile(clip) as audio:
        Labelling(data=store.path.parent, needed=True).start(engine := VoiceEngine(speaker_model))
        voiceprint = asyncio.run(enrol(name, read_blocks(audio.blocks()), audio.name, engine))
    store.add(voiceprint)
    say(f"stored the voice of {name}, from {voiceprint.seconds:g} s of speech, in {store.path}")


@app.command("list")
def list_voices(
    context: Context,
    as_json: Annotated[bool, Option("--json", help="As JSON.")] = False,
    data: options.Data = None,
) -> None:
    """Each voiceprint, with the model that made it."""
    import json
    from dataclasses import asdict

    from switchscribe.cli.terminal import print_result, printable, say

    store = _store(context, data)
    prints = sorted(store.read().values(), key=lambda own: own.name.casefold())
    if as_json:
        shown = [{k: v for k, v in asdict(own).items() if k != "embedding"} for own in prints]
        print_result(json.dumps(shown, ensure_ascii=False, indent=1) + "\n")
    elif prints:
        rows = (f"{p.name}  {p.created[:10]}  {p.seconds:g} s  {p.embedder}" for p in prints)
        print_result("".join(printable(row) + "\n" for row in rows))
    else:
        say(f"there are no voices in {store.path}")


@app.command()
def remove(context: Context, name: Name, data: options.Data = None) -> None:
    """Delete all voiceprints of a name. Transcripts that show it stay as they are."""
    from switchscribe.cli.terminal import say
    from switchscribe.speakers.voiceprints import checked_name

    store = _store(context, data)
    if not (count := store.remove(name := checked_name(name))):
        raise NotFoundError(f"there is no voice named {name} in {store.path}; see: speakers list")
    say(f"deleted {count} voiceprint(s) of {name}")


def _store(context: Context, data: Path | None) -> "Voiceprints":
    from switchscribe.disk import default_data
    from switchscribe.speakers.voiceprints import Voiceprints

    return Voiceprints(data or context.obj or default_data())
