"""The entry point. Commands import what they need when they run, so that help is quick."""

import os
import sys

import typer

from switchscribe.cli.speed import speed
from switchscribe.cli.transcribe import transcribe
from switchscribe.core.errors import SwitchscribeError, UsageError

INTERRUPTED = 130

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(transcribe)
app.command()(speed)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"switchscribe {version('switchscribe')}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show it."),
) -> None:
    """Transcribe meetings in several languages, each word in the language it was spoken in."""


def main() -> None:
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # its faults reach the user through ours
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        app(prog_name="switchscribe")
    except SwitchscribeError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except SystemExit as leaving:
        if leaving.code == INTERRUPTED:
            os._exit(INTERRUPTED)  # an orderly exit would wait for the batch that is running
        raise
