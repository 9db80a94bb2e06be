"""From a checkpoint's folder to a model on a device, in a precision."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from switchscribe.core.errors import ModelError, SwitchscribeError, UsageError, first_line
from switchscribe.models.allocator import keep_freed_memory
from switchscribe.models.cache import building, cache_path
from switchscribe.models.whisper.checkpoint import Checkpoint
from switchscribe.models.whisper.float8 import FIRST_CAPABILITY, Float8Kernels
from switchscribe.models.whisper.kernels import Kernels, Weights
from switchscribe.models.whisper.model import Whisper
from switchscribe.models.whisper.onednn import Int8Kernels, int8_kernels
from switchscribe.models.whisper.prepacking import Prepacker
from switchscribe.models.whisper.weights import fused_weights

INT8_LAYOUT = 1  # goes up with any change to what `quantise` or `fused_weights` gives


def choose_kernels(device: str, precision: str) -> Kernels:
    if device == "auto":
        device = "cuda" if precision != "int8" and torch.cuda.is_available() else "cpu"
    if device == "cuda":
        if not torch.cuda.is_available():
            raise UsageError(
                "torch finds no CUDA device; use --device cpu, or a CUDA build of torch"
            )
        if precision == "int8":
            raise UsageError("int8 is for the CPU; on a GPU use bfloat16, float16 or float32")
        if precision == "float8" and torch.cuda.get_device_capability() < FIRST_CAPABILITY:
            raise UsageError("this GPU is too old for float8; use bfloat16 or float16")
        if precision == "auto":
            precision = "bfloat16" if torch.cuda.is_bf16_supported(False) else "float16"
    elif precision in ("auto", "int8"):
        if kernels := int8_kernels():
            return kernels
        if precision == "int8":
            raise UsageError("torch has no int8 products for this processor; use float32")
        precision = "float32"
    kind = Float8Kernels if precision == "float8" else Kernels
    dtype = torch.bfloat16 if precision == "float8" else getattr(torch, precision)
    return kind(torch.device(device), dtype, dtype if device == "cuda" else torch.float32)


def load_whisper(
    name: str, folder: Path, kernels: Kernels, static: bool | None = None, cached: bool = True
) -> Whisper:
    if kernels.device.type == "cpu":
        keep_freed_memory()
    try:
        checkpoint = Checkpoint.read(folder)
        if isinstance(kernels, Int8Kernels):
            weights = (
                _int8_weights(checkpoint, kernels)
                if cached
                else kernels.quantise(fused_weights(checkpoint))
            )
            kernels = replace(kernels, prepacked=Prepacker())  # so that it goes with the model
        else:
            weights = {
                key: tensor.to(kernels.device, kernels.stream_dtype)
                for key, tensor in fused_weights(checkpoint)
            }
        return Whisper(name, checkpoint, weights, kernels, static)
    except KeyError as error:
        raise ModelError(f"the checkpoint in {folder} is incomplete: it lacks {error}") from error
    except SwitchscribeError:
        raise
    except Exception as error:  # tokenizers raises nothing narrower
        raise ModelError(f"cannot load the checkpoint in {folder}: {first_line(error)}") from error


def _int8_weights(checkpoint: Checkpoint, kernels: Int8Kernels) -> Weights:
    kind = f"int8-{INT8_LAYOUT}-{kernels.levels}.safetensors"
    path = cache_path(checkpoint.weight_files, kind)
    with suppress(OSError, SafetensorError):
        # Bytes are copied when they are packed. A view of the rest would keep all the file mapped.
        stored = load_file(path).items()
        return {name: own if own.dtype == torch.int8 else own.clone() for name, own in stored}
    weights = kernels.quantise(fused_weights(checkpoint))
    with suppress(OSError, SafetensorError), building(path) as draft:  # a cache is optional
        save_file(weights, draft)
    return weights
