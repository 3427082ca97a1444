"""Remakes the graphs in sample_graphs/ from sample_graphs/samples.toml.

Most samples are compiled programs. Those that no program gives start as one, and are edited here.
The ONNX samples are written in its textual syntax, which needs the `onnx` extra.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent

import passlens
from passlens import Graph
from passlens.teaching.compiler import compile_program
from passlens.teaching.samples import SAMPLES, Sample


def compiled(source: str) -> Graph:
    return compile_program(dedent(source)).graph


def dead_branch() -> Graph:
    graph = compiled("""
        def f(x: int, p: bool):
            if p:
                if p:
                    x = x * x
                else:
                    x = x + x
            else:
                x = -x
            return x
    """)
    graph.set_input(graph.find("cond/cond/Switch_x"), 1, graph.tensor("p"))
    graph.remove(graph.find("cond/Switch_p"))
    return graph


def colocation() -> Graph:
    graph = compiled("""
        def f(x: int, p: bool):
            with device("CPU:1"):
                square = x * x
            y = square + x
            if p:
                with device("CPU:1"):
                    y = -y
            return y
    """)
    follower = graph.find("Add")
    graph.update(follower, attrs=follower.attrs.updated(_class=("loc:@Mul",)))
    return graph


def constant_with_control_edges() -> Graph:
    graph = compiled("""
        def f(x: int):
            assert x > 0
            ten = 10
            return ten // x + ten % x
    """)
    graph.update(graph.find("Const_1"), name="ten", controls=[graph.find("Assert").id])
    graph.update(graph.find("out0"), controls=[])
    return graph


def missing_enter() -> Graph:
    graph = compiled(SAMPLES["counting_loop"].source)
    graph.set_input(graph.find("while/Less"), 1, graph.tensor("n"))
    graph.remove(graph.find("while/Enter_n"))
    return graph


def lost_anchor() -> Graph:
    graph = compiled(SAMPLES["counting_loop"].source)
    graph.update(graph.find("while/Const"), controls=[])
    return graph


def parsed(text: str) -> Graph:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.onnxtxt")
        path.write_text(text)
        return passlens.load(path)


def onnx_loop() -> Graph:
    return parsed("""
        <ir_version: 8, opset_import: ["" : 17]>
        double (int64 x, int64 limit) => (int64 y) {
            [first_test] enters = Less(x, limit)
            [loop] y, history = Loop("", enters, x) <
                body = body (int64 trip, bool going, int64 x_in) => (bool goes_on, int64 x_out, int64 seen) {
                    [double] x_out = Add(x_in, x_in)
                    [next_test] goes_on = Less(x_out, limit)
                    [record] seen = Identity(x_in)
                }
            >
        }
    """)


def onnx_if() -> Graph:
    return parsed("""
        <ir_version: 8, opset_import: ["" : 17, "local" : 1]>
        loudness (float[samples] audio, int64 rate) => (float level) <bool is_native> {
            native = Constant<value_int = 16000>()
            [Equal] is_native = Equal(rate, native)
            [If] level = If(is_native) <
                then_branch = as_it_is () => (float native_level) {
                    [measure] native_level = local.Power(audio)
                },
                else_branch = stretched () => (float stretched_level) {
                    factor = Constant<value_floats = [2.0]>()
                    [Resize] resized = Resize(audio, "", factor)
                    [measure_resized] stretched_level = local.Power(resized)
                }
            >
        }
        <domain: "local", opset_import: ["" : 17]>
        Power (signal) => (power) {
            [Mul] squares = Mul(signal, signal)
            [ReduceMean] power = ReduceMean<keepdims = 0>(squares)
        }
    """)


def make(sample: Sample) -> Graph:
    if sample.source is None:
        return globals()[sample.name]()
    return compile_program(sample.source, sample.form).graph


if __name__ == "__main__":
    for each in SAMPLES.values():
        passlens.save(make(each), each.path)
