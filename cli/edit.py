"""`switchscribe edit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from switchscribe.cli import options
from switchscribe.cli.bundles import Running, Serving, bundled


@bundled
def edit(
    folder: Annotated[
        Path | None,
        Argument(
            metavar="DIR",
            help="What transcribe -f json wrote, or one file. Without it, stored meetings.",
        ),
    ] = None,
    *,
    audio: Annotated[
        Path | None, Option(metavar="DIR", help="Where the recordings are, if they have moved.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page, when run from a terminal.")] = True,
    port: options.Port = 0,
    serving: Serving,
    data: options.Data = None,
    model: Annotated[
        list[str] | None,
        Option(
            "--model", "-m", metavar="[LANG=]MODEL", help="For decoding again, if not the same one."
        ),
    ] = None,
    running: Running,
) -> None:
    """Correct transcripts in the browser, with their audio. Ctrl-C ends it."""
    import asyncio
    import os
    import secrets
    import threading
    import webbrowser
    from dataclasses import replace
    from functools import cache, lru_cache

    from switchscribe.cli.terminal import console, leave, say
    from switchscribe.client.address import TOKEN_VARIABLE
    from switchscribe.core.errors import InputError, UsageError
    from switchscribe.disk import default_data
    from switchscribe.editing.desk import Desk, Models
    from switchscribe.editing.saved import SavedShelf
    from switchscribe.meetings.folder import Store
    from switchscribe.meetings.records import MeetingShelf
    from switchscribe.models.catalogue import SIZES
    from switchscribe.models.engine import Engine
    from switchscribe.models.voice_engine import VoiceEngine
    from switchscribe.server import app

    @lru_cache(maxsize=1)
    def engine(made_by: str) -> Engine:
        if not model and made_by not in SIZES:  # a transcript must not choose what is downloaded
            raise UsageError("to decode this transcript again, start edit with -m and its model")
        return Engine(model or made_by, **vars(running))

    if audio and not audio.is_dir():
        raise InputError(f"there is no folder {audio}")
    store = Store(data := data or default_data())
    shelf = SavedShelf(folder, audio) if folder else MeetingShelf(store)
    desk = Desk(shelf, Models(engine, cache(lambda: VoiceEngine(running.speaker_model)), data))
    # Unlike a server's meetings, these files are not for every user of this machine.
    token = serving.token or os.environ.get(TOKEN_VARIABLE) or secrets.token_hex(20)
    listener = replace(serving, token=token).listener(port, data)

    def announce() -> None:
        say(f"the editor is at {listener.page}")
        if browser and console.is_terminal:
            threading.Thread(target=webbrowser.open, args=[listener.page], daemon=True).start()

    asyncio.run(app.serve(listener, store, desk, None, announce))
    leave(0)
