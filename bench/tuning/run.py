"""The blocking Python call of a fine-tuning, which the command wraps."""

import hashlib
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from switchscribe.bench.api import Location, Progress
from switchscribe.bench.datasets import Selection
from switchscribe.bench.report.table import percent
from switchscribe.bench.scoring import Errors, Score, score_text
from switchscribe.bench.tuning.examples import Example, examples_of, held_out_voices, reasons
from switchscribe.bench.tuning.recipe import Recipe
from switchscribe.bench.tuning.reel import Reel
from switchscribe.core.errors import InputError, UsageError
from switchscribe.core.extras import require
from switchscribe.core.languages import Languages
from switchscribe.core.segments import join_words
from switchscribe.disk import claimed, write_atomically, writing
from switchscribe.models.catalogue import model_name
from switchscribe.models.hub import model_folder
from switchscribe.models.recogniser import Request

REPORT, WORK, WISHES = "finetune.json", "training", "wishes.json"

log = logging.getLogger(__name__)
Say = Callable[[str], object]


@dataclass(frozen=True)
class Tuned:
    """What `finetune.json` holds."""

    model: str
    dataset: str
    recipe: Recipe
    apart: str  # speakers, or conversations where the data set names no speakers
    training_s: float
    held_out_s: float
    losses: list[float]  # held out, after each epoch
    before: Errors
    after: Errors


def finetune(
    dataset: Location,
    output: Location,
    *,
    model: Location = "small",
    validation: Location | None = None,
    references: Location | None = None,
    languages: str | Iterable[str] | None = None,
    preset: str | None = None,
    device: str = "auto",
    progress: Progress = lambda total_s: nullcontext(lambda seconds: None),
    say: Say = log.info,
    **recipe: float | None,
) -> Tuned:
    """The options are those of `switchscribe finetune`."""
    require("transformers", "peft", "accelerate", extra="finetune")
    plan, name, folder = Recipe.asked(preset, **recipe), model_name(os.fspath(model)), Path(output)
    _check_folder(folder)
    if device not in ("auto", "cpu", "cuda"):
        raise UsageError(f"'{device}' is not one of auto, cpu, cuda")
    from switchscribe.models.whisper.checkpoint import Checkpoint
    from switchscribe.models.whisper.loading import choose_kernels
    from switchscribe.models.whisper.vocabulary import Vocabulary

    checkpoint, kernels = Checkpoint.read(model_folder(name)), choose_kernels(device, "auto")
    selection = Selection(
        os.fspath(dataset),
        Path(references) if references else None,
        Languages.parse(languages).codes,
        leaving=folder,
    )
    known = list(Vocabulary(checkpoint.folder).languages)
    title, training, held = _sides(selection, validation, plan, known, say)
    seconds = [sum(own.end - own.start for own in side) for side in (training, held)]
    apart = "speakers" if all(own.named for own in (*training, *held)) else "conversations"
    say(f"training on {_extent(training)}; holding out {_extent(held)}")
    if apart != "speakers":
        say("note: not all speakers are named, so some who are held out may be trained on too")

    from switchscribe.bench.tuning.batches import Batches
    from switchscribe.bench.tuning.training import train

    work = folder / WORK
    with writing(work):
        work.mkdir(parents=True, exist_ok=True)
    with claimed(work):
        _check_wishes(work, name, plan, training, held)
        with progress(sum(seconds)) as advance:
            reel = Reel([*training, *held], work, advance)
        sides = reel.examples[: len(training)], reel.examples[len(training) :]
        before = _errors(checkpoint.folder, device, reel, sides[1], progress)
        say(f"MER before: {percent(before.rate)}%")
        with progress(total_s := plan.epochs * seconds[0]) as advance, writing(work):
            on_gpu, batches = kernels.device.type == "cuda", Batches(reel, checkpoint)
            parts = checkpoint, plan, batches, sides, work, on_gpu
            made, losses = train(*parts, lambda share: advance(share * total_s), say)
        after = _errors(made, device, reel, sides[1], progress)
        tuned = Tuned(name, title, plan, apart, seconds[0], seconds[1], losses, before, after)
        _publish(made, folder, tuned)
    shutil.rmtree(work, ignore_errors=True)
    return tuned


