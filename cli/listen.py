"""`switchscribe listen`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from switchscribe.cli import options
from switchscribe.cli.bundles import Running, bundled
from switchscribe.cli.settings import settled


@settled
@bundled
def listen(
    languages: options.Languages = None,
    input: options.Input = None,
    profile: options.Profile = None,
    replay: Annotated[
        Path | None,
        Option(metavar="FILE", help="Play this at real pace, instead of using a microphone."),
    ] = None,
    events: Annotated[
        bool, Option("--events", help="Print the events as JSON lines, instead of captions.")
    ] = False,
    server: Annotated[
        str | None,
        Option(metavar="URL", help="Send the audio to `switchscribe serve`, and load no model."),
    ] = None,
    room: Annotated[
        str | None,
        Option(
            metavar="NAME", help="With --server: be this room's microphone, and wait for Start."
        ),
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The meeting's.")] = None,
    token: options.Token = None,
    data: options.Data = None,
    model: options.LiveModel = None,
    refine: Annotated[
        bool, Option("--refine", help="Make the refined record as soon as the meeting has ended.")
    ] = False,
    refine_model: options.RefineModel = None,
    keep_audio: options.KeepAudio = True,
    keep_days: options.KeepDays = None,
    segmenter: options.Segmenter = None,
    segments: options.Segments = None,
    terms: options.Terms = None,
    verbatim: options.Verbatim = False,
    speakers: options.Speakers = "auto",
    translate: options.Translate = None,
    *,
    running: Running,
) -> None:
    """Transcribe a live meeting. Ctrl-C ends it."""
    import asyncio
    from dataclasses import replace

    from switchscribe.cli.listening import open_source, show
    from switchscribe.cli.sending import Sending
    from switchscribe.cli.terminal import progress_bar, say
    from switchscribe.client.client import Client
    from switchscribe.core.errors import UsageError
    from switchscribe.core.languages import Languages
    from switchscribe.core.speakers import speakers_mode
    from switchscribe.devices.profiles import profile_for, profile_of
    from switchscribe.disk import default_data

    allowed, data = Languages.parse(languages).into(translate), data or default_data()
    mode, known = speakers_mode(speakers), profile_of(profile)
    if input and replay:
        raise UsageError("--input and --replay are two sources; give only one")
    if room is not None and not (server and room.strip()):
        raise UsageError("--room needs a name, and the --server on whose page it is started")
    if room and (title or translate):
        raise UsageError("a room's host gives the title and the translation, on the page")
    if server:
        for_the_server = {
            "--model": model,
            "--refine": refine,
            "--refine-model": refine_model,
            "--no-keep-audio": not keep_audio,
            "--keep-days": keep_days is not None,
            "--segmenter": segmenter,
            "--segments": segments,
            **{flag.partition("=")[0]: True for flag in running.flags},
        }
        if given := [name for name, value in for_the_server.items() if value]:
            raise UsageError(
                f"with --server, {given[0]} has no effect: how it is done is up to serve"
            )
        client = Client(server, token, data=data, on_notice=say)
        wishes: dict[str, Any] = {
            "languages": allowed.names,
            "speakers": None if mode == "auto" else mode,
        }
        wishes |= {"translate": allowed.translate, "title": title, "room": room}
        wishes |= {"terms": client.terms(terms), "verbatim": verbatim or None}
        asyncio.run(Sending(client, input, replay, known, events).run(wishes))
        return

    from switchscribe.decoding import Decoding
    from switchscribe.meetings import refining
    from switchscribe.meetings.folder import Details, Store
    from switchscribe.meetings.local import hold
    from switchscribe.meetings.meeting import Meeting
    from switchscribe.models.catalogue import Routing
    from switchscribe.models.pace import live_engine
    from switchscribe.settings import Settings
    from switchscribe.speakers.labelling import Labelling
    from switchscribe.terms import terms_of

    labelling = Labelling.asked(mode, data, running.speaker_model)
    decoding = Decoding.asked(terms=terms_of(terms), verbatim=verbatim)
    settings = Settings(allowed, segmenter, segments, labelling, decoding)
    cutter, store = settings.segmenter_for(str(replay or "")), Store(data)
    cutter.live()  # one that is for files alone is refused now
    routing = Routing.parse(refine_model or model).within(allowed.codes)
    refiner, refines = routing.name, refine or not keep_audio
    with open_source(input, replay, known) as source:
        store.expire(keep_days)
        engine = live_engine(model, allowed.codes, **vars(running))
        replace(settings, profile=profile_for(source.layout) if source.layout else None).prepare(
            engine
        )
        if refine_model and refines:  # so that what it lacks does not show only at the end
            settings.prepare(engine.using(refiner, allowed.codes))
        say(f"model: {engine.recogniser.name} ({engine.recogniser.setup})")
        details = Details.of(
            allowed,
            running.speaker_model,
            decoding,
            speakers=mode,
            title=title,
            model=engine.recogniser.name,
            refine_model=refiner,
            sample_rate=source.format.sample_rate,
            channels=source.format.channels,
            layout=source.layout and source.layout.fields,
            keep_audio=keep_audio,
        )
        meeting = Meeting(folder := store.add(details), engine, cutter)
        ended = asyncio.run(show(source, lambda chunks: hold(meeting, chunks), events)).complete
    say(f"stored in {folder.path}")
    if ended and refines:
        say(f"refining with {refiner}")
        with progress_bar(folder.duration) as advance:
            asyncio.run(refining.refine(folder, engine.using(refiner, allowed.codes), advance))
    else:
        say(f"for a better record, run: switchscribe meetings refine {folder.id}")
