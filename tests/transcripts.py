"""Transcripts with made-up times, for tests that need no model."""

import random
import re
from dataclasses import replace

from support import word
from switchscribe.core.audio import to_samples
from switchscribe.core.segments import Segment, SpeakerTurn, Translation
from switchscribe.disk import write_atomically
from switchscribe.formats import render, suffix
from switchscribe.transcript import Transcript

STEP_S, WORD_S, BETWEEN_S = 0.4, 0.32, 0.6
HOSTILE = '<img src=x onerror="window.ran=1"> & **b** [a](//x) =1+1;@A1'


def made_of(*turns, name="talk", **others):
    """A turn is (speaker, language, text), and then its translation if it has one."""
    segments, translations, at = [], [], 0.5
    for number, (speaker, language, text, *translated) in enumerate(turns):
        parts = re.findall(r" ?(?:[一-鿿][，。]?|[^ 一-鿿]+)", " " * (language != "zh") + text)
        starts = [round(at + STEP_S * index, 3) for index in range(len(parts))]
        words = tuple(
            word(
                start,
                start + WORD_S,
                own.strip(" ~"),
                language,
                0.2 if "~" in own else 0.9,
                own[0] == " ",
            )
            for start, own in zip(starts, parts, strict=True)
        )
        span = words[0].start_sample, words[-1].end_sample
        segments.append(Segment(*span, language, speaker, None, words, number, number))
        translations += [Translation(*span, "en", own) for own in translated]
        at = words[-1].end + BETWEEN_S
    floor = tuple(
        SpeakerTurn(s.start_sample, s.end_sample, s.speaker) for s in segments if s.speaker
    )
    transcript = Transcript(name, "tiny", round(at, 3), tuple(segments), turns=floor)
    return replace(transcript, translations=tuple(translations), **others)


TALK = made_of(
    ("S1", "en", "Good morning, everyone. We ask the maier~ about the budget."),
    ("S2", "de", "Das Passwort ist Zitrone. Mehr sage ich nicht.", "The password is lemon."),
    ("S1", "en", "Thank you. The budget is settled~ then."),
    ("S3", "zh", "我们明天再讨论 budget 的问题。", "We will discuss the budget tomorrow."),
    ("S2", "ar", "صباح الخير للجميع.", "Good morning to all."),
)


def lasting(hours):
    """About 9,000 words an hour, with a translation for every second turn."""
    chance, turns = random.Random(0), []
    words = re.findall(r"[a-z~]+", " ".join(turn.text for turn in TALK.by_turn()[:3]).lower())
    for number in range(round(hours * 3600 / (20 * STEP_S + BETWEEN_S))):
        text = " ".join(chance.choices(words, k=chance.randint(2, 38))) + "."
        turns.append((f"S{number % 5 + 1}", *(("de", text, text) if number % 2 else ("en", text))))
    return made_of(*turns)


def heard_again(transcript, seed, changes=(), speakers=()):
    """As another model might give it: other times, and the `changes` of words and `speakers`."""
    chance, changes, speakers = random.Random(seed), dict(changes), dict(speakers)

    def moved(own):
        shift = to_samples(round(chance.uniform(-0.12, 0.12), 3))
        return replace(own.moved(shift), text=changes.get(own.text, own.text))

    segments = [
        replace(
            s,
            words=tuple(w for w in map(moved, s.words) if w.text),
            speaker=speakers.get(s.speaker, s.speaker),
        )
        for s in transcript.segments
    ]
    floor = (replace(t, speaker=speakers.get(t.speaker, t.speaker)) for t in transcript.turns)
    return replace(transcript, segments=tuple(segments), turns=tuple(floor))


def saved(folder, transcript=TALK, formats=("json",)):
    for format in formats:
        write_atomically(folder / (transcript.name + suffix(format)), render(transcript, format))
    return folder / f"{transcript.name}.json"
