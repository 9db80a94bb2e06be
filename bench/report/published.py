"""The papers' figures beside ours, in percent."""

from collections.abc import Iterator, Sequence

from switchscribe.bench.ablation.systems import ORACLE, OURS
from switchscribe.bench.metrics.counts import ErrorCounts
from switchscribe.bench.report.findings import Findings, Group
from switchscribe.bench.report.score_tables import rate_of, with_kinds
from switchscribe.bench.report.table import NOTHING, Table, percent
from switchscribe.bench.report.tables import by_system, label_columns, labels_of
from switchscribe.core.languages import language_name

METRICS = {"muscat": "wer", "cs-dialogue": "mer"}

# MUSCAT (arXiv 2604.15929): Whisper on the oracle's cuts, on pyannote's and on SHAS's.
STRATEGIES = {
    ("device", "aria"): (12.12, 23.19, 27.46),
    ("device", "owl"): (12.98, 22.78, 31.16),
    ("device", "respeaker"): (18.65, 21.89, 28.16),
    ("pair", "en-de"): (10.88, 20.57, 23.93),
    ("pair", "en-tr"): (19.89, 32.53, 57.41),
    ("pair", "en-zh"): (8.16, 12.89, 19.29),
    ("pair", "en-vi"): (12.89, 24.10, 31.19),
}
KINDRED = [("oracle",), ("pyan",), ("shas", "pause")]  # how the names of ours begin
# On the Owl's oracle cuts: WER for each language, term WER on both sides, and PIER.
LANGUAGES = "en", "de", "tr", "zh", "vi"
RECOGNISERS = {
    "Whisper": (10.32, 12.22, 15.96, 14.95, 24.18, 35.08, 28.33, 39.29, 38.46, 77.8, 44.76),
    "SALMONN": (17.17, None, None, None, None, 46.87, 46.87, 57.14, 100.0, 66.7, 124.76),
    "Phi-4-multimodal": (16.34, 15.72, None, 14.11, None, 59.67, 59.67, 64.29, 100.0, 77.8, 262.86),
    "wav2vec2": (31.74, 27.93, 71.24, 53.26, 81.84, 77.99, 77.46, 116.1, 53.85, 88.9, 102.91),
}
DEVICES = "Aria", "Owl", "ReSpeaker"
SPEAKERS = {
    "en, other": (9.68, 8.15, 12.19),
    "en, wearer": (15.06, 21.21, 39.06),
    "de, wearer": (8.71, 12.22, 14.97),
    "tr, other": (16.63, 15.96, 23.50),
    "zh, wearer": (9.26, 14.95, 18.74),
    "vi, wearer": (26.25, 24.18, 22.95),
}
UNSTATED = (
    "The paper states neither Whisper's size nor its decoding, and its normalisation may differ."
)

# CS-Dialogue (arXiv 2502.18913), on its test split: CER, WER and MER, then S, D and I.
CS_DIALOGUE = {
    "Whisper tiny": (27.83, 41.69, 31.11),
    "Whisper base": (19.90, 37.21, 23.90),
    "Whisper small": (12.82, 30.81, 16.76),
    "Whisper medium": (11.34, 32.57, 15.88),
    "Whisper large-v2": (10.70, 31.11, 15.29, 6.00, 7.60, 1.69),
    "Whisper tiny, fine-tuned": (19.24, 29.64, 21.38),
    "Whisper base, fine-tuned": (15.36, 27.20, 17.80),
    "Whisper small, fine-tuned": (7.51, 16.09, 9.26),
    "Whisper medium, fine-tuned": (6.12, 13.02, 7.53),
    "Qwen2-Audio": (7.15, 19.82, 9.76, 4.32, 1.82, 3.62),
    "Paraformer": (3.70, 32.02, 9.65, 6.30, 0.98, 2.37),
    "SenseVoice-Small": (4.42, 15.57, 6.71, 3.44, 1.42, 1.85),
    "WeNet Conformer": (15.45, 32.36, 18.91),
    "WeNet Branchformer": (18.29, 37.55, 22.23),
    "WeNet Transformer": (21.60, 43.44, 26.06),
}


