"""`switchscribe devices`."""

from typing import Annotated

from typer import Option

from switchscribe.cli import options

METER_WIDTH, METER_DB = 40, 70


def devices(
    levels: Annotated[
        bool, Option("--levels", help="Show each channel's level, until Ctrl-C.")
    ] = False,
    input: options.Input = None,
    profile: options.Profile = None,
) -> None:
    """List the microphones, with the profile of each that is recognised."""
    import asyncio

    from rich.table import Table
    from rich.text import Text

    from switchscribe.cli.terminal import print_tables, printable, say
    from switchscribe.devices.microphone import inputs_of, portaudio, preferred
    from switchscribe.devices.profiles import built_in, recognised

    if levels:
        asyncio.run(_show_levels(input, profile))
        return
    inputs = inputs_of(audio := portaudio())
    table = Table("", "Input", "Name", "Channels", "Hz", "Profile", box=None)
    for own in inputs:
        known, taken = recognised(own["name"]), own is preferred(inputs, audio.default.device[0])
        facts = (
            own["index"],
            printable(own["name"]),
            own["max_input_channels"],
            round(own["default_samplerate"]),
        )
        table.add_row(
            "*" * taken, *(Text(str(fact)) for fact in facts), known.name if known else ""
        )
    profiles = Table("Profile", "Channels", "For", box=None)
    for name, known in built_in().items():
        profiles.add_row(
            name, ", ".join(str(own.channels or "any") for own in known.layouts), known.title
        )
    print_tables([table, "", profiles] if inputs else [profiles])
    say("* is taken unless --input names another" if inputs else "there is no microphone")


async def _show_levels(input: str | None, profile: str | None) -> None:
    import time

    import numpy as np
    from rich.live import Live

    from switchscribe.cli.terminal import console, say
    from switchscribe.devices.microphone import Microphone
    from switchscribe.devices.profiles import profile_of

    microphone = Microphone(input, say, profile=profile_of(profile))
    say(f"{microphone.name}; Ctrl-C ends this")
    peaks, shown = np.zeros(microphone.format.channels), time.monotonic()
    with Live(console=console, auto_refresh=False) as live:
        async for chunk in microphone.chunks():
            if isinstance(chunk, bytes):
                peaks = np.maximum(peaks, np.ptp(microphone.format.floats(chunk), axis=0) / 2)
            if time.monotonic() - shown > (0.1 if console.is_terminal else 1):
                decibels = (20 * np.log10(peaks + 1e-9)).clip(-99)
                lines = (
                    f"{n} {db:4.0f} dB {'█' * round(METER_WIDTH * (1 + db / METER_DB))}"
                    for n, db in enumerate(decibels)
                )
                live.update("\n".join(lines), refresh=True) if console.is_terminal else say(
                    " ".join(f"{db:4.0f}" for db in decibels)
                )
                peaks, shown = 0 * peaks, time.monotonic()
