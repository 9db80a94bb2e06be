"""The training itself, which transformers' Trainer does."""

import shutil
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import LoraConfig, get_peft_model
from transformers import (
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
    WhisperForConditionalGeneration,
)

from switchscribe.bench.tuning.batches import Batches
from switchscribe.bench.tuning.examples import Example
from switchscribe.bench.tuning.recipe import Recipe
from switchscribe.models.backends.pretrained import quieten
from switchscribe.models.whisper.checkpoint import Checkpoint

SAVE_S = 300
MOST_AT_ONCE = 16  # utterances; a larger batch is taken in parts
WARM_UP = 0.1
WIDEST_KEPT_WHOLE = 512  # a wider model's activations are computed twice, rather than kept
ADAPTED = ["q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"]
TRAINED_FILES = {"config.json", "model.safetensors.index.json", "pytorch_model.bin.index.json"}


class _Watch(TrainerCallback):
    def __init__(self, advance: Callable[[float], object], say: Callable[[str], object]) -> None:
        self._advance, self._say = advance, say
        self._saved, self._share = time.monotonic(), 0.0

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance((share := state.global_step / state.max_steps) - self._share)
        self._share = share
        control.should_save |= time.monotonic() - self._saved > SAVE_S

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._saved = time.monotonic()

    def on_evaluate(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._say(f"epoch {state.epoch:.0f}: held-out loss {others['metrics']['eval_loss']:.3f}")


def train(
    checkpoint: Checkpoint,
    recipe: Recipe,
    batches: Batches,
    sides: tuple[Sequence[Example], Sequence[Example]],
    work: Path,
    on_gpu: bool,
    advance: Callable[[float], object],
    say: Callable[[str], object],
) -> tuple[Path, list[float]]:
    """The folder of the epoch with the least held-out loss, and the loss after each.

    It goes on from the last state saved in `work`. `advance` is told of each share that is done.
    """
    quieten()
    transformers.set_seed(recipe.seed)
    model: Any = WhisperForConditionalGeneration.from_pretrained(
        checkpoint.folder, dtype=torch.float32
    )
    if recipe.lora:
        adapters = LoraConfig(r=recipe.lora, lora_alpha=2 * recipe.lora, target_modules=ADAPTED)
        model = get_peft_model(model, adapters)
    trainer = Trainer(
        model,
        _arguments(checkpoint, recipe, work, on_gpu),
        batches,
        *sides,
        callbacks=[_Watch(advance, say)],
    )
    trainer.remove_callback(PrinterCallback)
    if latest := _latest_state(work):
        say(f"going on from step {latest.name.partition('-')[2]}")
    trainer.train(str(latest) if latest else None)

    (model.merge_and_unload() if recipe.lora else model).save_pretrained(made := work / "model")
    for file in (*checkpoint.folder.glob("*.json"), *checkpoint.folder.glob("merges.txt")):
        if file.name not in TRAINED_FILES:
            shutil.copyfile(file, made / file.name)
    return made, [own["eval_loss"] for own in trainer.state.log_history if "eval_loss" in own]


def _arguments(
    checkpoint: Checkpoint, recipe: Recipe, work: Path, on_gpu: bool
) -> TrainingArguments:
    at_once = max(size for size in range(1, MOST_AT_ONCE + 1) if recipe.batch % size == 0)
    bfloat16 = (
        torch.cuda.is_bf16_supported(False) if on_gpu else torch.cpu._is_avx512_bf16_supported()
    )
    arguments = TrainingArguments(
        str(work),
        num_train_epochs=recipe.epochs,
        per_device_train_batch_size=at_once,
        per_device_eval_batch_size=at_once,
        gradient_accumulation_steps=recipe.batch // at_once,
        learning_rate=recipe.rate,
        warmup_steps=WARM_UP,
        seed=recipe.seed,
        use_cpu=not on_gpu,
        bf16=bfloat16,
        fp16=on_gpu and not bfloat16,
        activation_checkpointing=checkpoint.width > WIDEST_KEPT_WHOLE,
        activation_checkpointing_kwargs={"use_reentrant": False},
        eval_strategy="epoch",
        save_strategy="epoch",
        logging_strategy="no",
        save_total_limit=2,
        load_best_model_at_end=True,
        prediction_loss_only=True,
        label_names=["labels"],
        remove_unused_columns=False,
        dataloader_pin_memory=on_gpu,
        disable_tqdm=True,
        report_to="none",
    )
    arguments._n_gpu = int(on_gpu)  # with several, the Trainer would multiply the batch
    return arguments


def _latest_state(work: Path) -> Path | None:
    """The Trainer writes that file last, so a folder without it was cut short."""
    states = [
        own.parent for own in work.glob("checkpoint-*/trainer_state.json") if own.stat().st_size
    ]
    return max(states, key=lambda own: int(own.name.partition("-")[2]), default=None)
