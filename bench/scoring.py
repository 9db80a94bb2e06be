"""Every measure of a hypothesis."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from switchscribe.annotation import Annotation
from switchscribe.bench.clips import Hypotheses
from switchscribe.bench.metrics import speakers
from switchscribe.bench.metrics.comparison import Comparison, Tally
from switchscribe.bench.metrics.counts import Additive, ErrorCounts, pooled
from switchscribe.bench.metrics.cuts import CutCounts, diagnose
from switchscribe.bench.metrics.interest import TermCounts, Terms, pier
from switchscribe.bench.metrics.tokens import UNKNOWN
from switchscribe.core.errors import InputError
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Span
from switchscribe.formats.readers import read_annotations
from switchscribe.formats.readers.folder import FolderAnnotations
from switchscribe.terms import terms_of
from switchscribe.transcript import Transcript

Side = str | os.PathLike[str] | Transcript | Annotation


@dataclass(frozen=True)
class Errors(ErrorCounts):
    by_language: dict[str, ErrorCounts] = field(default_factory=dict)

    @classmethod
    def of(cls, tally: Tally) -> "Errors":
        languages = pooled((language, counts) for (_, language), counts in tally.items())
        return cls(**vars(sum(languages.values(), ErrorCounts())), by_language=languages)


@dataclass(frozen=True)
class Score(Additive):
    """What the two sides do not allow to be measured is None."""

    mer: Errors | None = None
    wer: Errors | None = None
    cer: Errors | None = None
    pier: Errors | None = None  # by the language that the words are embedded in
    terms: TermCounts | None = None
    cpwer: ErrorCounts | None = None
    tcpwer: ErrorCounts | None = None
    der: speakers.DiarisationCounts | None = None
    cuts: CutCounts | None = None


def score(
    reference: Side,
    hypothesis: Side,
    languages: str | Iterable[str] | None = None,
    terms: str | os.PathLike[str] | Iterable[str] | None = None,
) -> Score:
    """Each is a file, a folder or a transcript. Counts are pooled over the recordings."""
    codes, listed = Languages.parse(languages).codes, Terms(terms_of(terms)) if terms else None
    theirs = (
        None
        if isinstance(hypothesis, Transcript | Annotation)
        else read_annotations(Path(hypothesis))
    )
    if isinstance(reference, Transcript | Annotation):
        references = {reference.name: _annotation(reference)}
    else:
        held = read_annotations(Path(reference))
        strays = held.strays if isinstance(held, FolderAnnotations) else ()  # they may be any notes
        wanted = (n for n in held.names if n not in strays or (theirs and theirs.find(n)))
        references = {name: held[name] for name in wanted}
        if not any(own.utterances for own in references.values()):
            raise InputError(f"{reference} holds nothing to score against")
        if isinstance(hypothesis, Transcript | Annotation):
            references = {hypothesis.name: held.of(hypothesis.name)}
    if isinstance(hypothesis, Transcript | Annotation):
        hypotheses = dict.fromkeys(references, _annotation(hypothesis))
    elif theirs:
        hypotheses = Hypotheses(theirs).for_all(references)
    comparisons = [Comparison(own, hypotheses[name], codes) for name, own in references.items()]
    # Turns of speakers or cuts alone, as in RTTM, are no transcript in which every word is missing.
    wordless = not any(own.text for own in hypotheses.values()) and any(
        own.utterances for own in hypotheses.values()
    )
    worded = not wordless and any(own.said for own in comparisons)
    labelled = speakers.can_score_speakers(references.values(), hypotheses.values())
    total = sum(
        (measure(own, listed, worded=worded, labelled=labelled) for own in comparisons), Score()
    )
    if total == Score():
        raise InputError(f"{reference} and {hypothesis} have neither words nor times in common")
    return total


def score_text(
    reference: str, hypothesis: str, language: str | None = None, terms: Sequence[str] = ()
) -> Score:
    """Of two texts in one main language."""
    code = next(iter(Languages.parse(language).codes), None)
    comparison = Comparison(
        Annotation.of_text(reference, code), Annotation.of_text(hypothesis, code)
    )
    return measure(comparison, Terms(terms) if terms else None)


def measure(
    comparison: Comparison,
    terms: Terms | None = None,
    cuts: Sequence[Span] | None = None,
    worded: bool = True,
    labelled: bool = False,
) -> Score:
    """Without `cuts`, the hypothesis's own segments are taken for those."""
    reference, hypothesis, found = comparison.reference, comparison.hypothesis, Score()
    if worded:
        embedded = {
            (index, comparison.utterance(index).language or UNKNOWN): counts
            for index, counts in pier(comparison).items()
        }
        found = Score(
            Errors.of(comparison.tally("mer")),
            Errors.of(comparison.tally("wer")),
            Errors.of(comparison.tally("cer")),
            Errors.of(embedded) if embedded else None,
            terms.count(comparison) if terms else None,
        )
        if labelled:
            cpwer, tcpwer = speakers.attributed_errors(comparison)
            found = replace(found, cpwer=cpwer, tcpwer=tcpwer)
    if not comparison.timed:
        return found
    return replace(
        found,
        der=speakers.diarisation_errors(reference, hypothesis) if labelled else None,
        cuts=diagnose(reference, hypothesis, hypothesis.utterances if cuts is None else cuts),
    )


def _annotation(side: Transcript | Annotation) -> Annotation:
    return Annotation.of(side) if isinstance(side, Transcript) else side
