"""One HTML file that needs nothing else, and can run nothing."""

from collections.abc import Iterator
from html import escape

from switchscribe.core.segments import Gap
from switchscribe.formats.paragraphs import (
    Passage,
    facts_of,
    gap_note,
    is_right_to_left,
    mark_of,
    speeches,
    title_of,
)
from switchscribe.transcript import Transcript

HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 17px/1.55 system-ui, sans-serif; }
body { max-width: 46rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { font-size: 1rem; margin: 1.6rem 0 .2rem; break-after: avoid; }
p { margin: .4rem 0; }
small, .note, .translation { opacity: .75; font-weight: normal; }
.translation { border-inline-start: 3px solid #8888; padding-inline-start: .7rem; }
.embedded { background: #8883; border-radius: .2em; }
</style>"""


def write_html(transcript: Transcript) -> str:
    title = escape(title_of(transcript))
    lines = [HEAD, f"<title>{title}</title>", "<main>", f'<h1 dir="auto">{title}</h1>']
    lines.append(f'<p class="note">{escape(facts_of(transcript))}</p>')
    for speech in speeches(transcript):
        if isinstance(speech, Gap):
            lines.append(f'<p class="note">{escape(gap_note(speech))}</p>')
            continue
        name = f"<bdi>{escape(speech.speaker)}</bdi> " if speech.speaker else ""
        lines.append(f"<h2>{name}<small>{escape(speech.facts)}</small></h2>")
        lines += [
            line for own in speech.paragraphs for part in own.passages for line in _lines(part)
        ]
    return "\n".join([*lines, "</main>", "</html>", ""])


def _lines(passage: Passage) -> Iterator[str]:
    main = passage.language
    runs = (escape(text) if own == main else _embedded(own, text) for own, text in passage.runs)
    yield f"<p {_language(main)}>{''.join(runs)}</p>"
    if translation := passage.translation:
        mark = f"<small {_language('en')}>{escape(mark_of(translation))}</small>"
        opening = f'<p class="translation" {_language(translation.language)}>'
        yield f"{opening}{mark} {escape(translation.text)}</p>"


def _embedded(language: str, text: str) -> str:
    space, marks = " " * text.startswith(" "), f'class="embedded" title="{escape(language)}"'
    return f"{space}<span {_language(language)} {marks}>{escape(text.lstrip())}</span>"


def _language(code: str) -> str:
    return f'lang="{escape(code)}" dir="{"rtl" if is_right_to_left(code) else "ltr"}"'
