"""Who said what: cpWER and tcpWER by meeteval, and DER by pyannote.metrics."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import groupby, pairwise
from typing import Any

from rapidfuzz.distance import Levenshtein

from switchscribe.annotation import Annotation
from switchscribe.bench.metrics.comparison import Comparison
from switchscribe.bench.metrics.counts import Additive, ErrorCounts, ratio
from switchscribe.bench.metrics.tokens import Token
from switchscribe.core.audio import SAMPLE_RATE
from switchscribe.core.errors import say_once
from switchscribe.core.extras import installing
from switchscribe.core.segments import Span, SpeakerTurn

COLLAR_S = 5  # of tcpWER
MOST_SPEAKERS = 20  # meeteval takes more for a mistake

Voice = tuple[int, str]  # a side, and a speaker on it
UNSCORED = (-1, "")


@dataclass(frozen=True)
class DiarisationCounts(Additive):
    """In seconds, with each of several who speak at once counted."""

    speech: float = 0
    missed: float = 0
    false_alarm: float = 0
    confusion: float = 0

    @property
    def rate(self) -> float | None:
        return ratio(self.missed + self.false_alarm + self.confusion, self.speech)


def can_score_speakers(references: Iterable[Annotation], hypotheses: Iterable[Annotation]) -> bool:
    """All of them or none, so that leaving out labels cannot leave out errors."""
    if not (
        all(_turns(own) or not own.utterances for own in references)
        and any(map(_turns, hypotheses))
    ):
        return False
    if find_spec("meeteval") and find_spec("pyannote") and find_spec("pyannote.metrics"):
        return True
    say_once(f"for cpWER, tcpWER and DER, {installing('metrics')}")
    return False


def attributed_errors(comparison: Comparison) -> tuple[ErrorCounts | None, ErrorCounts | None]:
    """cpWER's and tcpWER's counts, over the tokens of the mixed error rate."""
    from meeteval.io import SegLST
    from meeteval.wer.wer.cp import _minimum_permutation_word_error_rate
    from meeteval.wer.wer.siso import _siso_error_rate
    from meeteval.wer.wer.time_constrained import tcp_word_error_rate

    logging.getLogger("preprocess").setLevel(logging.ERROR)  # it warns of every overlap
    said = _entries(comparison.reference, comparison.said)
    heard = _entries(comparison.hypothesis, comparison.heard)
    if any(len({entry["speaker"] for entry in own}) > MOST_SPEAKERS for own in (said, heard)):
        say_once(f"cpWER and tcpWER leave out recordings with over {MOST_SPEAKERS} speakers")
        return None, None
    sides = SegLST(said), SegLST(heard)
    timed = _counts(tcp_word_error_rate(*sides, collar=COLLAR_S)) if comparison.timed else None
    # This is all that cp_word_error_rate does, but its own distance takes seconds for each hour.
    words = _by_speaker(said), _by_speaker(heard)
    return _counts(
        _minimum_permutation_word_error_rate(*words, Levenshtein.distance, _siso_error_rate, [])
    ), timed


def diarisation_errors(reference: Annotation, hypothesis: Annotation) -> DiarisationCounts:
    """With no collar, and with overlap."""
    from pyannote import core
    from pyannote.metrics.diarization import DiarizationErrorRate

    # pyannote's time grows with the square of the number of turns. So all stretches in which the
    # same people speak, on both sides, are joined into one, which leaves the result as it is.
    sides, reached = (core.Annotation(), core.Annotation()), 0
    for voices, length in _by_voices(reference, hypothesis).items():
        stretch = core.Segment(reached / SAMPLE_RATE, (reached := reached + length) / SAMPLE_RATE)
        for side, speaker in voices:
            sides[side][stretch, speaker] = speaker
    uem = core.Timeline([core.Segment(0, reached / SAMPLE_RATE)])
    parts = DiarizationErrorRate().compute_components(sides[0], sides[1], uem=uem)
    return DiarisationCounts(
        *(parts[name] for name in ("total", "missed detection", "false alarm", "confusion"))
    )


def _by_voices(reference: Annotation, hypothesis: Annotation) -> Counter[frozenset[Voice]]:
    """The scored samples in which just these speak."""
    spans: list[tuple[Span, Voice]] = [(own, UNSCORED) for own in reference.unscored]
    for side, annotation in enumerate((reference, hypothesis)):
        spans += [(turn, (side, turn.speaker)) for turn in _turns(annotation)]
    edges = [(own.start_sample, 1, voice) for own, voice in spans]
    edges += [(own.end_sample, -1, voice) for own, voice in spans]
    speaking, lengths = Counter[Voice](), Counter[frozenset[Voice]]()
    for (sample, change, voice), (following, _, _) in pairwise(sorted(edges)):
        speaking[voice] += change
        if following > sample and not speaking[UNSCORED]:
            lengths[frozenset(+speaking)] += following - sample
    return lengths


def _turns(annotation: Annotation) -> Sequence[SpeakerTurn]:
    return annotation.turns or [
        SpeakerTurn(own.start_sample, own.end_sample, own.speaker)
        for own in annotation.utterances
        if own.speaker
    ]


def _entries(annotation: Annotation, tokens: Sequence[Token]) -> list[dict[str, Any]]:
    return [
        {
            "session_id": "",
            "speaker": (own := annotation.utterances[index]).speaker or "",
            "start_time": own.start,
            "end_time": own.end,
            "words": " ".join(token.text for token in group),
        }
        for index, group in groupby(tokens, lambda token: token.utterance)
    ]


def _by_speaker(entries: Iterable[dict[str, Any]]) -> dict[str, list[str]]:
    words: dict[str, list[str]] = {}
    for entry in entries:
        words.setdefault(entry["speaker"], []).extend(entry["words"].split())
    return words


def _counts(found: Any) -> ErrorCounts:
    return ErrorCounts(found.length, found.substitutions, found.deletions, found.insertions)
