"""Input far past a limit is refused in one line, by a process that has too little memory and time to go on.

A case lowers a limit by its flag only where reaching the default would be slow. The limit on uploads belongs
to the server, and is tested in tests/app.
"""

import os
import resource
import struct
import subprocess
import sys
import tracemalloc
import zipfile

import pytest

from passlens.graph import limits
from support import oversized
from support.files import refusal, zipped
from support.reference import ROOT
from support.sketch import sketch

MEMORY, SECONDS = 350_000_000, 15
TOO_MANY_NODES = [make for name, make in vars(oversized).items() if name.startswith("nodes_")]
CASES = [
    (oversized.gzip_bomb, "check --max-unpacked-bytes 400000000", limits.UNPACKED_BYTES),
    (oversized.gzip_bomb_gzipped, "check --max-unpacked-bytes 400000000", limits.UNPACKED_BYTES),
    (oversized.gzip_bomb_in_a_zip, "check --max-unpacked-bytes 400000000", limits.UNPACKED_BYTES),
    (oversized.zip_bomb, "check", limits.UNPACKED_BYTES),
    (oversized.zip_of_gzips_that_add_up, "check --max-unpacked-bytes 5000000", limits.UNPACKED_BYTES),
    (oversized.many_members, "check --max-archive-members 1000", limits.ARCHIVE_MEMBERS),
    (oversized.millions_of_members, "check", limits.ARCHIVE_MEMBERS),
    (oversized.many_folders, "check --max-archive-members 1000", limits.ARCHIVE_MEMBERS),
    *((make, "check --max-nodes 20000", limits.NODES) for make in TOO_MANY_NODES),
    (oversized.inputs_left_empty, "check", limits.NODES),
    (oversized.dense_dot, "check", limits.NODES),
    (oversized.doubling_calls, "apply -p lower -o out.pb", limits.NODES),
    (oversized.busy_constant, "apply -p transfer-control-edges -o out.pb --max-nodes 100000", limits.NODES),
    (oversized.many_hlo_modules, "check", limits.DUMPS),
    (oversized.many_mlir_modules, "check", limits.DUMPS),
    (oversized.many_mlir_dumps, "check", limits.DUMPS),
    (oversized.deep_hlo, "check", limits.NESTING),
    (oversized.deep_mlir, "check", limits.NESTING),
    (oversized.deep_text, "check", limits.NESTING),
    (oversized.endless_recursion, "run --fetch out", limits.NESTING),
    (oversized.huge_constant, "run --fetch out", limits.TENSOR_ELEMENTS),
    (oversized.huge_broadcast, "run --fetch out", limits.TENSOR_ELEMENTS),
    (oversized.many_large_values, "run --fetch out --max-run-bytes 100000000", limits.RUN_BYTES),
    (oversized.endless_loop, "run --fetch out --max-run-steps 10000", limits.RUN_STEPS),
    (oversized.long_program, "compile -o out.pb", limits.PROGRAM_CHARACTERS),
    (oversized.long_chain, "trace -p loops --max-recorded-steps 1000", limits.RECORDED_STEPS),
]


def _cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def capped(words, path):
    command, *flags = words.split()
    return capped_python(ROOT / "app.py", command, path, *flags, cwd=path.parent)


def capped_python(*words, cwd=None):
    return subprocess.run(
        [sys.executable, *words],
        cwd=cwd,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread reserves memory.
        preexec_fn=_cap,
        capture_output=True,
        text=True,
        check=False,
    )


def assert_refused(outcome, limit):
    assert outcome.returncode == (1 if limit is limits.RUN_STEPS else 2), outcome.stderr
    assert limit.flag in outcome.stderr.splitlines()[0]
    assert "Traceback" not in outcome.stderr


@pytest.mark.parametrize(("make", "words", "limit"), CASES, ids=[make.__name__ for make, *_ in CASES])
def test_the_refusal_names_the_flag_and_nothing_is_written(tmp_path, make, words, limit):
    path = tmp_path / "input"
    path.write_bytes(make())
    assert_refused(capped(words, path), limit)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("(a|aa)+$", limits.REGEX_MILLISECONDS.flag), ("((a{1000}){1000}){100}", "repeats too much")],
)
def test_a_search_that_would_not_end_is_refused(pattern, cause):
    program = f"""
from passlens.graph import Graph, PasslensError, limits
from passlens.views.search import search
graph, limits.REGEX_MILLISECONDS.value = Graph(), 100
graph.add("a" * 99 + "!", "NoOp")
try:
    search(graph, "/{pattern}/")
except PasslensError as error:
    print(error)"""
    assert cause in capped_python("-c", program).stdout


def test_a_huge_file_is_refused_unread(tmp_path):
    path = tmp_path / "sparse.pb"
    with path.open("wb") as file:
        file.write(oversized.binary(sketch("a NoOp")))
        file.truncate(limits.FILE_BYTES.value + 1)
    assert_refused(capped("check", path), limits.FILE_BYTES)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_member_is_read_no_further_than_the_size_that_it_claims(method):
    size = 2**27
    data = zipped({"graph.pb": bytes(size)}, method).replace(
        struct.pack("<I", size), struct.pack("<I", 10**6)
    )
    tracemalloc.start()
    try:
        refusal(data)
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "make",
    [oversized.deep_json, oversized.deep_dot, oversized.deep_onnx_syntax, oversized.deep_torch_program],
)
def test_parsers_that_recurse_have_a_fixed_depth(tmp_path, make):
    path = tmp_path / "input"
    path.write_bytes(make())
    outcome = capped("check", path)
    assert (outcome.returncode, "nest" in outcome.stderr, outcome.stderr.count("\n")) == (2, True, 1)
