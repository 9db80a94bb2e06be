"""Word's docx, in paragraphs by speaker. The same transcript always gives the same bytes."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from switchscribe.core.languages import UNSPACED
from switchscribe.core.segments import Gap
from switchscribe.formats.paragraphs import (
    facts_of,
    gap_note,
    is_right_to_left,
    mark_of,
    speeches,
    title_of,
)
from switchscribe.transcript import Transcript

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
LONGEST_PROPERTY = 255

Run = tuple[str, str]  # the language and the text


def write_docx(transcript: Transcript) -> bytes:
    from docx import Document
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    title = NOT_IN_XML.sub("", title_of(transcript))
    parts = [_paragraph("Title", [("en", title)]), _note(facts_of(transcript))]
    for speech in speeches(transcript):
        if isinstance(speech, Gap):
            parts.append(_note(gap_note(speech)))
            continue
        heading = " · ".join(filter(None, [speech.speaker, speech.facts]))
        parts.append(_paragraph("Heading3", [("en", heading)]))
        for passage in (passage for own in speech.paragraphs for passage in own.passages):
            parts.append(_paragraph("Normal", passage.runs, passage.language))
            if own := passage.translation:
                runs = [("en", mark_of(own) + " "), (own.language, own.text)]
                parts.append(_paragraph("Quote", runs, own.language))

    document = Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = title[:LONGEST_PROPERTY], "", ""
    # The library's own calls search the whole document for each paragraph, which takes minutes.
    body: Any = document.element.body
    body[:0] = parse_xml(f"<w:body {nsdecls('w')}>{''.join(parts)}</w:body>")[:]
    document.save(saved := BytesIO())
    with ZipFile(saved) as source, ZipFile(undated := BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return undated.getvalue()


def _note(text: str) -> str:
    return _paragraph("Caption", [("en", text)])


def _paragraph(style: str, runs: Iterable[Run], language: str = "en") -> str:
    properties = f'<w:pStyle w:val="{style}"/>' + "<w:bidi/>" * is_right_to_left(language)
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(_run(*run) for run in runs)}</w:p>"


def _run(language: str, text: str) -> str:
    """Word takes fonts and spelling from the language, which has a slot for each kind of script."""
    backwards, eastern = is_right_to_left(language), language[:2] in UNSPACED | {"ko"}
    slot = "bidi" if backwards else "eastAsia" if eastern else "val"
    properties = "<w:rtl/>" * backwards + f"<w:lang w:{slot}={quoteattr(language)}/>"
    letters = escape(NOT_IN_XML.sub("", text))
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{letters}</w:t></w:r>'
