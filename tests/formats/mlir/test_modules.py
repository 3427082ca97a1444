"""One MLIR module, as text and as bytecode."""

import io
import random
import re
from pathlib import Path

import numpy as np
import pytest

import passlens
from passlens.dialects import dialect_of
from passlens.formats.sources.finding import find_series
from passlens.graph import limits
from passlens.graph.errors import LimitError
from passlens.graph.tensors import to_array
from passlens.isolation import extras
from passlens.passes.control.structures import control_structures
from support.command import command
from support.files import read, refusal

pytest.importorskip("jaxlib")

FILES = Path(__file__).parent / "files"
STEP, STRUCTURED = FILES / "step.mlir", FILES / "structured.mlir"


def main(body, signature="(%x: tensor<2xf32>) -> tensor<2xf32>"):
    return f"func.func @main{signature} {{\n{body}\n}}\n"


def control(graph):
    return [(each.kind, each.test, each.depth) for each in control_structures(graph)]


def listing(path, tmp_path):
    assert command("render", path, "-o", tmp_path / "out.txt").status == 0
    return "\n".join(line.partition("  #")[0] for line in (tmp_path / "out.txt").read_text().splitlines())


def codes(graph):
    return [problem.code for problem in graph.info.problems]


@pytest.fixture(scope="module")
def step_module():
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir

    return ir.Module.parse(STEP.read_text(), make_ir_context())


def test_the_control_flow_of_a_jax_program():
    assert [(each["kind"], each["test"]) for each in command("analyze", STEP, "--json").json["control"]] == [
        ("loop", "i < 3"),
        ("if", "sum(x, axis=[0]) > 0.0"),
        ("if", "clamp(0, int32(k), 2)"),
        ("loop", "max(state, axis=[0]) < 10.0"),
    ]


def test_inputs_types_scopes_and_source_lines():
    graph = passlens.load(STEP)
    [signature] = graph.info.signatures
    assert list(signature.inputs) == ["params.scale", "params.w", "x", "k"]
    assert [str(graph.find(name).types[0]) for name in signature.outputs] == ["bfloat16[4]", "float32[3]"]
    [dot] = (node for node in graph.all_nodes() if node.op == "stablehlo.dot_general")
    assert (dot.name, dialect_of(graph).source_line(dot)) == ("dense/dot_general", "model.py:6")
    assert [problem for problem in passlens.check(graph) if problem.severity != "note"] == []


def test_every_form_of_a_module_is_the_same_graph(step_module):
    from jaxlib.mlir.dialects import stablehlo

    operation, bytecode = step_module.operation, io.BytesIO()
    operation.write_bytecode(bytecode)
    generic = operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
    forms = [read(bytecode.getvalue()), read(generic), passlens.load(step_module)]
    forms.append(read(stablehlo.serialize_portable_artifact_str(generic, stablehlo.get_current_version())))
    for form in forms:
        assert not passlens.diff(passlens.load(STEP), form)
    assert "is MLIR bytecode that is damaged" in refusal(bytecode.getvalue()[:-40])


def test_scf_and_affine_read_as_the_program(tmp_path):
    text = listing(STRUCTURED, tmp_path)
    for lines in (
        [
            "for i in range(n):",
            "    item = memref.load(buffer, i)",
            "    if flag:",
            "        sum = sum + item",
        ],
        ["for j in range(1, n, 2):", "    if flag:", "        memref.store(sum, buffer, j)"],
        ["for k in range(0, 8, 2):", "    level = level * 0.5"],
        ["size = 1", "while size < 100:"],
        ["match [2, 5].index(n):", "    case 0:"],
    ):
        assert "\n    ".join(lines) in text
    assert [(kind, depth) for kind, _, depth in control(passlens.load(STRUCTURED))] == [
        *[("loop", 0), ("if", 1)] * 2,
        *[("loop", 0)] * 3,
        ("if", 0),
    ]


