"""Markdown, in paragraphs by speaker."""

import re

from switchscribe.core.segments import Gap
from switchscribe.formats.paragraphs import facts_of, gap_note, mark_of, speeches, title_of
from switchscribe.transcript import Transcript

# What is markup anywhere, and what is at the start of a line.
MARKUP = re.compile(r"[\\`*_\[\]<>#|~&${}]|^[-+=:]|(?<=\d)[.)](?=\s|$)")


def write_markdown(transcript: Transcript) -> str:
    blocks = [f"# {_inert(title_of(transcript))}", _inert(facts_of(transcript))]
    for speech in speeches(transcript):
        if isinstance(speech, Gap):
            blocks.append(_inert(gap_note(speech)))
            continue
        name = f"**{_inert(speech.speaker)}** · " if speech.speaker else ""
        blocks.append(name + _inert(speech.facts))
        for passage in (passage for own in speech.paragraphs for passage in own.passages):
            blocks.append(_inert(passage.text))
            if translation := passage.translation:
                blocks.append(f"> *{_inert(mark_of(translation))}* {_inert(translation.text)}")
    return "\n\n".join(blocks) + "\n"


def _inert(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
