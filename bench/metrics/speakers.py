"""Who said what: cpWER and tcpWER by meeteval, and DER by pyannote.metrics."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import groupby
from typing import Any

from switchscribe.annotation import Annotation
from switchscribe.bench.metrics.comparison import Comparison
from switchscribe.bench.metrics.counts import Additive, ErrorCounts, ratio
from switchscribe.bench.metrics.tokens import Token
from switchscribe.core.errors import say_once
from switchscribe.core.segments import Span, SpeakerTurn

COLLAR_S = 5  # of tcpWER
MOST_SPEAKERS = 20  # meeteval takes more for a mistake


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
    say_once('for cpWER, tcpWER and DER, run in switchscribe\'s folder: pip install ".[metrics]"')
    return False


def attributed_errors(comparison: Comparison) -> tuple[ErrorCounts | None, ErrorCounts | None]:
    """cpWER's and tcpWER's counts, over the tokens of the mixed error rate."""
    from meeteval.io import SegLST
    from meeteval.wer.wer.cp import cp_word_error_rate
    from meeteval.wer.wer.time_constrained import tcp_word_error_rate

    logging.getLogger("preprocess").setLevel(logging.ERROR)  # it warns of every overlap
    said = _entries(comparison.reference, comparison.said)
    heard = _entries(comparison.hypothesis, comparison.heard)
    if any(len({entry["speaker"] for entry in own}) > MOST_SPEAKERS for own in (said, heard)):
        say_once(f"cpWER and tcpWER leave out recordings with over {MOST_SPEAKERS} speakers")
        return None, None
    sides = SegLST(said), SegLST(heard)
    timed = _counts(tcp_word_error_rate(*sides, collar=COLLAR_S)) if comparison.timed else None
    return _counts(cp_word_error_rate(*sides)), timed


def diarisation_errors(reference: Annotation, hypothesis: Annotation) -> DiarisationCounts:
    """With no collar, and with overlap."""
    from pyannote import core
    from pyannote.metrics.diarization import DiarizationErrorRate

    def labelled(turns: Sequence[SpeakerTurn]) -> Any:
        found = core.Annotation()
        for track, turn in enumerate(turns):
            found[core.Segment(turn.start, turn.end), track] = turn.speaker
        return found.support()  # or someone who overlaps their own turn would count twice

    sides = _turns(reference), _turns(hypothesis)
    scored = [Span(0, max((turn.end_sample for turns in sides for turn in turns), default=0))]
    for unscored in reference.unscored:
        scored = [rest for span in scored for rest in span.without(unscored)]
    uem = core.Timeline([core.Segment(span.start, span.end) for span in scored])
    parts = DiarizationErrorRate().compute_components(
        labelled(sides[0]), labelled(sides[1]), uem=uem
    )
    return DiarisationCounts(
        *(parts[name] for name in ("total", "missed detection", "false alarm", "confusion"))
    )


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


def _counts(found: Any) -> ErrorCounts:
    return ErrorCounts(found.length, found.substitutions, found.deletions, found.insertions)
