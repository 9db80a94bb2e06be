"""Real clusters on this machine, each started by the command itself."""

import subprocess
import sys

import psutil
import pytest

from serving import TINY, Process, eventually
from support import command, write_audio
from switchscribe.cluster import sizes
from switchscribe.server.access import is_loopback

pytest.importorskip("ray", reason="it comes with the ray extra")
OPTIONS = *TINY, "-l", "en,de", "-f", "json,srt"
TWO = "--ray", "local", "--workers", 2
# The usual segmenter, but it notes each load, and its process dies where it is told to.
PLUG_IN = """
import os, signal
from pathlib import Path
from switchscribe.segmenters.language import LanguageSegmenter

def note(what):
    with open("notes", "a") as file:
        print(what, os.getpid(), file=file)

class Mortal(LanguageSegmenter):
    def prepare(self, engine):
        note("load")

    async def __call__(self, blocks, engine, languages):
        async for cuts in super().__call__(blocks, engine, languages):
            orders = Path(f"die-{cuts.settled_sample}")
            if orders.exists():
                note("death")
                if orders.read_text() == "once":
                    orders.unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            yield cuts
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_two_workers_give_one_processs_transcripts_though_one_is_killed(
    tmp_path, sample, speaker_model
):
    (tmp_path / "in").mkdir()
    for seconds in (26, 22, 18, 12, 10):
        write_audio(tmp_path / f"in/{seconds}.wav", sample[: seconds * 16_000])
    (tmp_path / "mortal.py").write_text(PLUG_IN)
    (tmp_path / "langcodes.py").write_text("raise SystemExit('a file of the user was imported')")
    line = (
        "transcribe",
        "in",
        *OPTIONS,
        "--speaker-model",
        speaker_model,
        "--segmenter",
        "mortal.py:Mortal",
    )
    assert command(*line, "-o", "one", cwd=tmp_path).returncode == 0
    (tmp_path / "notes").unlink()
    (tmp_path / f"die-{18 * 16_000}").write_text("once")

    with Process(*line, "-o", "two", *TWO, cwd=tmp_path) as running:
        eventually((tmp_path / "notes").exists)
        family = psutil.Process(running.process.pid).children(recursive=True)
        assert not any("dashboard.py" in " ".join(own.cmdline()) for own in family)
        places = [own.laddr.ip for child in family for own in child.net_connections()]
        assert places and all(is_loopback(own.removeprefix("::ffff:")) for own in places)
        assert running.wait() == 0
    assert not running.lines["stdout"] and running.messages.endswith("5 transcribed, 0 failed\n")
    assert contents(tmp_path / "two") == contents(tmp_path / "one")
    notes = (tmp_path / "notes").read_text().splitlines()
    assert sorted(own.split()[0] for own in notes) == ["death", "load", "load", "load"]
    assert not psutil.wait_procs(family, 30)[1]


def test_a_recording_that_kills_every_worker_fails_alone(tmp_path, sample):
    for name, seconds in (("fatal", 6), ("sound", 5)):
        write_audio(tmp_path / f"{name}.wav", sample[: seconds * 16_000])
    (tmp_path / "mortal.py").write_text(PLUG_IN)
    (tmp_path / f"die-{6 * 16_000}").write_text("always")
    options = *TINY, "-l", "en", "--speakers", "off", "--segmenter", "mortal.py:Mortal"
    run = command(
        "transcribe", ".", "-o", "out", *options, "--ray", "local", "--workers", 1, cwd=tmp_path
    )
    assert (run.returncode, "died" in run.stderr) == (1, True)
    assert list(contents(tmp_path / "out")) == ["sound.txt"]


def test_a_benchmark_on_a_cluster_at_an_address_has_the_same_scores(tmp_path):
    line = "bench", "demo", *TINY, "--segmenters", "language", "--speakers", "off"
    assert command(*line, "-o", tmp_path / "one").returncode == 0
    program = (
        "import subprocess, sys; from switchscribe.cluster import Cluster\n"
        "with Cluster('local').connected():\n"
        "    import ray; address = ray.get_runtime_context().gcs_address\n"
        "    subprocess.run([*sys.argv[1:], '--ray', address], check=True)"
    )
    client = sys.executable, "-P", "-m", "switchscribe", *line, "-o", tmp_path / "two"
    subprocess.run([sys.executable, "-P", "-c", program, *client], check=True, timeout=300)
    one, two = (
        {str(path.relative_to(top)): path.read_bytes() for path in top.rglob("*.seglst.json")}
        for top in (tmp_path / "one", tmp_path / "two")
    )
    assert one and one == two
    tables = [
        (tmp_path / own / "report.md").read_text().split("\n## ")[2:5] for own in ("one", "two")
    ]
    assert tables[0] and tables[0] == tables[1]  # the first has speeds in it


@pytest.mark.parametrize(
    ("machines", "workers", "device", "files", "expected"),
    [
        ([(64, 8)], None, "auto", 100, (8, {"num_cpus": 8, "num_gpus": 1})),
        ([(64, 8)], 16, "auto", 100, (16, {"num_cpus": 4, "num_gpus": 0.5})),
        ([(64, 8)], None, "cpu", 100, (16, {"num_cpus": 4})),
        ([(0, 0), (8, 0), (8, 0)], 3, "auto", 100, (3, {"num_cpus": 4})),
        ([(8, 0)], None, "auto", 1, (1, {"num_cpus": 8})),
    ],
)
def test_workers_fit_their_machines(machines, workers, device, files, expected):
    resources = [{"CPU": cores, "GPU": gpus, "memory": 1e11} for cores, gpus in machines]
    assert sizes(resources, workers, device, files) == expected
