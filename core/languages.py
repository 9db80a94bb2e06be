"""Languages as people type them, and as Whisper names them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from typing import Literal

from switchscribe.core.errors import UsageError

CODES = frozenset(
    """af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw
    he hi hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne
    nl nn no oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur
    uz vi yi yo yue zh""".split()  # noqa: SIM905
)
CHINESE = frozenset({"zh", "yue"})
UNSPACED = CHINESE | {"ja", "th", "lo", "my", "km", "bo"}  # no spaces between words
_WHISPER_CODE = {"jv": "jw", "nb": "no", "fil": "tl", "cmn": "zh"}

ChineseScript = Literal["simplified", "traditional", "taiwan"]


@dataclass(frozen=True)
class Languages:
    """The languages that a transcript may use. With no codes, they are found in the audio."""

    codes: tuple[str, ...] = ()
    script: ChineseScript = "simplified"
    translate: str | None = None  # into which the others are to be translated as well

    @classmethod
    def parse(cls, names: str | Iterable[str] | None) -> "Languages":
        """Read "en,de" or ["en", "de"], each name as `de`, `DE`, `de-DE` or `German`."""
        listed = names if isinstance(names, str) else ",".join(names or ())
        parsed = [_parse(name.strip()) for name in listed.split(",") if name.strip()]
        scripts = {script for _, script in parsed if script}
        if len(scripts) > 1:
            raise UsageError(f"'{listed}' asks for more than one Chinese script; name only one")
        codes = tuple(dict.fromkeys(code for code, _ in parsed))
        return cls(codes, scripts.pop() if scripts else "simplified")

    def into(self, target: str | None) -> "Languages":
        """With a translation, if there is a target."""
        names = Languages.parse(target).names
        if len(names) > 1:
            raise UsageError(f"'{target}' is more than one language; translate into only one")
        return replace(self, translate=next(iter(names), None))

    @property
    def names(self) -> list[str]:
        """What `parse` reads back as the same."""
        tag = {"simplified": "", "traditional": "-Hant-HK", "taiwan": "-TW"}[self.script]
        return [code + tag * (code in CHINESE) for code in self.codes]


def language_code(name: str) -> str:
    return _parse(name.strip())[0]


def language_labelled(label: str) -> str | None:
    """The language, if a label that may also be a person's is just a code or an English name."""
    key = label.strip().lower()
    if key in CODES:
        return None if label.istitle() else key  # as Mi, So and No
    return _by_name().get(key) if len(key) > 2 else None


@cache
def _by_name() -> dict[str, str]:
    return {language_name(code).lower(): code for code in CODES} | {"mandarin": "zh"}


def language_name(code: str) -> str:
    """In English."""
    import langcodes

    return langcodes.get(code).display_name()


def _parse(name: str) -> tuple[str, ChineseScript | None]:
    if name.lower() in CODES:
        return name.lower(), None
    import langcodes

    readings = [langcodes.get(name)] if langcodes.tag_is_valid(name) else []
    if not readings or readings[0].language not in CODES:
        with suppress(LookupError):
            readings.append(langcodes.find(name))
    for tag in readings:
        code = _WHISPER_CODE.get(tag.language or "", tag.language or "")
        if code not in CODES:
            continue
        if code not in CHINESE or not (tag.script or tag.territory):
            return code, None
        if tag.maximize().script != "Hant":
            return code, "simplified"
        return code, "taiwan" if tag.territory == "TW" else "traditional"
    known = [langcodes.get(code).language_name() for code in sorted(CODES)]
    close = get_close_matches(name.title(), known, 1)
    cure = f"did you mean {close[0]}?" if close else "use a code or a name, such as de or German"
    raise UsageError(f"unknown or unsupported language '{name}'; {cure}")
