"""`switchscribe meetings`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option, Typer, confirm

from switchscribe.cli import options
from switchscribe.cli.bundles import Running, bundled
from switchscribe.core.errors import InputError, NotFoundError, UsageError

if TYPE_CHECKING:
    from switchscribe.meetings.folder import Folder, Store

app = Typer(no_args_is_help=True, rich_markup_mode=None)

Id = Annotated[str, Argument(metavar="ID", help="A meeting's id, a unique part of it, or: latest.")]
Live = Annotated[bool, Option("--live", help="The live record, even if there is a refined one.")]


@app.callback()
def _root(context: Context, data: options.Data = None) -> None:
    """Look after stored meetings."""
    context.obj = data


@app.command("list")
def list_meetings(
    context: Context,
    as_json: Annotated[bool, Option("--json", help="As JSON.")] = False,
    data: options.Data = None,
) -> None:
    """The oldest first."""
    import json

    from switchscribe.cli.terminal import print_result, say

    store, folders = _store(context, data), []
    for id in store.ids():
        try:
            folders.append(store.open(id))
        except InputError as error:
            say(f"note: {error}")
    folders.sort(key=lambda folder: folder.details.created)
    if as_json:
        print_result(json.dumps([folder.summary() for folder in folders], indent=1) + "\n")
    elif folders:
        print_result("".join(_row(folder) + "\n" for folder in folders))
    else:
        say(f"there are no meetings in {store.path}")


@app.command()
def show(context: Context, id: Id, live: Live = False, data: options.Data = None) -> None:
    """What is known of a meeting, and its transcript."""
    from switchscribe.cli.terminal import print_result, printable
    from switchscribe.formats.plain import write_txt
    from switchscribe.meetings.records import transcript_of

    folder = _find(_store(context, data), id)
    print_result(f"{_row(folder)}\nfolder: {printable(str(folder.path))}\n")
    transcript = transcript_of(folder, live)
    kind = "refined" if folder.refined.exists() and not live else "live"
    lines = [f"{kind} record, by {transcript.model}", "", *write_txt(transcript).splitlines()]
    print_result("".join(printable(line) + "\n" for line in lines))


@app.command()
def export(
    context: Context,
    id: Id,
    formats: options.Formats = None,
    output: options.Output = None,
    overwrite: options.Overwrite = False,
    translation: options.Translation = True,
    live: Live = False,
    data: options.Data = None,
) -> None:
    """Write a meeting's transcript: the refined record if there is one."""
    from switchscribe.cli.terminal import print_result, say
    from switchscribe.disk import write_atomically
    from switchscribe.formats import check_printable, parse_formats, render, suffix
    from switchscribe.meetings.records import transcript_of

    names = parse_formats(formats or "txt")
    if not output:
        check_printable(names)
    folder = _find(_store(context, data), id)
    transcript = transcript_of(folder, live)
    transcript = transcript if translation else transcript.without_translations()
    if not output:
        print_result(str(render(transcript, names[0])))
        return
    paths = {output / f"{folder.id}{suffix(name)}": name for name in names}
    if not overwrite and (taken := next(filter(Path.exists, paths), None)):
        raise UsageError(f"{taken} exists already; add --overwrite to replace it")
    for path, text in [(path, render(transcript, name)) for path, name in paths.items()]:
        write_atomically(path, text)
        say(f"wrote {path}")


