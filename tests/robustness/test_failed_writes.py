"""A full disk or Ctrl-C, at any point of any command that writes, gives one line and changes no file."""

import errno
import os
import resource
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from support.command import command
from support.files import CONTAINERS, zipped
from support.reference import ROOT, case_path

COMMANDS = [
    "apply two.pbtxt -o out.pb",
    "apply two.pbtxt -o old.pbtxt",
    "apply two.pbtxt -o two.pbtxt --force",
    "apply two.pbtxt -p partition --split new/parts -o out.pb.gz",
    "apply two.pbtxt -p partition --split old",
    "apply model -o new/model",
    "apply model -o old",
    "apply model.meta -o copy.meta",
    "render two.pbtxt -o out.svg",
    "render two.pbtxt -p loops -o out.html",
    "render two.pbtxt -o out.dot",
    "render two.pbtxt -o out.json",
    "compile f.py -o out.pb",
]
FAULTS = {
    "full disk": (lambda: OSError(errno.ENOSPC, "No space left on device"), 2, "No space left on device"),
    "Ctrl-C": (KeyboardInterrupt, 130, "interrupted"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copyfile(case_path("devices_loop_two"), "two.pbtxt")
    shutil.copytree(CONTAINERS / "saved_model_tf2", "model")
    shutil.copyfile(CONTAINERS / "model.meta", "model.meta")
    Path("f.py").write_text("def f(x: int):\n    return x + 1\n")
    Path("old").mkdir()
    earlier = "old.pbtxt old/CPU_0.pb old/saved_model.pb old/fingerprint.pb"
    for name in (*earlier.split(), "model.index", "model.data-00000-of-00001"):
        Path(name).write_text(name)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def fail_midway(monkeypatch, number, fault):
    """The write, copy or new folder of that number, from 0, is begun and then fails."""
    calls = count()

    def failing(real, begin):
        def call(*args):
            if next(calls) != number:
                return real(*args)
            begin(*args)
            raise fault()

        return call

    write = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", failing(write, lambda path, data: write(path, data[:9])))
    monkeypatch.setattr(shutil, "copyfile", failing(shutil.copyfile, lambda _, path: write(path, b"half")))
    monkeypatch.setattr(Path, "mkdir", failing(Path.mkdir, lambda _: None))


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("words", COMMANDS)
def test_whichever_write_fails_nothing_changes(words, fault):
    make_fault, status, cause = FAULTS[fault]
    before = contents()
    for number in count():
        with pytest.MonkeyPatch.context() as patch:
            fail_midway(patch, number, make_fault)
            outcome = command(*words.split())
        if outcome.status == 0:
            break
        [line] = outcome.err.splitlines()
        assert (outcome.status, line.endswith(cause), ".part" in line) == (status, True, False)
        assert "wrote" not in outcome.out.lower()
        assert contents() == before
    assert number > 0
    assert not list(Path().rglob("*.part"))


def test_ctrl_c_among_the_last_renames_lets_them_finish(monkeypatch):
    replace, calls = Path.replace, count()

    def interrupted(draft, target):
        replace(draft, target)
        if not next(calls):
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    assert command("apply", "two.pbtxt", "-p", "partition", "--split", "new").status == 130
    assert sorted(path.name for path in Path("new").iterdir()) == ["CPU_0.pb", "CPU_1.pb"]


def with_room_for(size, words, **streams):
    return subprocess.run(
        [sys.executable, "-B", ROOT / "app.py", *words.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
        text=True,
        check=False,
    )


@pytest.mark.parametrize("words", [COMMANDS[3], "apply model -o old", "render two.pbtxt -o out.svg"])
def test_a_write_that_the_system_cuts_short(words):
    before, outcome = contents(), with_room_for(100, words)
    [line] = outcome.stderr.splitlines()
    assert (outcome.returncode, line.endswith(os.strerror(errno.EFBIG))) == (2, True)
    assert contents() == before


def test_no_room_for_the_standard_output():
    with Path("listing").open("w") as listing:
        outcome = with_room_for(100, "analyze two.pbtxt --json", stdout=listing)
    assert (outcome.returncode, outcome.stderr) == (2, f"passlens: {os.strerror(errno.EFBIG)}\n")


def test_unpacking_needs_no_room():
    Path("two.zip").write_bytes(zipped({"two.pbtxt": Path("two.pbtxt").read_bytes()}))
    outcome = with_room_for(0, "check two.zip")
    remark = "Shapes were not checked; `passlens check --target tensorflow` does that.\n"
    assert (outcome.returncode, outcome.stderr) == (0, remark)
