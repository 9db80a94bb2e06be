"""Audio, words and runs that many tests need."""

import asyncio
import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import soxr

from switchscribe.bench import score_text
from switchscribe.core.audio import SAMPLE_RATE, Block, to_samples
from switchscribe.core.languages import Languages
from switchscribe.core.segments import Word
from switchscribe.core.tape import Tape
from switchscribe.events import Final
from switchscribe.meetings.folder import Details, Store
from switchscribe.pipeline import transcribe_stream
from switchscribe.segmenters.language import LanguageSegmenter

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "examples/meeting.opus"
REFERENCE = SAMPLE.with_suffix(".json")
TURNS = json.loads(REFERENCE.read_bytes())
SAID = " ".join(turn["words"] for turn in TURNS)


def write_audio(path, audio, codec="pcm_s16le", rate=SAMPLE_RATE, layout="mono", **extras):
    """`audio` is at 16 kHz, (samples,) or (samples, channels).

    `video_s` adds a picture of that length; `shifts` is {second of audio: seconds of delay}.
    """
    frames = soxr.resample(audio, SAMPLE_RATE, rate).reshape(-1, av.AudioLayout(layout).nb_channels)
    with av.open(str(path), "w", options=extras.get("options")) as container:
        stream = container.add_stream(codec, rate, layout=layout)
        if seconds := extras.get("video_s"):
            video = container.add_stream("mpeg4", 1, width=32, height=32)
            picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            for second in range(seconds):
                picture.pts = second
                container.mux(video.encode(picture))
            container.mux(video.encode(None))
        delay = 0
        for second, start in enumerate(range(0, len(frames), rate)):
            part = frames[start : start + rate].astype(np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(part, "flt", layout)
            delay += extras.get("shifts", {}).get(second, 0)
            frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
            frame.pts = start + round(delay * rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def turn_audio(sample, index):
    return sample[to_samples(TURNS[index]["start_time"]) : to_samples(TURNS[index]["end_time"])]


def error_rate(reference, hypothesis):
    return score_text(reference, hypothesis).mer.rate


def text_of(segments):
    return " ".join(segment.text for segment in segments)


async def stream(items):
    for item in items:
        yield item


def collect(generator):
    async def gather():
        return [item async for item in generator]

    return asyncio.run(gather())


def in_blocks(audio, size=SAMPLE_RATE):
    return [Block(start, audio[start : start + size]) for start in range(0, len(audio), size)]


def recognise(audio, engine, languages=None, segmenter=None, block=SAMPLE_RATE):
    segmenter = segmenter or LanguageSegmenter()
    blocks = stream(in_blocks(audio, block))
    events = collect(transcribe_stream(blocks, engine, segmenter, Languages.parse(languages)))
    return [event.segment for event in events if isinstance(event, Final)]


def word(start, end, text="word", language="en", probability=0.9, spaced=True):
    return Word(to_samples(start), to_samples(end), text, language, probability, spaced)


def tape_with_speech(seconds, *stretches, elsewhere=0.0):
    """Noise that counts as speech in the given stretches, with this probability elsewhere."""
    speech = np.full(seconds * 50, elsewhere, np.float32)
    for start, end in stretches:
        speech[round(start * 50) : round(end * 50)] = 1
    noise = np.random.default_rng(0).normal(0, 0.1, seconds * SAMPLE_RATE).astype(np.float32)
    tape = Tape()
    tape.append(Block(0, noise * speech.repeat(320), speech=speech))
    return tape


def stored_meeting(data, **details):
    english = Languages(("en",))
    return Store(data).add(Details.of(english, model="tiny", refine_model="tiny", **details))


def command(*arguments, **options):
    line = [sys.executable, "-P", "-m", "switchscribe", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", timeout=600, **options)
