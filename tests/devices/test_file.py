import io
import os
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from support import write_audio
from switchscribe.core.errors import InputError
from switchscribe.devices.file import AudioFile
from switchscribe.devices.opening import read_samples

FORMATS = {
    "16.wav": ("pcm_s16le", 16_000, "mono"),
    "24.wav": ("pcm_s24le", 96_000, "stereo"),
    "float.wav": ("pcm_f32le", 44_100, "5.1"),
    "8.wav": ("pcm_u8", 22_050, "mono"),
    "ulaw.wav": ("pcm_mulaw", 8_000, "mono"),
    "many.wav": ("pcm_s16le", 16_000, "hexadecagonal"),
    "a.flac": ("flac", 48_000, "7.1"),
    "a.mp3": ("libmp3lame", 44_100, "stereo"),
    "a.m4a": ("aac", 44_100, "stereo"),
    "a.opus": ("libopus", 48_000, "mono"),
    "a.webm": ("libopus", 48_000, "stereo"),
    "a.mkv": ("aac", 48_000, "stereo"),
    "a.mp4": ("aac", 48_000, "stereo"),
    "a.mov": ("aac", 48_000, "7.1"),
}
CHANNELS = {"mono": 1, "stereo": 2, "5.1": 6, "7.1": 8, "hexadecagonal": 16}


def encode(folder, name, audio, **extras):
    codec, rate, layout = FORMATS[name]
    channels = np.repeat(audio[:, None], CHANNELS[layout], 1)
    return write_audio(folder / name, channels, codec, rate, layout, **extras)


def damage_of(path):
    with AudioFile(path) as file:
        end = list(file.blocks())[-1].end_sample
    return file.damage, end / 16_000


def match(audio, original):
    """The delay in seconds at which `audio` is most like `original`, and how like it is there."""
    size = len(audio) + len(original)
    products = np.fft.irfft(np.fft.rfft(audio, size) * np.fft.rfft(original, size).conj(), size)
    lag = np.abs(products).argmax()
    likeness = abs(products[lag]) / np.linalg.norm(audio) / np.linalg.norm(original)
    return (lag if lag < len(audio) else lag - size) / 16_000, likeness


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_audio_at_the_same_time(tmp_path, sample, name):
    video = {"video_s": 12} if name.endswith(("mkv", "mp4", "mov")) else {}
    path = encode(tmp_path, name, sample[:128_000], **video)
    delay, likeness = match(read_samples(path), sample[:128_000])
    assert abs(delay) < 0.03
    assert likeness > 0.9
    assert damage_of(path)[0] is None