def _check_folder(folder: Path) -> None:
    if (folder / REPORT).exists():
        raise UsageError(f"{folder} holds a finished model; choose another folder")
    taken = folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*")))
    if taken and not (folder / WORK / ".lock").exists() and not (folder / WORK / WISHES).exists():
        raise UsageError(f"{folder} is not an empty folder; choose a new one")


def _sides(
    selection: Selection, validation: Location | None, recipe: Recipe, known: list[str], say: Say
) -> tuple[str, list[Example], list[Example]]:
    """The data set's name, what is trained on, and what is held out."""

    def load(chosen: Selection) -> tuple[str, list[Example]]:
        examples, left_out = examples_of(found := chosen.load(), known)
        for note in [*found.notes, *[f"left out: {reasons(left_out)}"] * bool(left_out)]:
            say(f"note: {found.name}: {note}")
        return found.name, examples

    other = validation and Selection(os.fspath(validation), languages=selection.languages)
    if selection.has_splits:
        other = other or Selection(selection.source, split="dev")
        selection = Selection(selection.source, split="train")
    name, examples = load(selection)
    if other:
        held = load(other)[1]
        voices = {own.voice for own in held}
    else:
        voices = held_out_voices(examples, recipe.held_out, recipe.seed)
        held = [own for own in examples if own.voice in voices]
    if not (training := [own for own in examples if own.voice not in voices]):
        raise InputError(
            f"every speaker of {name} is in {validation} too; give different people different names"
        )
    if other and (shared := len(examples) - len(training)):
        say(f"note: {shared} utterances are not trained on, since their speakers are held out too")
    return name, training, held


def _extent(examples: Sequence[Example]) -> str:
    minutes = sum(own.end - own.start for own in examples) / 60
    voices = len({own.voice for own in examples})
    return f"{len(examples)} utterances ({minutes:.1f} min, {voices} voices)"


def _check_wishes(work: Path, model: str, recipe: Recipe, *sides: Sequence[Example]) -> None:
    """A run goes on only with what it began with."""
    data = [[(own.length, own.language, own.text) for own in side] for side in sides]
    digest = hashlib.sha256(json.dumps(data).encode()).hexdigest()
    wishes = {"model": model, "data": digest, **asdict(recipe)}
    if any(work.glob("checkpoint-*")):
        earlier = json.loads((work / WISHES).read_bytes())
        if changed := [name for name in wishes if wishes[name] != earlier.get(name)]:
            raise UsageError(
                f"the run in {work.parent} began with another {changed[0]}; "
                "repeat its options to go on with it, or choose another folder"
            )
    write_atomically(work / WISHES, json.dumps(wishes))


def _errors(
    folder: Path, device: str, reel: Reel, examples: Sequence[Example], progress: Progress
) -> Errors:
    """On our runtime, each utterance decoded plainly by itself, as the papers do."""
    from switchscribe.models.whisper.loading import choose_kernels, load_whisper

    whisper, total = load_whisper(folder.name, folder, choose_kernels(device, "auto")), Score()
    with progress(sum(own.end - own.start for own in examples)) as advance:
        for first in range(0, len(examples), whisper.batch_size):
            batch = examples[first : first + whisper.batch_size]
            requests = [
                Request(reel.samples(own.start_sample, own.end_sample), own.language, plain=True)
                for own in batch
            ]
            for own, words in zip(batch, whisper.recognise(requests), strict=True):
                total += score_text(own.text, join_words(words), own.language)
                advance(own.end - own.start)
    assert total.mer
    return total.mer


def _publish(made: Path, folder: Path, tuned: Tuned) -> None:
    """The configuration comes last, so that half a model never loads."""
    fields: dict[str, Any] = asdict(tuned)
    fields |= {"before": tuned.before.as_dict(), "after": tuned.after.as_dict()}
    with writing(folder):
        for file in sorted(made.iterdir(), key=lambda own: own.name == "config.json"):
            file.replace(folder / file.name)
    write_atomically(folder / REPORT, json.dumps(fields, ensure_ascii=False, indent=1) + "\n")