def test_the_listing_of_scf_computes_what_the_file_does(tmp_path):
    class Cases(list):
        def index(self, value):
            return super().index(value) if value in self else len(self)

    class Memref:
        load = staticmethod(lambda buffer, at: buffer[at])
        store = staticmethod(lambda value, buffer, at: buffer.__setitem__(at, value))

    scope = {"memref": Memref, "ult": int.__lt__, "Cases": Cases}
    exec(listing(STRUCTURED, tmp_path).replace("[2, 5]", "Cases([2, 5])"), scope)
    buffer = [1.0, 2.0, 3.0, 4.0, 5.0]
    assert scope["main"](5, 1.0, True, buffer) == (16.0, 1.0, 128, 676, 128)
    assert buffer == [1.0, 16.0, 3.0, 16.0, 5.0]
    assert scope["main"](3, 8.0, False, buffer) == (8.0, 0.5, 128, 676, 100)


def test_the_other_loops_and_branches(tmp_path):
    (tmp_path / "f.mlir").write_text("""
    func.func @main(%p: tensor<i1>, %x: tensor<f32>, %n: index, %m: memref<4x4xf32>, %v: f32) -> tensor<f32> {
      %c1 = arith.constant 1 : index
      scf.parallel (%i, %j) = (%c1, %c1) to (%n, %n) step (%c1, %c1) {
        memref.store %v, %m[%i, %j] : memref<4x4xf32>
      }
      affine.if affine_set<()[s0] : (s0 - 2 >= 0)>()[%n] {
        affine.store %v, %m[0, 0] : memref<4x4xf32>
      }
      %0 = "stablehlo.if"(%p) ({
        %1 = stablehlo.negate %x : tensor<f32>
        stablehlo.return %1 : tensor<f32>
      }, {
        %1 = stablehlo.abs %x : tensor<f32>
        stablehlo.return %1 : tensor<f32>
      }) : (tensor<i1>) -> tensor<f32>
      return %0 : tensor<f32>
    }""")
    assert [kind for kind, _, _ in control(passlens.load(tmp_path / "f.mlir"))] == ["loop", "if", "if"]
    text = listing(tmp_path / "f.mlir", tmp_path)
    assert "for i, j in zip(" in text and "memref.store(v, m, i, j)" in text and "reduce" not in text
    assert re.search(r"if p:\s+\w+ = -x\s+else:\s+\w+ = abs\(x\)", text)


UNKNOWN = """
"builtin.module"() ({
  "my.func"() <{function_type = (tensor<?xf32>) -> !my.thing, sym_name = "f"}> ({
  ^bb0(%x: tensor<?xf32>):
    %0 = "my.scale"(%x) <{factor = 3 : i64, note = "}> {"}> {more = [1, 2]} : (tensor<?xf32>) -> tensor<?xf32>
    %1 = "my.loop"() ({
      %2 = "my.wrap"(%0) : (tensor<?xf32>) -> !my.thing
      "my.yield"(%2) : (!my.thing) -> ()
    }) : () -> !my.thing
    "my.return"(%1) : (!my.thing) -> ()
  }) : () -> ()
}) : () -> ()
"""


def test_an_unknown_dialect_in_generic_form():
    graph = read(UNKNOWN)
    scale, loop = graph.find("scale"), graph.find("loop")
    assert [scale.attrs[name] for name in ("factor", "note", "more")] == [3, "}> {", (1, 2)]
    assert (str(scale.types[0]), loop.attrs["type"]) == ("float32[?]", "!my.thing")
    assert loop.inputs == (scale.out(),)
    assert [node.op for node in graph.nodes(loop.attrs["body"].name)] == ["<argument>", "my.wrap", "<result>"]
    assert codes(graph) == ["mlir-other-control"]


