"""`switchscribe serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from switchscribe.cli import options
from switchscribe.client.address import DEFAULT_PORT
from switchscribe.models.hub import DEFAULT_LANGUAGE_MODEL


def serve(
    host: Annotated[
        str,
        Option(
            metavar="ADDRESS",
            help="Where to listen. Off loopback, as with 0.0.0.0, it uses TLS and needs the token.",
        ),
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = DEFAULT_PORT,
    token: options.Token = None,
    certificate: Annotated[
        Path | None,
        Option("--cert", metavar="FILE", help="A PEM certificate, instead of a self-signed one."),
    ] = None,
    key: Annotated[Path | None, Option(metavar="FILE", help="Its key, if that is apart.")] = None,
    data: options.Data = None,
    languages: options.Languages = None,
    model: options.LiveModel = "auto",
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
    speakers: options.Speakers = "auto",
    speaker_model: options.SpeakerModel = None,
    language_model: options.LanguageModel = DEFAULT_LANGUAGE_MODEL,
    backend: options.Backend = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
) -> None:
    """Host live meetings and uploaded files for senders and viewers."""
    import asyncio
    import logging
    import os
    import shlex
    import signal

    from switchscribe.cli.terminal import leave, say
    from switchscribe.client.address import TOKEN_VARIABLE, Address, check_token
    from switchscribe.core.errors import UsageError
    from switchscribe.core.languages import Languages
    from switchscribe.disk import default_data
    from switchscribe.meetings.folder import Store
    from switchscribe.meetings.host import Host, Policy
    from switchscribe.models.pace import live_engine, meetings_at_once
    from switchscribe.server import app
    from switchscribe.server.access import Access, is_loopback
    from switchscribe.server.credentials import Certificate, stored_token
    from switchscribe.settings import Settings
    from switchscribe.speakers.labelling import Labelling

    store = Store(data := data or default_data())
    labelling = Labelling.asked(speakers, data, speaker_model)
    settings = Settings(Languages.parse(languages), segmenter, labelling=labelling)
    cutter = settings.segmenter_for("")
    cutter.live()  # one that is for files alone is refused now
    if key and not certificate:
        raise UsageError("--key needs the certificate that it belongs to; add --cert FILE")
    token = token or os.environ.get(TOKEN_VARIABLE)
    listener = app.bind(host, port)
    bound, port = listener.getsockname()[:2]
    local = is_loopback(bound)
    access = Access(check_token(token or stored_token(data)), local and not token, store)
    tls = Certificate.read(certificate, key) if certificate else None
    tls = tls or (None if local else Certificate.self_signed(data))

    engine = live_engine(
        model,
        language_model=language_model,
        backend=backend,
        device=device,
        precision=precision,
        speaker_model=speaker_model,
    )
    refiner = engine.using(refine_model or model)
    settings.prepare(refiner)
    Settings().prepare(engine)  # a sender may ask for any languages, and must not wait for a model
    most = max_meetings or meetings_at_once(engine)
    policy = Policy(
        settings.languages, most, 60 * abandon_after, keep_audio, keep_days, labelling.mode, cutter
    )

    def announce() -> None:
        name = app.own_address() if bound in ("0.0.0.0", "::") else host
        fingerprint = tls.fingerprint if tls else None
        address = Address(name, port, bool(tls), "", access.token, fingerprint)
        say(f"model: {engine.recogniser.name} ({engine.recogniser.setup})")
        say(f"refining with {refiner.recogniser.name}; {most} meetings at once; in {store.path}")
        say(f"listening on {address}; a sender connects with:")
        say(f"switchscribe listen --server {shlex.quote(address.pairing)}")

    logging.basicConfig(format="%(asctime)s %(message)s", force=True)
    logging.getLogger("switchscribe").setLevel(logging.INFO)
    for ending in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises them again when it has closed
        signal.signal(ending, lambda *_: None)
    asyncio.run(app.serve(Host(store, engine, refiner, policy), access, listener, tls, announce))
    leave(0)
