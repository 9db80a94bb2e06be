"""faster-whisper's batched pipeline, as its own users run it: int8, greedy, with word times.

python -m switchscribe.bench.peer MODEL_FOLDER DEVICE LANGUAGE|"" OUTPUT_FOLDER FILE...
"""

import os
import sys
from pathlib import Path


def main(model_folder: str, device: str, language: str, output: str, *files: str) -> None:
    # CTranslate2 imports these if it can. Its users need not have them, so it is spared the time.
    sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    threads = int(os.environ["OMP_NUM_THREADS"])
    model = WhisperModel(model_folder, device, compute_type="int8", cpu_threads=threads)
    pipeline = BatchedInferencePipeline(model)
    for file in files:
        segments, _ = pipeline.transcribe(
            file, language or None, beam_size=1, word_timestamps=True, multilingual=not language
        )
        text = " ".join(segment.text for segment in segments)
        Path(output, f"{Path(file).stem}.txt").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
