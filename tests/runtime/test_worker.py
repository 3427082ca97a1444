import operator
import os
import select
import subprocess
import sys
import time

import pytest

from passlens.graph import Cancelled, limits
from passlens.isolation.extras import Extra, MissingExtra
from passlens.isolation.worker import ForeignError, WorkerCrash, in_worker
from support.reference import ROOT

PYTHON = Extra("test", "Python", "json")


def test_one_process_serves_every_call():
    assert in_worker(PYTHON, os.getpid) == in_worker(PYTHON, os.getpid) != os.getpid()


def test_what_foreign_code_prints_is_no_answer():
    assert in_worker(PYTHON, os.write, 1, b"noise") == 5


def test_an_exception_keeps_its_kind_and_the_process():
    process = in_worker(PYTHON, os.getpid)
    with pytest.raises(ForeignError, match="division by zero") as raised:
        in_worker(PYTHON, operator.truediv, 1, 0)
    assert raised.value.kind == "ZeroDivisionError" and in_worker(PYTHON, os.getpid) == process


def test_a_crash_is_an_error():
    with pytest.raises(WorkerCrash, match="Python crashed"):
        in_worker(PYTHON, os.abort)
    assert in_worker(PYTHON, abs, -1) == 1


def test_a_hang_is_stopped():
    with pytest.raises(WorkerCrash, match=r"stopped after 0\.2 seconds"):
        in_worker(PYTHON, time.sleep, 1000, seconds=0.2)
    assert in_worker(PYTHON, abs, -1) == 1


def test_cancelling_stops_the_work():
    def cancel():
        raise Cancelled

    process = in_worker(PYTHON, os.getpid)
    with pytest.raises(Cancelled):
        in_worker(PYTHON, time.sleep, 1000, waiting=cancel)
    assert in_worker(PYTHON, os.getpid) != process


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_memory_is_limited(monkeypatch):
    monkeypatch.setattr(limits.WORKER_BYTES, "value", 2**29)
    with pytest.raises(WorkerCrash, match="--max-worker-bytes"):
        in_worker(PYTHON, bytearray, 2**30)


def test_a_missing_extra_gives_its_install_command():
    with pytest.raises(MissingExtra, match=r"needs Absent: pip install 'passlens\[absent\]'$"):
        in_worker(Extra("absent", "Absent", "no_such_module"), abs, -1)


def test_a_script_is_not_run_again(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("""
from passlens.isolation.extras import Extra
from passlens.isolation.worker import in_worker
with open(__file__ + ".log", "a") as log: log.write("ran")
print(in_worker(Extra("test", "Python", "json"), abs, -3))
""")
    assert subprocess.check_output([sys.executable, script], text=True) == "3\n"
    assert (tmp_path / "script.py.log").read_text() == "ran"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no alarm")
def test_a_hang_that_holds_the_gil_ends_even_if_the_parent_was_killed(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    hang = f"held = open({str(pipe)!r}, 'w'); import re; re.match('(a*)*b', 'a' * 99)"
    program = f"""
from passlens.isolation.extras import Extra
from passlens.isolation.worker import in_worker
in_worker(Extra("test", "Python", "json"), abs, 0)
in_worker(Extra("test", "Python", "json"), exec, {hang!r}, seconds=1)
"""
    with subprocess.Popen([sys.executable, "-c", program]) as parent, pipe.open() as held:
        time.sleep(0.3)
        parent.kill()
        assert select.select([held], [], [], 30)[0], "the worker still holds the pipe"


def test_onnx_runtime_leaves_no_telemetry_behind(tmp_path):
    pytest.importorskip("onnxruntime")
    words = [
        sys.executable,
        ROOT / "app.py",
        "apply",
        ROOT / "sample_graphs/onnx_if.onnx",
        "-p",
        "onnxruntime",
    ]
    plain = {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "SYSTEM"))}
    subprocess.run([*words, "-o", tmp_path / "out.onnx"], env=plain | {"HOME": str(tmp_path)}, check=True)
    assert [path.name for path in tmp_path.iterdir()] == ["out.onnx"]
