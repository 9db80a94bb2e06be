"""The entry point. Commands import what they need when they run, so that help is quick."""

import gc
import logging
import os
import sys
from importlib.util import find_spec

import typer

from switchscribe.cli import meetings, models, speakers
from switchscribe.cli.align import align
from switchscribe.cli.bench import bench
from switchscribe.cli.convert import convert
from switchscribe.cli.devices import devices
from switchscribe.cli.edit import edit
from switchscribe.cli.finetune import finetune
from switchscribe.cli.latency import latency
from switchscribe.cli.listen import listen
from switchscribe.cli.score import score
from switchscribe.cli.serve import serve
from switchscribe.cli.speed import speed
from switchscribe.cli.terms import terms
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
app.command()(listen)
app.command()(serve)
app.command()(edit)
app.command()(convert)
app.add_typer(meetings.app, name="meetings")
app.add_typer(speakers.app, name="speakers")
app.add_typer(models.app, name="models")
app.command()(devices)
app.command()(align)
app.command()(terms)
app.command()(score)
app.command()(bench)
app.command()(finetune)
app.command()(speed)
app.command()(latency)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        name = "switchscribe" if find_spec("torch") else "switchscribe-sender"
        print(name, version(name))
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show it."),
) -> None:
    """Transcribe meetings in several languages, each word in the language it was spoken in."""


def main() -> None:
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # its faults reach the user through ours
    logging.basicConfig(format="note: %(message)s")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    gc.set_threshold(50_000)  # importing torch would start the collector a thousand times
    try:
        app(prog_name="switchscribe")
    except SwitchscribeError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except ModuleNotFoundError as error:
        if find_spec("torch"):
            raise
        print(
            f"error: this needs {error.name}, and the sender's install has only listen --server; "
            'for the rest, run "pip install ." in switchscribe\'s folder, in another environment',
            file=sys.stderr,
        )
        sys.exit(2)
    except SystemExit as leaving:
        if leaving.code == INTERRUPTED:
            from switchscribe.cli.terminal import leave

            leave(INTERRUPTED)
        gc.freeze()  # or the exit goes through all that is left, for half a second
        raise
