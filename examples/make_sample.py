"""Synthesises meeting.opus and its reference, meeting.json.

English is Piper's `ljspeech` voice, trained on the public-domain LJ Speech recordings. German is
espeak-ng. Needs `pip install piper-tts huggingface_hub av soxr`, and espeak-ng on the PATH.
"""

import json
import subprocess
from pathlib import Path

import av
import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

RATE = 16_000
ESPEAK_RATE = 22_050
WAV_HEADER_BYTES = 44
PAUSE_S = 0.4
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
TURNS = [
    ("en", "Good morning, everyone. Today we want to talk about the plan for next year."),
    ("de", "Guten Morgen. Ich habe die Zahlen gelesen, und ich habe noch eine Frage."),
    ("en", "Of course. What would you like to know?"),
    ("de", "Wie viel Zeit haben wir für das neue Projekt, und wer wird daran arbeiten?"),
    ("en", "We have until the end of the summer, and the whole team will help."),
    ("de", "Das ist eine gute Nachricht. Dann können wir nächste Woche anfangen."),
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


def main() -> None:
    model, config = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
    voice = PiperVoice.load(model, config)
    pause = np.zeros(int(PAUSE_S * RATE), np.float32)
    audio, reference = pause, []
    for language, text in TURNS:
        speech = speak(language, text, voice)
        reference.append(
            {
                "session_id": "meeting",
                "speaker": f"voice-{language}",
                "language": language,
                "start_time": round(len(audio) / RATE, 3),
                "end_time": round((len(audio) + len(speech)) / RATE, 3),
                "words": text,
            }
        )
        audio = np.concatenate([audio, speech, pause])

    folder = Path(__file__).parent
    with av.open(folder / "meeting.opus", "w") as container:
        stream = container.add_stream("libopus", RATE, layout="mono", bit_rate=32_000)
        frame = av.AudioFrame.from_ndarray(audio[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    text = json.dumps(reference, ensure_ascii=False, indent=1)
    (folder / "meeting.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
