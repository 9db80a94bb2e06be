import json
import random
import re

import pytest
import rjieba

from support import REFERENCE, ROOT, TURNS, command
from switchscribe.annotation import Annotation, Utterance
from switchscribe.bench import score, score_text
from switchscribe.bench.metrics.counts import ErrorCounts
from switchscribe.bench.report.findings import paired_ratio
from switchscribe.core.audio import to_samples
from switchscribe.core.errors import InputError

WORDS = ["the", "model", "paper", "results", "über", "zeit", "we", "train", "data", "is"]
HAN = "我们明天讨论预算的问题模型数据"


def kinds(counts):
    return counts.substitutions, counts.deletions, counts.insertions, counts.tokens


def made_of(*rows):
    """A row is start, end and text, and then language and speaker."""
    return Annotation(
        "a", tuple(Utterance(to_samples(a), to_samples(b), *rest) for a, b, *rest in rows)
    )


def garbled(words, chance, vocabulary):
    options = (
        [[own]] * 5 + [[], [chance.choice(vocabulary)], [own, chance.choice(vocabulary)]]
        for own in words
    )
    return [word for own in options for word in chance.choice(own)]


def meeting(seed):
    """Rows of a reference, with overlap, and of a hypothesis that confuses some speakers."""
    chance, said, heard, free = random.Random(seed), [], [], dict.fromkeys("abc", 0)
    for number in range(25):
        speaker, words = chance.choice("abc"), chance.choices(WORDS, k=chance.randint(1, 9))
        start = round(max(number * 3 + chance.random(), free[speaker] + 0.5), 2)
        free[speaker] = end = round(start + 0.4 * len(words), 2)
        said.append((start, end, " ".join(words), "en", speaker))
        label = speaker + "2" * (chance.random() < 0.2)
        heard.append(
            (start + 0.25, end + 0.125, " ".join(garbled(words, chance, WORDS)), "en", label)
        )
    return sorted(said), sorted(heard)


@pytest.mark.parametrize("seed", range(30))
def test_wer_cer_and_mer_agree_with_jiwer(seed):
    jiwer = pytest.importorskip("jiwer")

    def theirs(found):
        wrong = found.substitutions, found.deletions
        return *wrong, found.insertions, found.hits + sum(wrong)

    def sides(vocabulary, joint):
        said = chance.choices(vocabulary, k=chance.randint(3, 60))
        return joint.join(said), joint.join(garbled(said, chance, vocabulary))

    chance = random.Random(seed)
    spaced, chinese, mixed = sides(WORDS, " "), sides(HAN, ""), sides([*WORDS, *HAN], " ")
    assert kinds(score_text(*spaced).wer) == theirs(jiwer.process_words(*spaced))
    assert kinds(score_text(*spaced).cer) == theirs(jiwer.process_characters(*spaced))
    assert kinds(score_text(*chinese).cer) == theirs(jiwer.process_characters(*chinese))
    cut = [" ".join(rjieba.cut(own)) for own in chinese]
    assert kinds(score_text(*chinese).wer) == theirs(jiwer.process_words(*cut))
    found = score_text(*mixed, "zh").mer
    assert kinds(found) == theirs(jiwer.process_words(*mixed))
    assert kinds(sum(found.by_language.values(), ErrorCounts())) == kinds(found)


@pytest.mark.parametrize("seed", range(8))
def test_speakers_agree_with_meeteval_and_pyannote(seed):
    meeteval = pytest.importorskip("meeteval")
    metrics = pytest.importorskip("pyannote.metrics.diarization")
    from pyannote import core

    sides = meeting(seed)
    found = score(*(made_of(*own) for own in sides))
    keys = "start_time", "end_time", "words", "language", "speaker"
    listed = [
        meeteval.io.SegLST([dict(zip(keys, row, strict=True), session_id="a") for row in own])
        for own in sides
    ]
    for ours, (theirs,) in (
        (found.cpwer, meeteval.wer.cpwer(*listed).values()),
        (found.tcpwer, meeteval.wer.tcpwer(*listed, collar=5).values()),
    ):
        assert kinds(ours) == (
            theirs.substitutions,
            theirs.deletions,
            theirs.insertions,
            theirs.length,
        )
    turns = [
        core.Annotation.from_records(
            (core.Segment(*row[:2]), n, row[4]) for n, row in enumerate(own)
        )
        for own in sides
    ]
    expected = metrics.DiarizationErrorRate()(*turns, uem=core.Timeline([core.Segment(0, 999)]))
    assert 0 < found.der.rate == pytest.approx(expected)


