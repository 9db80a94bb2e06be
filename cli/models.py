"""`switchscribe models`."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from switchscribe.cli import options
from switchscribe.cli.bundles import Models, bundled
from switchscribe.cli.settings import settled

app = Typer(no_args_is_help=True, help="See which models are here, and fetch them for later.")


@app.command("list")
@settled
@bundled
def show(model: options.Model = None) -> None:
    """The models that have names, and those of -m or the settings. It needs no network."""
    from rich.table import Table
    from rich.text import Text

    from switchscribe.cli.terminal import print_tables, printable, say
    from switchscribe.core.extras import installing
    from switchscribe.models.catalogue import PRESETS, Routing
    from switchscribe.models.stock import stock

    table, items = (
        Table("Name", "Kind", "Here", "From", box=None),
        list(stock(list(Routing.parse(model).models))),
    )
    for own in items:
        size = f"{own.stored_bytes / 1e6:,.0f} MB" if own.stored_bytes else "no"
        cells = own.name, own.kind, size, own.source * (own.source != own.name)
        table.add_row(*(Text(printable(cell)) for cell in cells))
    print_tables([table])
    for name, routes in PRESETS.items():
        say(f"{name} stands for a wav2vec2 for each of {', '.join(routes)}")
    for kind in dict.fromkeys(own.kind for own in items if own.lacking_extra):
        say(f"for the kind {kind}, {installing(kind)}")


@app.command()
@settled
@bundled
def pull(
    names: Annotated[
        list[str] | None, Argument(metavar="[[LANG=]MODEL]...", help="As for -m, and any number.")
    ] = None,
    model: options.Model = None,
    refine_model: options.RefineModel = None,
    languages: options.Languages = None,
    speakers: options.Speakers = "auto",
    also: Annotated[list[str] | None, Option(hidden=True)] = None,  # of the settings' tables
    *,
    loading: Models,
) -> None:
    """Download all that transcribe, listen and serve would need with these options."""
    from switchscribe.cli.terminal import say
    from switchscribe.core.errors import SwitchscribeError
    from switchscribe.core.languages import Languages
    from switchscribe.core.speakers import speakers_mode
    from switchscribe.models.catalogue import Routing
    from switchscribe.models.stock import FOR_SPEAKERS, needs

    codes = Languages.parse(languages).codes
    # A language's model that is named alone does not call for the default ones too.
    routings = [Routing.parse(own) for own in names or ()]
    routings = [Routing(own.routes, None) if own.routes else own for own in routings]
    chosen = [own for own in (model, refine_model) if own] or [["auto"]] * (not names)
    chosen += [[own] for own in also or ()]
    routings = [own.within(codes) for own in (*routings, *map(Routing.parse, chosen))]
    voices = list(FOR_SPEAKERS)[: 1 if loading.speaker_model else None]
    voices *= speakers_mode(speakers) != "off"
    failed = 0
    for name, fetch in needs(routings, codes, loading.language_model, voices).items():
        try:
            say(f"{name}: {fetch()}")
        except SwitchscribeError as error:
            say(f"error: {name}: {error}")
            failed += 1
    if failed:
        say(f"{failed} could not be fetched")
        raise Exit(1)
    say("all is here; with these options, nothing needs the network")
