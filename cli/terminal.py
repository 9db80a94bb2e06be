"""Results go to standard output, and all else to standard error."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NoReturn

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TaskProgressColumn
from rich.text import Text

from switchscribe.core.errors import OutputError, first_line

UNLIMITED = 10_000

console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def print_result(text: str) -> None:
    """To standard output, in UTF-8 whatever the locale."""
    try:
        with open(1, "w", encoding="utf-8", errors="replace", closefd=False) as output:
            output.write(text)
    except BrokenPipeError:
        pass  # the reader, such as `head`, has all it wants
    except OSError as error:
        raise OutputError(f"cannot write to standard output: {first_line(error)}") from error


def print_tables(tables: Iterable[RenderableType]) -> None:
    """To standard output. Only a terminal has a width that they must be folded into."""
    output = Console(highlight=False, width=None if sys.stdout.isatty() else UNLIMITED)
    with output.capture() as captured:
        for table in tables:
            output.print(table)
    print_result("".join(line.rstrip() + "\n" for line in captured.get().splitlines()))


def leave(status: int) -> NoReturn:
    """At once: an orderly exit would wait for the batch that the engine is running."""
    os._exit(status)


def say(line: str) -> None:
    console.print(printable(line), soft_wrap=True)


def printable(text: str) -> str:
    """A file's name must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\u3000" else ascii(c)[1:-1] for c in text)


class _Pace(ProgressColumn):
    """Work ends in bursts, a batch at a time, so the pace is taken up to the latest one."""

    def render(self, task: Task) -> Text:
        elapsed = task.elapsed or 0
        if not (task.completed and task.total):
            return Text(f"{timedelta(seconds=int(elapsed))} so far")
        speed = task.completed / max(task.fields["at"] - (task.start_time or 0), 1e-3)
        left = timedelta(seconds=int(max(task.total / speed - elapsed, 0)))
        return Text(f"{speed:.1f}× real time, {left} left")


@contextmanager
def progress_bar(total_s: float) -> Iterator[Callable[[float], None]]:
    """Gives a function that moves the bar on by some seconds of audio."""
    columns = BarColumn(), TaskProgressColumn(), _Pace()
    with Progress(
        *columns,
        console=console,
        refresh_per_second=1,
        disable=not console.is_terminal,
        get_time=time.monotonic,
    ) as bar:
        task = bar.add_task("", total=total_s or None)
        yield lambda seconds: bar.update(task, advance=seconds, at=time.monotonic())
