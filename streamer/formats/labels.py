"""Language and speaker in a label that has room only for text: `[de|S1] Guten Morgen.`"""

import re

from switchscribe.core.languages import CODES

PREFIX = re.compile(r"\s*\[(?P<language>[A-Za-z]{2,3})?(?:\|(?P<speaker>[^\]]+))?\]\s*")


def write_label(text: str, language: str | None, speaker: str | None = None) -> str:
    facts = (language or "") + (f"|{speaker.replace(']', ')')}" if speaker else "")
    return " ".join(f"[{facts}] {text}".split())


def read_label(label: str) -> tuple[str, str | None, str | None]:
    """The text, the language and the speaker."""
    found = PREFIX.match(label)
    language = found and found["language"] and found["language"].lower()
    if not found or (language and language not in CODES):
        return label.strip(), None, None
    return label[found.end() :].strip(), language, found["speaker"]