def test_mer_is_split_into_cs_dialogues_cer_and_wer():
    found = score_text("我喜欢 machine learning 课", "我欢 machine 学习课 ok", "zh").mer
    assert kinds(found) == (1, 1, 2, 6)
    assert kinds(found.by_language["zh"]) == (0, 1, 1, 4)
    assert kinds(found.by_language["en"]) == (1, 0, 1, 2)


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ("das <tag paper> ist gut", "dies papier ist", (1, 0, 0, 1)),
        ("das <tag paper> ist gut", "das neue paper ist gut", (0, 0, 1, 1)),
        ("das <tag paper> ist gut", "das paper hier ist gut", (0, 0, 0, 1)),
        ("das ist ein <tag paper>", "das ist ein paper hier", (0, 0, 1, 1)),
        ("ein <tag deep net> ist gut", "ein deep neural net ist gut", (0, 0, 1, 2)),
        ("我用 python 写 code", "我写 code", (0, 1, 0, 2)),
    ],
)
def test_pier_counts_as_its_authors_do(reference, hypothesis, expected):
    assert kinds(score_text(reference, hypothesis).pier) == expected


def test_pier_is_pooled_by_the_language_around_and_skips_utterances_without_a_switch():
    said = made_of(
        (0, 1, "ein <tag paper>", "de"), (2, 3, "only english", "zh"), (4, 5, "用 gpu 和 cpu", "zh")
    )
    found = score(
        said, made_of((0, 1, "ein paper hier"), (2, 3, "wrong"), (4, 5, "用 gpu 和 tpu"))
    ).pier
    assert {code: own.rate for code, own in found.by_language.items()} == {"de": 1, "zh": 0.5}
    assert found.rate == 2 / 3


def test_terms_are_counted_on_both_sides():
    terms = ["LoRA", "beam search", "BLEU", "transformer", "unused"]
    said = "lora helps the transformer and beam search gives bleu here in lora too"
    heard = "laura helps the transformer and beam search gives here in lora too bleu bleu"
    found = score_text(said, heard, "en", terms).terms
    assert kinds(found.reference_side) == (1, 1, 0, 5)
    assert kinds(found.hypothesis_side) == (0, 0, 2, 5)
    assert found.spoken - found.recognised == {"BLEU"}


def test_the_cuts_are_diagnosed():
    said = made_of((0, 4, "a", "en"), (4.5, 6.5, "b", "de"), (7, 9, "c", "de"), (9, 11, "d", "en"))
    cuts = score(
        said,
        made_of(
            (0, 6.6, "a", "en"), (6.8, 8, "c", "de"), (8, 9.2, "c", "de"), (9.2, 10, "d", "en")
        ),
    ).cuts
    assert (cuts.precision.rate, cuts.recall.rate, cuts.switch_recall.rate) == (2 / 3, 2 / 3, 0.5)
    rates = cuts.purity.rate, cuts.dropped.rate, cuts.wrong_language.rate
    assert rates == pytest.approx((6.8 / 9, 0.1, 0.22))


def test_counts_are_pooled_over_a_folder_and_a_missing_recording_is_deleted(tmp_path, caplog):
    long = "a b c d e f g h"
    written(
        tmp_path,
        {"r/a.txt": "one", "r/b.txt": long, "r/c.txt": "lost", "h/a.txt": "won", "h/b.txt": long},
    )
    assert kinds(score(tmp_path / "r", tmp_path / "h").wer) == (1, 1, 0, 10)
    assert "lacks 1 of 3 recordings" in caplog.text
    with pytest.raises(InputError, match="nothing for any recording"):
        score(tmp_path / "r", REFERENCE)