BLOCKS = """
func.func @main(%p: i1, %a: i32) -> i32 {
  cf.cond_br %p, ^one, ^two(%a : i32)
^one:
  %0 = arith.addi %a, %a : i32
  cf.br ^two(%0 : i32)
^two(%r: i32):
  return %r : i32
}
"""
STORES = main(
    "memref.store %a, %m[] : memref<f32>\nmemref.store %b, %m[] : memref<f32>\nreturn",
    "(%m: memref<f32>, %a: f32, %b: f32)",
)
CONVERTS = main(
    "%0 = stablehlo.convert %x : (tensor<2xf32>) -> tensor<2xf16>\n"
    "%1 = stablehlo.convert %0 : (tensor<2xf16>) -> tensor<2xf32>\nreturn %1 : tensor<2xf32>"
)
SUBTRACTS = main("%0 = arith.subf %a, %b : f32\nreturn %0, %a : f32, f32", "(%a: f32, %b: f32) -> (f32, f32)")
DOUBLE = main("%0 = arith.constant 0.1 : f64\nreturn %0 : f64", "() -> f64")


def test_a_region_of_several_blocks_is_named():
    graph = read(BLOCKS)
    [problem] = graph.info.problems
    assert (problem.severity, problem.code) == ("warning", "mlir-several-blocks")
    assert "func.func @main" in str(problem)
    assert [graph[each.node].name for each in graph.find("blocks").inputs] == ["p", "a"]


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (UNKNOWN, "factor = 3", "factor = 4"),
        (UNKNOWN, "!my.thing", "!my.other"),
        (SUBTRACTS, "(%a: f32, %b: f32)", "(%b: f32, %a: f32)"),
        (SUBTRACTS, "return %0, %a", "return %a, %0"),
        (BLOCKS, "addi", "muli"),
        (CONVERTS, "xf16", "xbf16"),
        (DOUBLE, "0.1", "0.1000000000001"),
        (UNKNOWN.replace("3 : i64", "0.1 : f64"), "0.1", "0.1000000000001"),
        (STORES, "%a, %m[] : memref<f32>\nmemref.store %b", "%b, %m[] : memref<f32>\nmemref.store %a"),
        (STRUCTURED.read_text(), "case 5", "case 6"),
        (STRUCTURED.read_text(), "cmpi ult", "cmpi slt"),
        (STRUCTURED.read_text(), "to 8 step 2", "to 8 step 4"),
        (STEP.read_text(), "applies stablehlo.maximum", "applies stablehlo.minimum"),
        (STEP.read_text(), "num_replicas = 1", "num_replicas = 2"),
    ],
    ids=lambda each: each[:20],
)
def test_diff_sees_a_small_change(text, old, new):
    assert old in text
    assert passlens.diff(read(text), read(text.replace(old, new)))
    assert not passlens.diff(read(text), read(f"\n\n{text}"))


@pytest.mark.parametrize(
    ("literal", "kind", "expected"),
    [
        ("[[1, -2]]", "1x2xi8", [[1, -2]]),
        ("[true, false, true]", "3xi1", [True, False, True]),
        ("true", "2xi1", [True, True]),
        ("-1.5", "2xf16", [-1.5, -1.5]),
        ("[1.5, 0xFF80]", "2xbf16", [1.5, -np.inf]),
        (str([0.25, 2.0] * 100), "200xbf16", [0.25, 2.0] * 100),
        ("(1.0, 2.0)", "2xcomplex<f32>", [1 + 2j] * 2),
        ("[(1.0, 2.0), (0.0, -1.0)]", "2xcomplex<f64>", [1 + 2j, -1j]),
        ("18446744073709551615", "ui64", 2**64 - 1),
        ("", "0xf32", []),
    ],
    ids=lambda each: str(each)[:12],
)
def test_constants(literal, kind, expected):
    [node] = read(f"%0 = stablehlo.constant dense<{literal}> : tensor<{kind}>").nodes()
    assert to_array(node.attrs["value"]).tolist() == expected


def test_a_huge_splat_is_not_expanded_and_elided_values_are_not_called_the_same():
    splat = read("%0 = stablehlo.constant dense<1.0> : tensor<1000000x1000000xf32>").find("constant")
    assert splat.attrs["value"].proto.ByteSize() < 100
    elided = "%0 = stablehlo.constant dense_resource<__elided__> : tensor<9xf32>"
    assert passlens.diff(read(elided), read(elided)).not_compared


