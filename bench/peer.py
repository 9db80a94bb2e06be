"""The peers, as their own users run them: batched and greedy, with word times.

python -m switchscribe.bench.peer PEER MODEL_FOLDER DEVICE LANGUAGE|"" OUTPUT_FOLDER FILE...
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

GPU_BATCH, CPU_BATCH = 24, 4  # of the pipeline, whose word times keep all of a batch's attention


def faster_whisper(folder: str, device: str, language: str | None) -> Callable[[str], str]:
    # CTranslate2 imports these if it can. Its users need not have them, so it is spared the time.
    sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    threads, precision = (
        int(os.environ["OMP_NUM_THREADS"]),
        "int8" if device == "cpu" else "float16",
    )
    model = WhisperModel(folder, device, compute_type=precision, cpu_threads=threads)
    pipeline = BatchedInferencePipeline(model)

    def transcribe(file: str) -> str:
        segments, _ = pipeline.transcribe(
            file, language, beam_size=1, word_timestamps=True, multilingual=not language
        )
        return " ".join(segment.text for segment in segments)

    return transcribe


def transformers(folder: str, device: str, language: str | None) -> Callable[[str], str]:
    from transformers import pipeline

    from switchscribe.devices.opening import read_samples  # its own reading needs an ffmpeg program

    dtype, size = ("float32", CPU_BATCH) if device == "cpu" else ("bfloat16", GPU_BATCH)
    model: Any = pipeline("automatic-speech-recognition", folder, device=device, dtype=dtype)
    options = {"chunk_length_s": 30, "batch_size": size, "return_timestamps": "word"}
    search = {"num_beams": 1} | ({"language": language} if language else {})
    return lambda file: str(model(read_samples(file), generate_kwargs=search, **options)["text"])


PEERS = {"faster-whisper": faster_whisper, "transformers": transformers}


def main(peer: str, folder: str, device: str, language: str, output: str, *files: str) -> None:
    transcribe = PEERS[peer](folder, device, language or None)
    for file in files:
        Path(output, f"{Path(file).stem}.txt").write_text(transcribe(file), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