@pytest.mark.parametrize(
    "name", ["16.wav", "a.flac", "a.mp3", "a.mkv", "a.webm", "a.mp4", "a.opus"]
)
def test_a_file_cut_short_gives_its_intact_part_and_says_where_it_stops(tmp_path, sample, name):
    path = encode(tmp_path, name, sample, options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    damage, end = damage_of(path)
    assert "stops at 0:00:1" in damage
    assert 0.5 < end / (len(sample) / 16_000) < 0.7


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.mkv", "a.mp4", "a.opus"])
def test_a_tail_of_rubbish_is_reported(tmp_path, sample, name):
    path = encode(tmp_path, name, sample, options={"movflags": "faststart"})
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + np.random.default_rng(0).bytes(len(data) // 2))
    assert "damaged" in damage_of(path)[0]


def test_damage_in_the_middle_leaves_the_rest_at_its_time(tmp_path, sample):
    path = encode(tmp_path, "a.m4a", sample)
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 + 9000] = b"\xff" * 9000
    path.write_bytes(data)
    assert "missing" in damage_of(path)[0]
    assert abs(match(read_samples(path)[320_000:], sample[320_000:])[0]) < 0.03


@pytest.mark.parametrize("size", [b"\0\0\0\0", b"\xff\xff\xff\xff"])
def test_a_wav_whose_header_was_never_finished_is_whole(tmp_path, sample, size):
    path = encode(tmp_path, "16.wav", sample)
    data = bytearray(path.read_bytes())
    at = data.index(b"data") + 4
    data[4:8] = data[at : at + 4] = size
    path.write_bytes(data)
    assert damage_of(path) == (None, pytest.approx(len(sample) / 16_000))


def test_joined_mp3_files_may_change_their_rate(tmp_path, sample):
    parts = [
        write_audio(tmp_path / f"{rate}.mp3", sample[:160_000], "libmp3lame", rate).read_bytes()
        for rate in (44_100, 22_050)
    ]
    (tmp_path / "both.mp3").write_bytes(b"".join(parts))
    assert damage_of(tmp_path / "both.mp3") == (None, pytest.approx(20, abs=0.3))


def test_times_follow_the_video_when_audio_starts_late_and_has_a_hole(tmp_path, sample):
    path = tmp_path / "a.mkv"
    write_audio(path, sample[:160_000], video_s=16, shifts={0: 2, 5: 3})
    audio = read_samples(path)
    assert match(audio, sample[:80_000])[0] == pytest.approx(2, abs=0.002)
    assert match(audio, sample[80_000:160_000])[0] == pytest.approx(10, abs=0.002)


@pytest.mark.parametrize("right", [-1, 0])
def test_an_opposed_or_silent_channel_does_not_cancel(tmp_path, sample, right):
    path = write_audio(tmp_path / "a.wav", np.stack([sample, right * sample], 1), layout="stereo")
    audio = read_samples(path)
    assert match(audio, sample)[1] > 0.99
    assert audio.std() > 0.45 * sample.std()


def test_samples_that_are_not_numbers_become_silence(tmp_path, sample):
    path = write_audio(tmp_path / "a.wav", sample, "pcm_f32le", 48_000)
    path.write_bytes(path.read_bytes()[:-8] + np.float32([np.nan, np.inf]).tobytes())
    assert np.isfinite(read_samples(path)).all()


def test_a_pipe_works_even_for_mp4(tmp_path, sample):
    path = encode(tmp_path, "a.m4a", sample)
    out, into = os.pipe()

    def feed():
        with os.fdopen(into, "wb") as pipe:
            pipe.write(path.read_bytes())

    threading.Thread(target=feed).start()
    with os.fdopen(out, "rb") as pipe:
        assert np.array_equal(read_samples(pipe), read_samples(path))


def test_bad_files_are_named_with_their_fault(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "notes.mp3").write_text("These are notes, not audio.\n" * 200)
    (tmp_path / "picture.wav").write_bytes(b"P5 2 2 255\n\0\0\0\0")
    faults = {
        "absent.wav": "No such",
        "empty.wav": "empty",
        "notes.mp3": "no audio",
        "picture.wav": "no audio",
    }
    for name, fault in faults.items():
        with pytest.raises(InputError, match=f"{name}.*{fault}"):
            read_samples(tmp_path / name)


@pytest.mark.parametrize("suffix", [".wav", ".m3u8", ".ffconcat"])
def test_a_playlist_opens_no_other_file_and_no_url(tmp_path, sample, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    write_audio(tmp_path / "secret.mp3", sample, "libmp3lame")
    visits = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            visits.append(arguments)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for target in ("secret.mp3", f"http://127.0.0.1:{server.server_port}/secret.mp3"):
            for text in (
                f"ffconcat version 1.0\nfile '{target}'\n",
                f"#EXTM3U\n#EXT-X-TARGETDURATION:30\n#EXTINF:30,\n{target}\n#EXT-X-ENDLIST\n",
            ):
                (tmp_path / f"list{suffix}").write_text(text)
                for source in (tmp_path / f"list{suffix}", io.BytesIO(text.encode())):
                    with pytest.raises(InputError):
                        read_samples(source)
            with pytest.raises(InputError, match="No such file"):
                read_samples(f"concat:{target}" if "//" not in target else target)
        server.shutdown()
    assert visits == []


@pytest.mark.parametrize("seconds", range(3, 9))
def test_a_guessed_duration_is_no_sign_of_damage(tmp_path, sample, seconds):
    audio = np.concatenate([np.zeros(16_000, np.float32), sample[: seconds * 16_000]])
    assert damage_of(write_audio(tmp_path / "a.aac", audio, "aac", 44_100))[0] is None


def test_padding_after_an_mp3_is_no_damage(tmp_path, sample):
    path = encode(tmp_path, "a.mp3", sample[:80_000])
    path.write_bytes(path.read_bytes() + bytes(2048))
    assert damage_of(path)[0] is None


def test_audio_past_a_stale_wav_header_is_read(tmp_path, sample):
    path = encode(tmp_path, "16.wav", sample[:16_000])
    path.write_bytes(path.read_bytes() + (sample[16_000:80_000] * 32767).astype("<i2").tobytes())
    assert damage_of(path) == (None, 5)