def test_generic_form_that_does_not_verify_is_shown_with_the_reason():
    graph = read(
        '%0 = "arith.constant"() <{value = 1 : i32}> : () -> i32\n%1 = "arith.addi"(%0) : (i32) -> i32'
    )
    assert (codes(graph), graph.size()) == (["mlir-invalid"], 2)
    assert "expected 2 operands" in str(graph.info.problems[0])


def test_recursion_inner_modules_and_split_files(tmp_path):
    calls = "func.func @main(%a: i32) -> i32 {\n%0 = func.call @main(%a) : (i32) -> i32\nreturn %0 : i32\n}\n"
    graph = read(f"module {{\n{calls}module @inner {{\n{calls}}}\n}}")
    assert {name: graph.find("call", name).attrs["callee"].name for name in graph.functions} == {
        "main": "main",
        "main_1": "main_1",
    }
    (tmp_path / "cases.mlir").write_text(f"// RUN: opt\n{DOUBLE}\n// -----\n\n{CONVERTS}")
    assert [each.snapshots[0].load().size() for each in find_series([tmp_path / "cases.mlir"])] == [1, 2]


def test_what_cannot_be_parsed_is_named_with_the_flag():
    message = refusal(main("%0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>\nreturn %0 : tensor<2xf32>"))
    assert all(part in message for part in ("line 2", "tosa.abs", "--mlir-print-op-generic"))
    assert "cut off" in refusal(STRUCTURED.read_text()[:1200])


def test_deep_nesting():
    def nested(depth):
        return '"a.b"() ({\n' * depth + "}) : () -> ()\n" * depth

    assert len(read(nested(400)).functions) == 400
    for text in (nested(10**5), f'"a.b"() : () -> {"tuple<" * 10**5}'):
        with pytest.raises(LimitError, match=limits.NESTING.flag):
            read(text)


def test_without_the_extra(monkeypatch):
    monkeypatch.setattr(extras, "_can_import", lambda module: False)
    assert refusal(DOUBLE).endswith("is MLIR, which needs jaxlib: pip install 'passlens[xla]'")


def test_nothing_is_run_or_proved():
    assert command("verify", STEP, STEP, "--json").json["outcome"] == "inconclusive"
    outcome = command("run", STEP)
    assert outcome.status == 2 and "MLIR" in outcome.err


def test_damaged_text_is_read_or_refused(step_module, tmp_path):
    rng, outcomes = random.Random(0), set()
    from jaxlib.mlir import ir

    structured = ir.Module.parse(STRUCTURED.read_text(), step_module.context)
    texts = [each.operation.get_asm(print_generic_op_form=True) for each in (step_module, structured)]
    ops = ["scf.for", "scf.while", "scf.if", "affine.for", "scf.index_switch", "scf.parallel", "func.call"]
    ops += ["stablehlo.while", "stablehlo.case", "stablehlo.reduce", "arith.constant", "stablehlo.convert"]
    for _ in range(60):
        lines = rng.choice(texts).splitlines()
        for at in rng.sample(range(1, len(lines)), 2):
            head, _, rest = lines[at].partition('"')
            renamed = f'{head}"{rng.choice(ops)}"' + rest.partition('"')[2] if rest else lines[at]
            lines[at] = rng.choice([renamed] * 6 + ["", lines[at][: rng.randrange(40)]])
        (tmp_path / "f.mlir").write_text("\n".join(lines))
        for words in (("analyze", "--json"), ("render", "-o", tmp_path / "f.txt")):
            outcome = command(words[0], tmp_path / "f.mlir", *words[1:])
            assert "Traceback" not in outcome.err and "cannot be read as MLIR" not in outcome.err
            outcomes.add(outcome.status)
    assert outcomes == {0, 2}