def published_tables(preset: str, every: Sequence[Findings]) -> Iterator[Table]:
    if preset == "cs-dialogue":
        yield from _cs_dialogue(every)
        return
    yield _strategies(every)
    oracles = [own for own in every if own.system.cuts == ORACLE or own.system.kind == "outside"]
    if any(own.score("owl").wer for own in oracles):
        yield _recognisers(oracles, label_columns(every))
    if any(kind.startswith("glasses on") for own in oracles for kind, _ in own.blocks):
        yield _speakers(oracles, label_columns(every))


def _strategies(every: Sequence[Findings]) -> Table:
    def cells(own: Findings) -> list[str]:
        kin = [n for n, names in enumerate(KINDRED) if own.system.cuts.lower().startswith(names)]
        return [
            _beside(own, group, figures[kin[0]] if kin else None)
            for group, figures in STRATEGIES.items()
        ]

    names = {name.lower(): name for name in DEVICES}
    header = [names.get(value, value) for _, value in STRATEGIES]
    note = f"Ours / published; pause stands beside SHAS's figure, and {OURS} has none. {UNSTATED}"
    return by_system("WER beside MUSCAT's: the cuts", every, header, cells, note, sparse=False)


def _recognisers(oracles: Sequence[Findings], columns: Sequence[str]) -> Table:
    def ours(own: Findings) -> list[str]:
        score = own.score("owl")
        rates = [own.counts(("turn on owl", code)).rate for code in LANGUAGES]
        rates += [rate_of(score, f"terms.{side}_side") for side in ("reference", "hypothesis")]
        embedded = score.pier.by_language if score.pier else {}
        rates += [embedded.get(code, ErrorCounts()).rate for code in LANGUAGES[1:]]
        return [", ".join(filter(None, labels_of(own, columns))), *map(percent, rates)]

    header = [
        "",
        *LANGUAGES,
        "Terms, reference",
        "Terms, hypothesis",
        *(f"PIER {own}" for own in LANGUAGES[1:]),
    ]
    theirs = [[f"{name}, published", *map(_figure, own)] for name, own in RECOGNISERS.items()]
    return Table(
        "WER beside MUSCAT's: recognisers on the Owl's oracle cuts",
        header,
        [*map(ours, oracles), *theirs],
        1,
        UNSTATED,
    )


def _speakers(oracles: Sequence[Findings], columns: Sequence[str]) -> Table:
    rows = [
        [
            ", ".join(filter(None, labels_of(own, columns))),
            language_name(who[:2]) + who[2:],
            *(
                _beside(own, (f"glasses on {name.lower()}", who), figure)
                for name, figure in zip(DEVICES, figures, strict=True)
            ),
        ]
        for own in oracles
        for who, figures in SPEAKERS.items()
    ]
    return Table(
        "WER beside MUSCAT's: who wears the glasses",
        ["", "Speaker", *DEVICES],
        rows,
        2,
        "Ours / Whisper's as published.",
    )


def _cs_dialogue(every: Sequence[Findings]) -> Iterator[Table]:
    def cells(own: Findings) -> list[str]:
        figures = (
            CS_DIALOGUE.get(f"Whisper {own.system.model}", ()) if own.system.kind == ORACLE else ()
        )
        ours = [
            *(percent(own.counts(("language", code)).rate) for code in ("zh", "en")),
            *with_kinds(own.counts()),
        ]
        return [
            mine + f" / {_figure(figures[n])}" if n < len(figures) else mine
            for n, mine in enumerate(ours)
        ]

    header = ["CER", "WER", "MER", "S", "D", "I"]
    note = (
        "Ours / published for that model on the test split, by utterance. "
        "CER is on the Chinese, and WER on the English."
    )
    yield by_system("Beside CS-Dialogue's", every, header, cells, note, sparse=False)
    rows = [
        [name, *map(_figure, [*own, None, None, None][:6])] for name, own in CS_DIALOGUE.items()
    ]
    yield Table("As published for CS-Dialogue's test split", ["", *header], rows)


def _beside(findings: Findings, group: Group, figure: float | None) -> str:
    found = next((own for own in findings.blocks if (own[0], own[1].lower()) == group), group)
    return percent(findings.counts(found).rate) + (f" / {_figure(figure)}" if figure else "")


def _figure(figure: float | None) -> str:
    return NOTHING if figure is None else f"{figure:.2f}"
