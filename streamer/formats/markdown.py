"""Markdown, in paragraphs by speaker."""

import re

from switchscribe.core.segments import Gap
from switchscribe.formats.paragraphs import facts_of, gap_note, mark_of, speeches, title_of
from switchscribe.transcript import Transcript

# What is markup anywhere, and what is at the start of a line.
MARKUP = re.compile(r"[\\`*_\[\]<>#|~&${}]|^[-+=:]|(?<=\d)[.)](?=\s|$)")


def write_markdown(transcript: Transcript) -> str:
    blocks = [f"# {inert_markdown(title_of(transcript))}", inert_markdown(facts_of(transcript))]
    for speech in speeches(transcript):
        if isinstance(speech, Gap):
            blocks.append(inert_markdown(gap_note(speech)))
            continue
        name = f"**{inert_markdown(speech.speaker)}** · " if speech.speaker else ""
        blocks.append(name + inert_markdown(speech.facts))
        for passage in (passage for own in speech.paragraphs for passage in own.passages):
            blocks.append(inert_markdown(passage.text))
            if translation := passage.translation:
                blocks.append(
                    f"> *{inert_markdown(mark_of(translation))}* {inert_markdown(translation.text)}"
                )
    return "\n\n".join(blocks) + "\n"


def inert_markdown(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
