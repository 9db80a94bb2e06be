import os
import shutil
import subprocess
import sys
import tomllib

from packaging.requirements import Requirement

from support import ROOT, SAMPLE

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
