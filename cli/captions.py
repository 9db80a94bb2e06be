"""A meeting's events, as they are shown."""

import json
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.text import Text

from switchscribe.cli import terminal
from switchscribe.cli.terminal import print_result, printable
from switchscribe.client.link import Event
from switchscribe.core.audio import clock
from switchscribe.core.segments import space_between
from switchscribe.devices.levels import Levels
from switchscribe.formats.plain import INDENT, heading, translation_line

METER_WIDTH, METER_DB = 30, 60
LOUD_DB = -3


class JsonLines:
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def show(self, event: Event) -> None:
        print_result(json.dumps(event, ensure_ascii=False) + "\n")


class Captions:
    """A turn to a line. A terminal also shows, below those, the partial and the input's level."""

    def __init__(self, levels: Levels) -> None:
        self._levels = levels
        self._turn: int | None = None
        self._line = self._partial = ""
        self._ends: list[
            tuple[float, int]
        ] = []  # of each final in the line: the time, and the place
        self._in_place = Console().is_terminal and terminal.console.is_terminal
        self._by_word = not self._in_place  # a pipe gets words at once, unless translations follow
        self._live = Live(
            console=terminal.console,
            get_renderable=self._foot,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=8,
        )

    def __enter__(self) -> Self:
        if terminal.console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._end_line()
        self._live.stop()

    def show(self, event: Event) -> None:
        if event["type"] == "gap":
            self._end_line()
            self._add(f"[{clock(event['start'])} - {clock(event['end'])}] gap: {event['reason']}")
            self._end_line()
        elif event["type"] == "translation":
            self._translate(event)
        elif event["type"] == "control":
            terminal.say(f"the host has set the meeting to: {event['state']}")
        elif event["type"] == "partial":
            self._partial = printable(event["segment"]["text"])
        elif event["type"] == "final":
            segment, self._partial = event["segment"], ""
            if segment["turn"] == self._turn:
                spaced = space_between(self._line, segment["text"], segment["language"])
                self._add(" " * spaced + segment["text"])
            else:
                self._end_line()
                who = heading(
                    segment["speaker"], segment["language"], segment.get("suspected_language")
                )
                self._add(f"[{clock(segment['start'])}] {who}: {segment['text']}")
                self._turn = segment["turn"]
            self._ends.append((segment["end"], len(self._line)))

    def _translate(self, event: Event) -> None:
        """Its sentence leaves the line, so that it can stand under that."""
        cut = max((place for end, place in self._ends if end <= event["end"]), default=0)
        if self._by_word or cut == len(self._line):
            self._end_line()
        elif cut:
            self._print(self._line[:cut])
            self._line = INDENT + self._line[cut:].lstrip()
            self._ends = [(self._ends[-1][0], len(self._line))]
        self._by_word = False
        self._print(printable(translation_line(event["language"], event["text"]).rstrip()))

    def _add(self, text: str) -> None:
        self._line += printable(text)
        if self._by_word:
            print_result(printable(text))

    def _end_line(self) -> None:
        line, self._line, self._turn, self._ends = self._line, "", None, []
        if line:
            self._print("" if self._by_word else line)

    def _print(self, line: str) -> None:
        if self._in_place:
            terminal.console.print(line)
        else:
            print_result(line + "\n")

    def _foot(self) -> RenderableType:
        peak_db = self._levels.peak_db
        lit = round(METER_WIDTH * min(max(1 + peak_db / METER_DB, 0), 1))
        meter = Text.assemble(
            ("━" * lit, "red" if peak_db > LOUD_DB else "green"),
            ("┄" * (METER_WIDTH - lit), "dim"),
            f" {peak_db:3.0f} dB",
        )
        line = self._line + " " if self._line and self._in_place else ""
        return Group(Text.assemble(line, (self._partial, "dim italic")), meter)