@app.command()
@bundled
def refine(
    context: Context,
    id: Id,
    model: Annotated[
        list[str] | None,
        Option(
            "--model", "-m", metavar="[LANG=]MODEL", help="Instead of what was chosen at its start."
        ),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Make it again.")] = False,
    keep_audio: options.KeepAudio = True,
    speakers: Annotated[
        str | None, Option(metavar="auto|off|N", help="Instead of what was asked at its start.")
    ] = None,
    terms: options.Terms = None,
    verbatim: Annotated[bool | None, Option(help="Instead of what was asked at its start.")] = None,
    data: options.Data = None,
    *,
    running: Running,
) -> None:
    """Make the refined record. A meeting that was interrupted is ended first."""
    import asyncio
    from dataclasses import replace

    from switchscribe.cli.terminal import progress_bar, say
    from switchscribe.core.errors import UsageError
    from switchscribe.core.languages import Languages
    from switchscribe.decoding import Decoding
    from switchscribe.meetings import refining
    from switchscribe.meetings.meeting import Meeting
    from switchscribe.models.catalogue import Routing
    from switchscribe.models.engine import Engine
    from switchscribe.settings import Settings
    from switchscribe.speakers.labelling import Labelling
    from switchscribe.terms import terms_of

    folder = _find(_store(context, data), id)
    with folder.claimed():
        if not keep_audio:
            folder.update(keep_audio=False)
        if folder.refined.exists() and not overwrite:
            refining.tidy(folder)
            say(f"{folder.id} is refined already; add --overwrite to do it again")
            return
    labelling = Labelling.asked(
        speakers or folder.details.speakers, folder.data, running.speaker_model
    )
    listed = [] if terms == Path() else terms_of(terms) if terms else folder.details.terms
    verbatim = folder.details.verbatim if verbatim is None else verbatim
    chosen = running.speaker_model or folder.details.speaker_model
    running = replace(running, speaker_model=Path(chosen) if chosen else None)
    if not model and Routing.parse(stored := folder.details.refine_model).is_remote:
        # The folder may be somebody else's.
        raise UsageError(f"to send this meeting's audio to a server, say so with -m '{stored}'")
    languages = folder.details.all_languages
    engine = Engine(model or folder.details.refine_model, languages, **vars(running))
    labelling.start(engine)
    Settings(Languages(tuple(languages)), decoding=Decoding.asked(terms=listed)).prepare(engine)
    with folder.claimed():
        folder.update(speakers=labelling.mode, terms=listed, verbatim=verbatim)
    say(f"model: {engine.recogniser.name} ({engine.recogniser.setup})")
    if not folder.details.ended:
        meeting = Meeting(folder, engine)
        meeting.lanes.stop()
        asyncio.run(meeting.run())
    with progress_bar(folder.duration) as advance:
        asyncio.run(refining.refine(folder, engine, advance, overwrite))
    say(f"wrote {folder.refined}")
    if folder.summary()["checked"]:
        say("note: the meeting is marked as checked, so exports keep the text that was checked")


@app.command()
def delete(
    context: Context,
    id: Id,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    data: options.Data = None,
) -> None:
    """Remove a meeting with its audio and its records, for good."""
    import sys

    from switchscribe.cli.terminal import say

    folder = _find(_store(context, data), id)
    if not yes and sys.stdin.isatty():
        confirm(f"Delete {_row(folder)}?", abort=True, err=True)
    elif not yes and id != folder.id:
        raise UsageError(f"'{id}' stands for {folder.id}; give that in full, or add --yes")
    folder.delete()
    say(f"deleted {folder.id}")


def _store(context: Context, data: Path | None) -> "Store":
    from switchscribe.disk import default_data
    from switchscribe.meetings.folder import Store

    return Store(data or context.obj or default_data())


def _find(store: "Store", typed: str) -> "Folder":
    ids = store.ids()
    if typed == "latest" and ids:  # an id tells the time only to the second
        last = (store.open(id) for id in ids if id[:-6] == ids[-1][:-6])
        return max(last, key=lambda folder: folder.details.created)
    found = [id for id in ids if typed and typed in id]
    if len(found) > 1:
        raise UsageError(f"'{typed}' fits {len(found)} meetings; give more of the id")
    if not found:
        raise NotFoundError(f"there is no meeting {typed!a} in {store.path}; see: meetings list")
    return store.open(found[0])


def _row(folder: "Folder") -> str:
    from datetime import datetime

    from switchscribe.cli.terminal import printable
    from switchscribe.core.audio import clock

    summary = folder.summary()
    began = datetime.fromisoformat(summary["created"]).astimezone()
    notes = [
        summary["title"],
        ",".join(summary["languages"]),
        summary["upload"],
        summary["failure"],
    ]
    notes.append(None if summary["audio"] else "no audio")
    facts = f"{folder.id}  {began:%Y-%m-%d %H:%M}  {clock(folder.duration)[:-2]:>8}"
    return printable("  ".join([facts, f"{summary['state']:11}", *filter(None, notes)]).rstrip())
