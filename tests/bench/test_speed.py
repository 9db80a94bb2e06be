import pytest

from support import SAMPLE, command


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
