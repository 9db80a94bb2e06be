import os
import re
import shutil
import subprocess
import sys
import tomllib

from packaging.requirements import Requirement

from support import ROOT, SAMPLE, write_audio

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_the_wheel_is_one_package_and_runs_beside_a_users_own_models_py(tmp_path):
    source, target = tmp_path / "source", tmp_path / "target"
    for folder in SETTINGS["tool"]["setuptools"]["package-dir"].values():
        shutil.copytree(ROOT / folder, source / folder)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--target",
        target,
        source,
    ]
    subprocess.run(install, check=True, capture_output=True)
    assert {p.name for p in target.iterdir() if p.suffix != ".dist-info"} == {"bin", "switchscribe"}
    assert len(list(target.rglob("*.py"))) == len(
        [p for p in source.rglob("*.py") if "build" not in p.parts]
    )

    (tmp_path / "models.py").write_text("raise SystemExit('the wrong models')")
    script = (
        "import switchscribe, sys; print(switchscribe.__file__);"
        "print(switchscribe.transcribe(sys.argv[1], 'en', model='tiny').text)"
    )
    environment = os.environ | {"PYTHONPATH": str(target)}
    line = [sys.executable, "-c", script, SAMPLE]
    printed = subprocess.check_output(line, cwd=tmp_path, env=environment, text=True)
    assert printed.startswith(str(target))
    assert "morning" in printed


def test_no_dependency_may_go_past_the_major_version_that_is_tested():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pinned = dict(line.split("==") for line in lines if not line.startswith("#"))
    for requirement in map(Requirement, SETTINGS["project"]["dependencies"]):
        version = pinned[requirement.name]
        assert version in requirement.specifier
        assert f"{int(version.split('.')[0]) + 1}.0" not in requirement.specifier


def test_the_sender_installs_without_torch_and_holds_a_meeting(tmp_path, server, sample):
    source = tmp_path / "source"
    for folder in (*SETTINGS["tool"]["setuptools"]["package-dir"].values(), "sender"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("build"))
    shutil.copy(ROOT / "constraints.txt", source)
    manual = (ROOT / "docs/live.md").read_text(encoding="utf-8")
    (install,) = re.findall(r"^.*pip install.*\./sender$", manual, re.MULTILINE)
    subprocess.run(install, shell=True, cwd=source, check=True, capture_output=True)
    assert not list(source.glob(".venv/lib/*/site-packages/*torch*"))

    program, clip = (
        source / ".venv/bin/switchscribe",
        write_audio(tmp_path / "a.wav", sample[:48_000]),
    )
    line = [program, "listen", "--replay", clip, "-l", "English", "--data", tmp_path]
    assert "morning" in subprocess.check_output([*line, "--server", server.url], text=True)
    refused = subprocess.run(line, capture_output=True, text=True, check=False)
    assert (refused.returncode, "only listen --server" in refused.stderr) == (2, True)


def test_the_sender_asks_for_the_same_versions():
    sender = tomllib.loads((ROOT / "sender/pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert sender["version"] == SETTINGS["project"]["version"]
    assert set(sender["dependencies"]) < set(SETTINGS["project"]["dependencies"])
