import pytest

import passlens
from passlens.cli.main import main
from passlens.runtime import run

SOURCE = "def f(n: int):\n    while n < 9:\n        n += 4\n    return n, n / 2\n"


@pytest.mark.parametrize(("flags", "op"), [([], "LoopCond"), (["--functional"], "StatelessWhile")])
def test_writes_a_graph_with_the_promised_names(tmp_path, flags, op):
    program, out = tmp_path / "f.py", tmp_path / "f.pbtxt"
    program.write_bytes(SOURCE.replace("\n", "\r\n").encode("utf-8-sig"))
    assert main(["compile", str(program), "-o", str(out), *flags]) == 0
    graph = passlens.load(out)
    assert op in {node.op for node in graph.nodes()}
    assert run(graph, {"n": 2}, ["out0", "out1"]).values == {"out0": 10, "out1": 5.0}


@pytest.mark.parametrize(
    ("content", "output", "words"),
    [
        (b"def f(n: int):\n    return m\n", "f.pb", "f.py:2:12: `m` has no value yet"),
        (b"\xff\xfe\x00binary", "f.pb", "is not Python source text"),
        (SOURCE.encode(), "f.py", "is the input"),
        (None, "f.pb", "cannot read"),
    ],
)
def test_refuses_in_one_line_and_writes_nothing(tmp_path, capsys, content, output, words):
    program = tmp_path / "f.py"
    if content:
        program.write_bytes(content)
    assert main(["compile", str(program), "-o", str(tmp_path / output)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert [path.read_bytes() for path in tmp_path.iterdir()] == ([content] if content else [])
