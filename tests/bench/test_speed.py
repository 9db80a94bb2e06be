import pytest

from support import SAMPLE, command
from switchscribe.bench.error_rate import ErrorCounts, count_errors


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ("It's İyi, ılık.", "its iyi ILIK", (0, 3)),
        ("我們用Python", "我们要 python 吧", (2, 4)),
        ("नमस्ते दुनिया", "नमस्ते", (1, 2)),
        ("", "thanks", (1, 0)),
    ],
)
def test_errors_are_counted_by_word_or_character(reference, hypothesis, expected):
    assert count_errors(reference, hypothesis) == ErrorCounts(*expected)


def test_both_sides_run_in_turn_and_get_their_errors():
    pytest.importorskip("faster_whisper")
    done = command("speed", SAMPLE, "-m", "tiny", "-l", "en,de", "--rounds", "2", "--device", "cpu")
    assert done.returncode == 0, done.stderr
    order = [line.split(":")[0] for line in done.stderr.splitlines() if line.endswith(" s")]
    assert order == ["switchscribe", "faster-whisper", "faster-whisper", "switchscribe"]
    _, ours, peer, ratio = done.stdout.splitlines()
    errors = [float(row.split()[-1].rstrip("%")) for row in (ours, peer)]
    assert errors[0] < errors[1]
    assert "times as fast" in ratio
