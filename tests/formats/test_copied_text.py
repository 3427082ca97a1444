"""Every text format opens however an editor saved it, a terminal coloured it or a logger printed it."""

import gzip
import json
import re
import zipfile
from functools import cache

import pytest

from passlens.formats.protobuf.foreign_schemas import onnx_message, xla_message
from passlens.formats.sources.finding import find_series
from passlens.formats.writing import to_bytes
from support.bad_inputs import FAULTS, MLIR, ORIGINALS
from support.files import DOT, PBTXT, read, refusal, remarks
from support.reference import ROOT
from support.xla import BY_HAND

with zipfile.ZipFile(ROOT / "tests/formats/torch/archives/gate.pt2") as archive:
    PROGRAM = json.loads(archive.read("archive/models/model.json"))
HLO_DUMP = (FAULTS / "reports/xla_loop_folded/before.hlo.txt").read_text()
SAMPLES = {
    "pbtxt": PBTXT,
    "DOT": DOT,
    "JSON": to_bytes(read(DOT), "x.json").decode().replace("{", "{\n  "),
    "ONNX protobuf text": str(
        onnx_message("ModelProto").FromString((ROOT / "sample_graphs/onnx_if.onnx").read_bytes())
    ),
    "ONNX textual syntax": "# A comment\n" + (ORIGINALS / "control.onnxtxt").read_text(),
    "HLO": BY_HAND,
    "HLO dump": HLO_DUMP,
    "HLO protobuf text": str(
        xla_message("HloModuleProto").FromString((ORIGINALS / "by_hand.hlo.pb").read_bytes())
    ),
    "MLIR": (MLIR / "structured.mlir").read_text(),
    "MLIR log": (MLIR / "after_all.log").read_text(),
    "torch.export": json.dumps(PROGRAM, indent=2, sort_keys=True),
}
PREFIXES = {
    "Abseil": "I0000 00:00:1735689600.123456  140213 hlo_pass_pipeline.cc:179] ",
    "TensorFlow": "2025-01-01 12:00:00.123456: I external/xla/xla/service/dump.cc:62] ",
    "GitHub Actions": "2025-01-01T12:00:00.1234567Z ",
    "Jenkins": "[2025-01-01T12:00:00.123Z] ",
    "torchrun in a container": "2025-01-01T12:00:00.123456789+01:00 [rank0]: ",
    "Ray": "\x1b[36m(Trainer pid=4021, ip=10.0.0.2)\x1b[0m ",
}


def prefixed(text, prefix):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


def _indented_with(space, text):
    return re.sub(r"(?m)^ +", lambda match: match[0].replace("  ", space), text)


SAVINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without BOM": lambda text: text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "tabs and blank lines": lambda text: "\n\n" + _indented_with("\t", text).replace("\n", " \n\n"),
    "indented": lambda text: prefixed(text, "    "),
    "no-break spaces": lambda text: _indented_with("\xa0\xa0", text),
    "Markdown fence": lambda text: f"```text\n{text}\n```\n",
    "gzipped": lambda text: gzip.compress(text.encode()),
    "colours": lambda text: re.sub(r'"[^"\n]*"|\w+', "\x1b[38;5;81m\\g<0>\x1b(B\x1b[m\x1b[K", text),
    "Python's logging": lambda text: f"INFO:absl:{text}",
    "JAX's logging": lambda text: f"WARNING:2025-01-01 12:00:00,123:jax._src.compiler:204: {text}",
    "a formatted log": lambda text: f"2025-01-01 12:00:00,123 - train - INFO - {text}",
    **{name: lambda text, prefix=prefix: prefixed(text, prefix) for name, prefix in PREFIXES.items()},
}


def graph_of(content):
    """Less the places in the file, which blank lines move."""
    document = json.loads(to_bytes(read(content), "x.json"))
    return re.sub(r"file:\d+(:\d+)?|\"_source_line\": \d+", "", json.dumps(document))


@cache
def clean(sample):
    if sample.startswith("MLIR"):
        pytest.importorskip("jaxlib")
    return graph_of(SAMPLES[sample])


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_it_gives_the_same_graph(sample, saving):
    assert clean(sample) == graph_of(SAVINGS[saving](SAMPLES[sample]))


@pytest.mark.parametrize("sample", ["pbtxt", "DOT", "JSON", "torch.export"])
def test_on_one_line_too(sample):
    assert clean(sample) == graph_of(SAMPLES[sample].replace("\n", " "))


@pytest.mark.parametrize("prompt", ["$ ", "(venv) me@host:~/work$ ", "PS C:\\work> "])
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_terminal_with_its_prompts_and_messages(sample, prompt):
    text = (
        f"{prompt}python dump.py\nWARNING:absl:No GPU\nCompiling.\n{SAMPLES[sample]}\nDone in 3 s\n{prompt}"
    )
    assert clean(sample) == graph_of(text)


def test_the_lines_that_were_not_read_are_counted():
    [remark] = read(f"$ cat f\n\nhello\n{PBTXT}$ ").info.problems
    assert (remark.severity, remark.message) == ("note", "Not read: 3 lines of the log around the graph.")
    assert not remarks(read(prefixed(PBTXT, PREFIXES["Abseil"])))


def test_a_log_that_lacks_the_start_of_its_graph_is_warned_of():
    [remark] = read(prefixed(PBTXT.split("\n", 4)[4], PREFIXES["Jenkins"])).info.problems
    assert (remark.severity, "may be the rest" in remark.message) == ("warning", True)


def test_a_log_that_lacks_the_end_of_its_graph_is_refused():
    assert "cut off" in refusal(prefixed(HLO_DUMP[:-200], PREFIXES["Abseil"]) + "\n$ ")


def test_an_error_names_the_line_of_the_log():
    assert "line 16:" in refusal(
        "$ cat f\nhello\n" + prefixed(PBTXT.replace("input:", "input: }"), "[rank0]: ")
    )


def test_a_log_of_several_hlo_modules(tmp_path):
    log = prefixed(f"before\n{BY_HAND}between\n{HLO_DUMP}", PREFIXES["Abseil"])
    (tmp_path / "log").write_text(log)
    series = find_series([tmp_path / "log"])
    assert [each.name for each in series] == ["log, line 2", f"log, line {BY_HAND.count(chr(10)) + 3}"]
    sizes = [each.snapshots[0].load().total_size() for each in series]
    assert sizes == [read(BY_HAND).total_size(), read(HLO_DUMP).total_size()]


def test_what_stands_in_a_string_stays():
    name = "\x1b[31mred\n12:00:00 noon"
    assert read(f'digraph {{ "{name}" }}').nodes()[0].name == name


@pytest.mark.parametrize("keys", [sorted(PROGRAM), sorted(PROGRAM, reverse=True)])
def test_a_torch_program_with_its_keys_in_another_order(keys):
    assert clean("torch.export") == graph_of("// note\n" + json.dumps({key: PROGRAM[key] for key in keys}))
