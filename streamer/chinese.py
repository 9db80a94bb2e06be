"""Chinese in one script, and punctuated throughout. Left alone, Whisper does neither."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import opencc

from switchscribe.core.audio import to_samples
from switchscribe.core.languages import ChineseScript
from switchscribe.core.scripts import LATIN, script_in
from switchscribe.core.segments import NO_WORDS, Word, space_between

CONVERSIONS = {"traditional": "s2t", "taiwan": "s2tw"}
FULL_WIDTH = str.maketrans(",.?!:;", "，。？！：；")
HALF_WIDTH = str.maketrans("，。？！：；、", ",.?!:;,")
HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
MARKS = "，。？！：；、…"
COMMA_PAUSE = to_samples(0.4)
STOP_PAUSE = to_samples(0.9)


def polish_chinese(words: Sequence[Word], script: ChineseScript) -> list[Word]:
    return _converted(_punctuated(words), script)


def _punctuated(words: Sequence[Word]) -> list[Word]:
    """Full-width marks, and one wherever Whisper left only a space or the speaker paused.

    Between English words, marks stay as English has them.
    """
    result: list[Word] = []
    for word, following in zip(words, [*words[1:], None], strict=True):
        english = following and all(map(_is_english, (word, following)))
        text = word.text.translate(HALF_WIDTH) if english else _marked(word, following)
        spaced = bool(result) and space_between(result[-1].text, text, "zh")
        result.append(replace(word, text=text, spaced=spaced))
    return result


def _marked(word: Word, following: Word | None) -> str:
    text = re.sub(
        r"(?<![.])[,.?!:;](?=[\"”’」）]*$)", lambda m: m[0].translate(FULL_WIDTH), word.text
    )
    if text in NO_WORDS or text.rstrip('"”’」）').endswith((*MARKS, ".")):
        return text
    pause = following.start_sample - word.end_sample if following else STOP_PAUSE
    parted = following and following.spaced and _is_han(text[-1] + following.text[0])
    return text + ("。" if pause >= STOP_PAUSE else "，" if pause >= COMMA_PAUSE or parted else "")


def _is_english(word: Word) -> bool:
    return word.text not in NO_WORDS and script_in(word.text) == LATIN


def _is_han(text: str) -> bool:
    return re.fullmatch(f"[{HAN}]+", text) is not None


def _converted(words: list[Word], script: ChineseScript) -> list[Word]:
    """Converted as running text, because a character's form can depend on the word it is in."""
    text = "".join(word.text for word in words)
    converted = in_script(text, script)
    if len(converted) != len(text):
        return [replace(word, text=in_script(word.text, script)) for word in words]
    characters = iter(converted)
    return [replace(word, text="".join(next(characters) for _ in word.text)) for word in words]


def in_script(text: str, script: ChineseScript) -> str:
    # Whisper mixes in Taiwan's forms, such as 看著 for 看着, which only this detour catches.
    simplified: str = (
        _converter("tw2s").convert(_converter("s2t").convert(text)).replace("妳", "你")
    )
    return (
        simplified
        if script == "simplified"
        else _converter(CONVERSIONS[script]).convert(simplified)
    )


@cache
def _converter(conversion: str) -> opencc.OpenCC:
    return opencc.OpenCC(conversion)
