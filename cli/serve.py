"""`switchscribe serve`."""

from typing import Annotated

from typer import Option

from switchscribe.cli import options
from switchscribe.cli.bundles import Running, Serving, bundled
from switchscribe.cli.settings import settled
from switchscribe.client.address import DEFAULT_PORT


@settled
@bundled
def serve(
    *,
    serving: Serving,
    port: options.Port = DEFAULT_PORT,
    data: options.Data = None,
    languages: options.Languages = None,
    model: options.LiveModel = None,
    refine_model: options.RefineModel = None,
    max_meetings: Annotated[
        int | None,
        Option(min=1, metavar="N", help="At once. Without this, as many as the machine can bear."),
    ] = None,
    abandon_after: Annotated[
        float,
        Option(min=0.01, metavar="MINUTES", help="End a meeting that gets no audio for this long."),
    ] = 60,
    keep_audio: options.KeepAudio = True,
    keep_days: options.KeepDays = None,
    segmenter: options.Segmenter = None,
    terms: options.Terms = None,
    verbatim: options.Verbatim = False,
    speakers: options.Speakers = "auto",
    translate: options.Translate = None,
    running: Running,
) -> None:
    """Host live meetings and uploaded files, and the page to follow and correct them."""
    import asyncio
    import logging
    import shlex

    from switchscribe.cli.terminal import leave, say
    from switchscribe.core.languages import Languages
    from switchscribe.decoding import Decoding
    from switchscribe.disk import default_data
    from switchscribe.editing.desk import Desk, Models
    from switchscribe.meetings.folder import Store
    from switchscribe.meetings.host import Host, Policy
    from switchscribe.meetings.records import MeetingShelf
    from switchscribe.models.pace import live_engine, meetings_at_once
    from switchscribe.models.scheduler import Priority
    from switchscribe.server import app
    from switchscribe.settings import Settings
    from switchscribe.speakers.labelling import Labelling
    from switchscribe.terms import terms_of

    store = Store(data := data or default_data())
    labelling = Labelling.asked(speakers, data, running.speaker_model)
    decoding = Decoding.asked(terms=terms_of(terms), verbatim=verbatim)
    allowed = Languages.parse(languages).into(translate)
    settings = Settings(allowed, segmenter, None, labelling, decoding)
    cutter = settings.segmenter_for("")
    cutter.live()  # one that is for files alone is refused now
    listener = serving.listener(port, data)

    # A lone Whisper serves any language that a sender asks for. Other models are loaded for -l.
    engine = live_engine(model, allowed.codes, **vars(running))
    refiner = engine.using(refine_model or model, allowed.codes)
    settings.prepare(refiner)
    # A sender may ask for any languages, and must not wait for a model.
    Settings(decoding=decoding).prepare(engine)
    most = max_meetings or meetings_at_once(engine)
    policy = Policy(
        allowed, most, 60 * abandon_after, keep_audio, keep_days, labelling.mode, cutter, decoding
    )

    def announce() -> None:
        address = listener.address
        say(f"model: {engine.recogniser.name} ({engine.recogniser.setup})")
        say(f"refining with {refiner.recogniser.name}; {most} meetings at once; in {store.path}")
        say(f"the page is at {listener.page}")
        say(f"listening on {address}; a sender connects with:")
        say(f"switchscribe listen --server {shlex.quote(address.pairing)}")

    logging.basicConfig(format="%(asctime)s %(message)s", force=True)
    logging.getLogger("switchscribe").setLevel(logging.INFO)
    waited_for = refiner.at(Priority.BACKLOG)  # by someone at the editor, so it goes before files
    desk = Desk(MeetingShelf(store), Models(lambda _: waited_for, lambda: waited_for, data))
    asyncio.run(app.serve(listener, store, desk, Host(store, engine, refiner, policy), announce))
    leave(0)
