"""The package as users get it, away from the checkout and with no Graphviz on PATH."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from support.browser import serving
from support.reference import ROOT

NOT_SHIPPED = ("tests", "benchmarks", "docs", "scripts")
CLUTTER = shutil.ignore_patterns(".*", "__pycache__", "node_modules", "build", "dist", "*.egg-info")


def run(*words, cwd=None):
    subprocess.run(list(map(str, words)), cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def as_wheel(source, scratch):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", scratch / "dist", source)
    return next((scratch / "dist").iterdir())


def as_git_url(source, scratch):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    run("git", "init", "-q", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", "t", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("packed", [as_wheel, as_git_url])
def test_an_installed_copy_is_whole_and_draws_a_sample(app, tmp_path, monkeypatch, packed):
    source = shutil.copytree(ROOT, tmp_path / "any name", ignore=CLUTTER)
    folders = [folder for folder in source.iterdir() if folder.is_dir() and folder.name not in NOT_SHIPPED]
    wanted = {file.relative_to(source) for folder in folders for file in folder.rglob("*") if file.is_file()}

    # Dependencies are borrowed from this environment. A path in a .pth file brings no editable install along.
    home = tmp_path / "venv"
    venv.create(home)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    packages, scripts = Path(paths["purelib"]), Path(paths["scripts"])
    run(sys.executable, "-m", "pip", "--python", home, "install", "-q", "--no-deps", packed(source, tmp_path))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert {file for file in wanted if not (packages / "passlens" / file).is_file()} == set()

    shutil.rmtree(source, ignore_errors=True)
    monkeypatch.setenv("PATH", os.fspath(scripts))
    with serving(command=[scripts / "passlens"], cwd=tmp_path) as url:
        assert any("LoopCond" in entry for entry in app.open(url).outline())
        app.page.goto("about:blank")