def test_what_a_uem_or_an_stm_leaves_out_is_not_scored(tmp_path):
    (tmp_path / "r.stm").write_text(
        "r 1 A 0 2 <o,f0,male> yes\nr 1 A 2 4 IGNORE_TIME_SEGMENT_IN_SCORING\n"
    )
    (tmp_path / "r.uem").write_text("r 1 0 6\n")
    heard = made_of((0, 2, "yes"), (2.1, 3, "noise"), (4, 5, "extra"), (7, 8, "late"))
    assert kinds(score(tmp_path / "r.stm", heard).wer) == (0, 0, 1, 1)


def test_the_bootstrap_is_paired():
    chance = random.Random(0)
    oracle = {("a", n): ErrorCounts(50, chance.randint(1, 20)) for n in range(40)}
    doubled = paired_ratio(
        {block: ErrorCounts(50, 2 * own.errors) for block, own in oracle.items()}, oracle
    )
    assert (doubled.low, doubled.value, doubled.high) == (2, 2, 2)
    shuffled = paired_ratio(dict(zip(oracle, reversed(oracle.values()), strict=True)), oracle)
    assert 0.7 < shuffled.low < shuffled.value == 1 < shuffled.high < 1.4
    assert paired_ratio(oracle, {block: ErrorCounts(50) for block in oracle}) is None


def test_the_command_prints_tables_or_json(tmp_path):
    pytest.importorskip("meeteval")
    (tmp_path / "h.json").write_text(json.dumps(TURNS[:-1]))
    (tmp_path / "terms.txt").write_text("Projekt\r\n\r\nWoche\r\n", encoding="utf-8-sig")
    arguments = "score", REFERENCE, tmp_path / "h.json", "--terms", tmp_path / "terms.txt"
    found = json.loads(command(*arguments, "--json").stdout)
    assert found["wer"]["by_language"]["de"]["deletions"] == found["cpwer"]["errors"] == 11
    assert found["terms"]["reference_side"]["rate"] == 0.5
    rows = [line.split() for line in command(*arguments).stdout.splitlines()]
    assert [
        "MER",
        f"{100 * found['mer']['rate']:.1f}",
        "0",
        "11",
        "0",
        str(found["mer"]["tokens"]),
    ] in rows


def written(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder / "r", folder / "h"


def test_a_namesake_from_another_device_stands_in_for_no_hypothesis(tmp_path):
    sides = written(tmp_path, dict.fromkeys(["r/owl/a.txt", "r/aria/a.txt", "h/owl/a.txt"], "so"))
    assert kinds(score(*sides).wer) == (0, 1, 0, 2)
    with pytest.raises(InputError, match="could be aria/a or owl/a"):
        score(sides[0], sides[1] / "owl")


def test_a_file_without_audio_is_a_reference_if_it_has_a_hypothesis(tmp_path):
    files = dict.fromkeys(
        ["r/a.wav", "r/a.txt", "r/b.txt", "r/notes.txt", "h/a.txt", "h/b.txt"], "so"
    )
    assert kinds(score(*written(tmp_path, files)).wer) == (0, 0, 0, 2)


def test_ids_may_begin_anew_in_each_recording(tmp_path):
    said = "recording,id,start,end,text\na,1,0,1,yes\nb,1,0,1,no way\n"
    files = {"r.csv": said, "h.csv": "recording,id,text\nb,1,no way\na,1,yes\n"}
    assert kinds(score(*(own.with_suffix(".csv") for own in written(tmp_path, files))).wer) == (
        0,
        0,
        0,
        3,
    )


def test_the_manuals_example_runs():
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/scoring.md").read_text("utf-8"), re.S
    )
    exec(example, names := {})
    assert names["found"].mer.by_language["en"].errors == 1
