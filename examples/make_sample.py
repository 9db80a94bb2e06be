"""Synthesises meeting.opus with its reference, and the recordings of `bench demo`.

English is Piper's `ljspeech` voice, trained on the public-domain LJ Speech recordings. The other
languages are espeak-ng. Needs `pip install piper-tts huggingface_hub av soxr scipy`, and espeak-ng
on the PATH.
"""

import json
import subprocess
from pathlib import Path

import av
import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from scipy.signal import fftconvolve

RATE = 16_000
ESPEAK_RATE = 22_050
WAV_HEADER_BYTES = 44
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
MEETING = [
    ("en", "Good morning, everyone. Today we want to talk about the plan for next year."),
    ("de", "Guten Morgen. Ich habe die Zahlen gelesen, und ich habe noch eine Frage."),
    ("en", "Of course. What would you like to know?"),
    ("de", "Wie viel Zeit haben wir für das neue Projekt, und wer wird daran arbeiten?"),
    ("en", "We have until the end of the summer, and the whole team will help."),
    ("de", "Das ist eine gute Nachricht. Dann können wir nächste Woche anfangen."),
]
PAPER = [
    ("en", "I read the paper last night, and I am not sure about the second experiment."),
    ("de", "Warum nicht? Die Ergebnisse sehen für mich sehr gut aus."),
    ("en", "They only tested twelve speakers, all in the same quiet room."),
    ("de", "Das stimmt. Wir sollten den Versuch mit unseren eigenen Daten wiederholen."),
    ("en", "How long would that take?"),
    ("de", "Ich denke, dass wir in drei Wochen fertig sein können."),
    ("en", "Then let us start on Monday, and meet again at the end of the month."),
]
JOURNEY = [
    ("es", "Buenos días. Todavía no sabemos cómo vamos a llegar a la conferencia."),
    ("en", "The train takes five hours, but we could work on the way."),
    ("es", "Me parece bien. ¿Quién va a comprar los billetes para todo el equipo?"),
    ("en", "I can do that this afternoon, if you send me the names."),
    ("es", "Perfecto. También necesitamos un hotel cerca de la estación."),
    ("en", "I know a small one by the river. It is quiet, and the breakfast is good."),
]


def speak(language: str, text: str, voice: PiperVoice) -> np.ndarray:
    if language == "en":
        samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
        rate = voice.config.sample_rate
    else:
        command = ["espeak-ng", "-v", language, "-s", "150", "--stdout", text]
        wav = subprocess.run(command, capture_output=True, check=True).stdout
        samples, rate = np.frombuffer(wav[WAV_HEADER_BYTES:], "<i2") / 32768, ESPEAK_RATE
    samples = soxr.resample(np.trim_zeros(samples), rate, RATE)
    return (0.07 * samples / samples.std()).astype(np.float32)


def in_a_room(audio: np.ndarray) -> np.ndarray:
    """With 0.4 s of reverberation, and some noise."""
    chance, decay = np.random.default_rng(0), np.logspace(0, -3, int(0.4 * RATE))
    echo = fftconvolve(audio, 0.03 * decay * chance.normal(size=len(decay)))[: len(audio)]
    return (0.7 * (audio + echo) + chance.normal(0, 0.004, len(audio))).astype(np.float32)


def record(
    path: Path, turns: list[tuple[str, str]], voice: PiperVoice, pause_s: float, room: bool = False
) -> None:
    pause = np.zeros(int(pause_s * RATE), np.float32)
    audio, reference = pause, []
    for language, text in turns:
        speech = speak(language, text, voice)
        reference.append(
            {
                "session_id": path.stem,
                "speaker": f"voice-{language}",
                "language": language,
                "start_time": round(len(audio) / RATE, 3),
                "end_time": round((len(audio) + len(speech)) / RATE, 3),
                "words": text,
            }
        )
        audio = np.concatenate([audio, speech, pause])

    with av.open(path, "w") as container:
        stream = container.add_stream("libopus", RATE, layout="mono", bit_rate=32_000)
        frame = av.AudioFrame.from_ndarray(
            (in_a_room(audio) if room else audio)[None], "flt", "mono"
        )
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    text = json.dumps(reference, ensure_ascii=False, indent=1)
    path.with_suffix(".json").write_text(text + "\n", encoding="utf-8")


def main() -> None:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    voice, root = PiperVoice.load(model, config), Path(__file__).parent.parent
    record(root / "examples/meeting.opus", MEETING, voice, 0.4)
    record(root / "bench/demo/paper.opus", PAPER, voice, 0.15)
    record(root / "bench/demo/journey.opus", JOURNEY, voice, 0.15, room=True)


if __name__ == "__main__":
    main()
