"""Small networks in ONNX."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from switchscribe.core.errors import ModelError, first_line

In = TypeVar("In")
Out = TypeVar("Out")

CORES = min(os.cpu_count() or 1, 16)

_pool = ThreadPoolExecutor(CORES, "switchscribe-onnx")


def open_session(path: Path, threads: int = 1) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case it was imported before this package
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # against torch's
    options.enable_mem_pattern = False  # it would keep a plan for each length of input
    options.log_severity_level = 4  # its faults reach the user through ours
    try:
        return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no common class
        raise ModelError(f"cannot load {path} as an ONNX model: {first_line(error)}") from error


def across_cores(work: Callable[[In], Out], items: Sequence[In]) -> list[Out]:
    return list(_pool.map(work, items))
