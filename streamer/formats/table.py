"""CSV for spreadsheets: a row for each turn."""

import csv
import re
from io import StringIO

from switchscribe.core.segments import Gap
from switchscribe.formats.paragraphs import with_gaps
from switchscribe.transcript import Transcript

# Where a cell would begin as a formula. Some locales part cells at semicolons, quoted or not.
FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")


def write_csv(transcript: Transcript) -> str:
    table = StringIO()
    table.write("\ufeff")  # without it, Excel reads UTF-8 as the system's code page
    rows, translated = csv.writer(table), bool(transcript.translations)
    rows.writerow(["start", "end", "speaker", "language", "text", *["translation"] * translated])
    for paragraph in with_gaps(transcript):
        if isinstance(paragraph, Gap):
            note = ["", "", f"[{paragraph.reason}]", *[""] * translated]
            rows.writerow([paragraph.start, paragraph.end, *note])
            continue
        turn = paragraph.turn
        languages = " ".join(
            dict.fromkeys([*filter(None, [turn.language]), *(w.language for w in turn.words)])
        )
        translation = " ".join(p.translation.text for p in paragraph.passages if p.translation)
        texts = [turn.speaker or "", languages, turn.text, *[translation] * translated]
        rows.writerow([turn.start, turn.end, *map(inert_cell, texts)])
    return table.getvalue()


def inert_cell(text: str) -> str:
    """An apostrophe also keeps 1/2 from becoming a date."""
    text = FORMULA.sub(r"\1'", text)
    return "'" + text if text[:1].isdigit() and not any(map(str.isalpha, text)) else text
