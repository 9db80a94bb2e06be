"""A table, and its forms in the terminal, Markdown, LaTeX and HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import rich.table
from rich import box
from rich.text import Text

from switchscribe.formats.markdown import inert_markdown

NOTHING = "–"
LATEX = {own: f"\\{own}" for own in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "[": "{[}",  # at the start of a row, these two would be taken for options of the break before
    "*": "{*}",
    "×": r"$\times$",
    "–": "--",
}


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # left out where room is short

    def __str__(self) -> str:
        return self.text + f" ({self.detail})" * bool(self.detail)


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    labels: int = 1  # how many of the first columns are text
    note: str = ""

    def terminal(self) -> rich.table.Table:
        table = rich.table.Table(
            title=_shown(self.title),
            title_justify="left",
            title_style="bold",
            box=box.SIMPLE_HEAD,
            pad_edge=False,
            collapse_padding=True,
            min_width=len(self.title),
        )
        for index, name in enumerate(self.header):
            label = index < self.labels
            table.add_column(_shown(name), justify="left" if label else "right", overflow="fold")
        for row in self.rows:
            table.add_row(*(_shown(own.text if isinstance(own, Cell) else own) for own in row))
        return table

    def markdown(self) -> str:
        rule = [":--" if index < self.labels else "--:" for index in range(len(self.header))]
        head, *body = (
            [inert_markdown(str(own)) for own in row] for row in (self.header, *self.rows)
        )
        lines = ["| " + " | ".join(row) + " |" for row in (head, rule, *body)]
        parts = f"## {inert_markdown(self.title)}", "\n".join(lines), inert_markdown(self.note)
        return "\n\n".join(filter(None, parts))

    def latex(self) -> str:
        """It needs the package booktabs."""
        head, *body = (
            " & ".join(latex(str(own)) for own in row) + r" \\" for row in (self.header, *self.rows)
        )
        columns = "l" * self.labels + "r" * (len(self.header) - self.labels)
        return "\n".join(
            [
                r"\begin{table*}\centering\small",
                rf"\caption{{{latex(f'{self.title}. {self.note}')}}}",
                rf"\begin{{tabular}}{{{columns}}}",
                r"\toprule",
                head,
                r"\midrule",
                *body,
                r"\bottomrule",
                r"\end{tabular}",
                r"\end{table*}",
            ]
        )

    def html(self, drawings: Sequence[str] = ()) -> str:
        """`drawings` are markup for a further column: its head, and then each row's."""

        def line(number: int, row: Sequence[Cell | str]) -> str:
            tag, cells = "td" if number else "th", []
            for index, own in enumerate(own if isinstance(own, Cell) else Cell(own) for own in row):
                detail = f"<small>{escape(own.detail)}</small>" * bool(own.detail)
                kind = " class=label" * (index < self.labels)
                cells.append(f"<{tag}{kind}>{escape(own.text)}{detail}</{tag}>")
            drawing = f"<{tag} class=drawing>{drawings[number]}</{tag}>" if drawings else ""
            return f"<tr>{''.join(cells)}{drawing}</tr>"

        head, *body = (line(*own) for own in enumerate([self.header, *self.rows]))
        return (
            f'<section><h2>{escape(self.title)}</h2><div class="scroll" tabindex="0"><table>'
            f"<thead>{head}</thead><tbody>{''.join(body)}</tbody></table></div>"
            f'<p class="note">{escape(self.note)}</p></section>'
        )


def percent(rate: float | None) -> str:
    return NOTHING if rate is None else f"{100 * rate:.1f}"


def latex(text: str) -> str:
    return "".join(LATEX.get(own, own) for own in " ".join(text.split()) if own.isprintable())


def _shown(text: str) -> Text:
    return Text("".join(own if own.isprintable() else " " for own in text))
