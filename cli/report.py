"""How a batch of recordings went."""

from rich.table import Column, Table

from switchscribe.batch import Batch
from switchscribe.cli.terminal import console, printable, say


def report(batch: Batch) -> None:
    for source in batch.outdated:
        say(f"note: {source} changed after its transcript was written; --overwrite renews that")
    outcomes = sorted(batch.outcomes, key=lambda o: (not o.failure, o.job.source))
    if len(outcomes) + batch.skipped == 1:
        for outcome in outcomes:
            if outcome.failure:
                say(f"error: {outcome.failure}")
            for doubt in () if outcome.failure else outcome.doubts:
                say(f"note: {doubt}")
        if batch.skipped:
            say("the transcript exists already; add --overwrite to make it again")
        return
    table = Table(
        Column("File", overflow="fold"), "Result", Column("Why", overflow="fold"), box=None
    )
    for outcome in outcomes:
        if why := outcome.failure or "; ".join(outcome.doubts):
            result = "failed" if outcome.failure else "doubtful"
            table.add_row(printable(str(outcome.job.source)), result, printable(why))
    if table.rows:
        console.print(table)
    failed = sum(bool(outcome.failure) for outcome in outcomes)
    skipped = f", {batch.skipped} skipped as finished" if batch.skipped else ""
    say(f"{len(outcomes) - failed} transcribed, {failed} failed{skipped}")
