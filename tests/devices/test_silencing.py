from fractions import Fraction

import av
import numpy as np
import pytest

from support import write_audio
from switchscribe.core.audio import SAMPLE_RATE, to_samples
from switchscribe.core.errors import InputError
from switchscribe.core.segments import Span
from switchscribe.devices.opening import read_samples
from switchscribe.devices.silencing import silence

STRETCH = Span(to_samples(6), to_samples(8))


def loudness(audio):
    return audio[: len(audio) // 320 * 320].reshape(-1, 320).std(1)


def layout_of(path):
    with av.open(str(path)) as file:
        sound = [
            (s.codec.canonical_name, s.rate, s.channels, s.format.name) for s in file.streams.audio
        ]
        pictures = [bytes(packet) for packet in file.demux() if packet.stream.type == "video"]
        return file.format.name, sound, pictures


@pytest.mark.parametrize(
    ("name", "codec", "extras"),
    [
        ("a.wav", "pcm_s24le", {"rate": 44_100, "layout": "stereo"}),
        ("a.wav", "pcm_u8", {}),
        ("a.wav", "pcm_s16le", {"layout": "5.1"}),
        ("a.flac", "flac", {}),
        ("a.mp3", "mp3", {"rate": 44_100}),
        ("a.m4a", "aac", {"rate": 48_000, "layout": "stereo"}),
        ("a.aac", "aac", {}),
        ("a.opus", "libopus", {"rate": 48_000}),
        ("a.webm", "libopus", {"rate": 48_000}),
        ("a.mp4", "aac", {"video_s": 12}),
        ("a.mov", "aac", {"video_s": 12}),
        ("a.mkv", "flac", {"video_s": 12, "shifts": {2: 1.5}}),
    ],
)
def test_only_the_stretch_goes_and_the_format_stays(tmp_path, sample, name, codec, extras):
    channels = av.AudioLayout(extras.get("layout", "mono")).nb_channels
    path = write_audio(tmp_path / name, np.tile(sample[:192_000, None], channels), codec, **extras)
    before = read_samples(path)
    with (copy := tmp_path / "copy").open("x+b") as target:
        silence(path, STRETCH, len(before) / SAMPLE_RATE, target)
    after = read_samples(copy)
    assert np.abs(before[97_600:126_400]).max() > 0.05 > 0.002 > np.abs(after[97_600:126_400]).max()
    before[STRETCH.start_sample : STRETCH.end_sample] = 0
    likeness = np.corrcoef(loudness(before[:190_000]), loudness(after[:190_000]))[0, 1]
    assert likeness > 0.97
    assert layout_of(copy) == layout_of(path)


def test_chapters_and_attachments_stay_and_a_read_only_file_is_refused(tmp_path, sample):
    chapter = {"id": 1, "start": 0, "end": 5, "time_base": Fraction(1), "metadata": {"title": "A"}}
    with av.open(str(path := tmp_path / "a.mkv"), "w") as file:
        stream = file.add_stream("flac", SAMPLE_RATE, layout="mono")
        file.add_attachment("notes.txt", "text/plain", b"agenda")
        file.set_chapters([chapter])
        frame = av.AudioFrame.from_ndarray(sample[None, :192_000], "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    with (copy := tmp_path / "copy").open("x+b") as target:
        silence(path, STRETCH, 12, target)
        path.chmod(0o444)
        with pytest.raises(InputError, match="read-only"):
            silence(path, STRETCH, 12, target)
    with av.open(str(copy)) as file:
        assert [own["metadata"]["title"] for own in file.chapters()] == ["A"]
        assert [own.data for own in file.streams.attachments] == [b"agenda"]
