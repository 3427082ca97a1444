"""What JAX and TensorFlow have XLA dump. The judge of each module is jaxlib's own parser."""

import json
import shutil

import numpy as np
import pytest

import passlens
from passlens.cli.main import main
from passlens.formats.loading import load_bytes
from passlens.formats.protobuf.foreign_schemas import xla_message
from passlens.graph import TOP
from passlens.graph.functions import callees
from passlens.graph.tensors import to_array
from passlens.passes.diff import diff
from passlens.passes.dumps.sequences import open_sequences
from passlens.teaching.samples import DUMP_SAMPLES, FOLDER
from passlens.views.provenance import follow, history
from passlens.views.search import search
from support.dumps import dumped
from support.needs import needs_tensorflow
from support.reference import ROOT
from support.xla import (
    BY_HAND,
    JAX_PROGRAMS,
    dump_with_jax,
    dump_with_jit_compile,
    needs_jax,
    parsed_by_jaxlib,
    python,
    stages_of,
)  # fmt: skip

SAMPLE = FOLDER / "xla_rnn"
LOW_BITS = 2**32 - 1


@pytest.fixture(scope="module")
def jax_dumps(tmp_path_factory):
    return dump_with_jax(tmp_path_factory.mktemp("jax"))


def leaves(shape):
    is_tuple = shape.element_type == 13
    return [leaf for each in shape.tuple_shapes for leaf in leaves(each)] if is_tuple else [shape]


def assert_is_the_module(graph, data):
    """Works out from the proto, without the reader, where each operand's arrays come from."""
    module = xla_message("HloModuleProto").FromString(data)
    names, count = {each.id: each.name for each in module.computations}, 0
    for computation in module.computations:
        is_entry = computation.id == module.entry_computation_id
        body = (
            TOP
            if is_entry
            else next(n for n in (computation.name, f"%{computation.name}") if n in graph.functions)
        )
        by_id, values = {each.id & LOW_BITS: each for each in computation.instructions}, {}
        for key, each in by_id.items():
            operands = [value for at in each.operand_ids for value in values[at & LOW_BITS]]
            size, node = len(leaves(each.shape)), graph.find(each.name, body)
            if each.opcode == "get-tuple-element":
                earlier = by_id[each.operand_ids[0] & LOW_BITS].shape.tuple_shapes[: each.tuple_index]
                operands = operands[sum(len(leaves(shape)) for shape in earlier) :][:size]
            if each.opcode == "parameter":
                found = [n for n in graph.nodes(body) if n.attrs.get("parameter") == each.parameter_number]
                assert [n.name.partition("{")[0] for n in found] == [each.name] * size
                values[key] = [n.out() for n in found]
            elif node is None:
                assert each.opcode in ("tuple", "get-tuple-element") and not each.control_predecessor_ids
                values[key] = operands
            else:
                count += 1
                values[key] = [node.out(port) for port in range(size)]
                assert (node.op, list(node.inputs)) == (each.opcode, operands)
                assert [list(getattr(t, "dims", ())) for t in node.types] == [
                    s.dimensions for s in leaves(each.shape)
                ]
                waits = {by_id[at & LOW_BITS].name for at in each.control_predecessor_ids}
                assert {graph[at].name for at in node.controls} == waits
                assert ("sharding" in node.attrs) == each.HasField("sharding")
                assert node.attr("op_name", "") == each.metadata.op_name
                called = {name.removeprefix("%") for _, name in callees(graph, node)}
                assert called == {names[at] for at in each.called_computation_ids}
        results = [node.inputs[0] for node in graph.nodes(body) if node.op == "<result>"]
        assert results == values[computation.root_id & LOW_BITS]
    assert count == graph.total_size()
    assert_same_attributes(graph, load_bytes(data, "judge.pb"))


def assert_same_attributes(text, proto):
    """One side is the text, and the other the fields that XLA's parser made of it."""
    for node in text.all_nodes():
        ours, theirs = dict(node.attrs), dict(proto.find(node.name, node.function).attrs)
        # jaxlib makes up the constants that text leaves out, reads -0 as 0, and misreads callers.
        value, judged = ours.pop("value", ""), theirs.pop("value", "")
        ours["stack"] = theirs["stack"] = None
        if not isinstance(value, str):
            np.testing.assert_array_equal(to_array(value), to_array(judged), strict=True)
        assert ours == theirs, node.name


@needs_jax
def test_every_dump_of_a_dozen_programs_is_what_jaxlib_reads(jax_dumps, tmp_path):
    parsed = parsed_by_jaxlib(jax_dumps, tmp_path)
    assert len({file.name.split(".")[1] for file in parsed}) == 12 and len(parsed) > 300
    for file, data in parsed.items():
        assert_is_the_module(passlens.load(file), data)


@needs_jax
def test_a_module_written_by_hand_is_what_jaxlib_reads(tmp_path_factory, tmp_path):
    (tmp_path / "m.txt").write_text(BY_HAND)
    [(file, data)] = parsed_by_jaxlib(tmp_path, tmp_path_factory.mktemp("judge")).items()
    assert_is_the_module(passlens.load(file), data)


@needs_jax
@needs_tensorflow
def test_the_dumps_of_jit_compile(tmp_path_factory, tmp_path):
    folder = dump_with_jit_compile(tmp_path_factory.mktemp("tensorflow"))
    parsed = parsed_by_jaxlib(folder, tmp_path)
    assert len(parsed) > 40
    for file, data in parsed.items():
        graph = passlens.load(file)
        assert_is_the_module(graph, data)
        assert not diff(graph, passlens.load(file.with_suffix(".hlo.pb"))).changed
    first, stages = stages_of(folder, "folded")
    [loop] = search(first, "op:while")
    assert history(stages, loop.id)[-1].verb == "removed"
    assert stages_of(folder, "step")[1][-1].name == "after optimizations"


@needs_jax
def test_each_stage_ends_as_its_file_and_no_costly_op_is_lost_on_the_way(jax_dumps):
    sequences = open_sequences([jax_dumps])
    assert len(sequences) == 12 and not any(each.first().info.problems for each in sequences)
    for sequence in sequences:
        first, stages = stages_of(jax_dumps, sequence.name)
        last, file = (
            stages[-1].after,
            passlens.load(next(jax_dumps.glob(f"{sequence.name}.*after_optimizations.txt"))),
        )
        assert not any(problem.severity != "note" for stage in stages for problem in stage.problems)
        assert described(last) == described(file)
        for node in (
            node for node in first.all_nodes() if node.op in ("dot", "convolution", "fft", "all-reduce")
        ):
            heirs = [last[at] for at in follow([node.id], last, stages)]
            is_outer_product = node.attrs.get("lhs_contracting_dims") == ()
            [heir] = (each for each in heirs if each.op == ("multiply" if is_outer_product else node.op))
            assert len({node.attr("source", ""), heir.attr("source", "")} - {""}) < 2


def described(graph):
    return {
        (node.function, node.name): (node.op, list(map(graph.tensor_name, node.inputs)), dict(node.attrs))
        for node in graph.all_nodes()
    }


@needs_jax
def test_a_function_that_jax_has_lowered_or_compiled():
    program = f"""
import runpy, jax, passlens
from passlens.views.search import search
programs = runpy.run_path({str(JAX_PROGRAMS)!r})
jitted = jax.jit(programs["recurrent"])
lowered = jitted.lower(programs["floats"](4, 4), programs["floats"](5, 4))
for graph in map(passlens.load, (lowered, lowered.compile())):
    [stack] = {{node.attrs["stack"][0].split()[-1] for node in search(graph, "op:dot")}}
    print(graph.info.name, len(search(graph, "op:while")), bool(search(graph, "op:fusion")), stack)
try:
    passlens.load(jitted)
except passlens.LoadError as error:
    print(error)
"""
    lowered, compiled, refusal = python("-c", program).splitlines()
    assert lowered.startswith("jit_recurrent 2 False recurrent.") and compiled.startswith(
        "jit_recurrent 2 True"
    )
    assert "pass its lower(...)" in refusal


def story(stages, node):
    return [
        (e.verb, e.stage.name.split()[1], *(each.op for each in e.related)) for e in history(stages, node.id)
    ]


def test_history_says_which_pass_fused_an_op_and_which_removed_a_loop():
    first, stages = stages_of(SAMPLE)
    [dot], [tanh], [kept, removed] = (search(first, f"op:{op}") for op in ("dot", "tanh", "while"))
    assert dot in search(first, "dump_xla.py:15")
    assert ("changed", "dot-library-rewriter", "fusion") in story(stages, dot)
    assert ("changed", "fusion", "fusion") in story(stages, tanh)
    assert story(stages, removed)[-1] == ("removed", "simplify-while-loops")
    assert kept.id in stages[-1].after
    assert DUMP_SAMPLES["xla_rnn"].stage in [stage.name for stage in stages]


def test_an_op_that_is_fused_twice_is_moved_once_and_copied_once(tmp_path):
    shared = "x = f32[] parameter(0)\n{0} = f32[] exponential(x)\n"
    before = (
        "ENTRY e {\n" + shared.format("e") + "a = f32[] sine(e)\nb = f32[] cosine(e)\nr = f32[] add(a, b)\n}"
    )
    after = "".join(
        f"f{n} {{\n{shared.format(f'e.{n}')}o.{n} = f32[] {op}(e.{n})\n}}\n"
        for n, op in enumerate(("sine", "cosine"))
    )
    after += "ENTRY e {\nx = f32[] parameter(0)\n"
    after += "p = f32[] fusion(x), calls=f0\nq = f32[] fusion(x), calls=f1\nr = f32[] add(p, q)\n}"
    (tmp_path / "module_0001.m.before_optimizations.txt").write_text(before)
    (tmp_path / "module_0001.m.0000.late.after_fusion.before_dce.txt").write_text(after)
    first, stages = stages_of(tmp_path)
    assert story(stages, first.find("e")) == [
        ("changed", "fusion", "fusion"),
        ("copied", "fusion", "exponential"),
    ]
    assert not stages[0].changes.removed


def test_the_names_in_a_folder(tmp_path):
    text = next(SAMPLE.glob("*before_optimizations.txt"))
    for name in (
        "a.b.sm_8.0_gpu_after_optimizations.txt", "a.b.0010.late.after_cse.before_pipeline-end.txt",
        "a.b.0002.early_on.after_pipeline-start.before_dce.txt", "a.b.before_optimizations.txt",
        "a.b.sm_8.0_gpu_after_optimizations-buffer-assignment.txt", "a.b.before_optimizations.dot", "a.b.ptx",
    ):  # fmt: skip
        shutil.copy(text, tmp_path / f"module_0007.{name}")
    (tmp_path / "module_0007.a.b.0003.early_on.after_dce.before_cse.txt").write_text(text.read_text()[:-99])
    (tmp_path / "notes.txt").write_text("Not a graph.")
    [sequence] = open_sequences([tmp_path])
    assert (sequence.name, sequence.first_name) == ("module_0007.a.b", "before optimizations")
    assert [(spec.name, spec.group) for spec in sequence.stages] == [
        ("2 start of early_on", "early on"), ("3 dce", "early on"), ("10 cse", "late"),
        ("after optimizations", ""),
    ]  # fmt: skip
    found = dumped(tmp_path)
    assert not found.first.info.problems and "is cut off" in found.stages[1].failure.message
    assert [stage.name for stage in found.stages if stage.failure] == ["3 dce"]


def test_the_command_line_takes_a_folder(capsys, tmp_path):
    def run(*words):
        status = main(list(map(str, words)))
        return status, capsys.readouterr().out

    rows = {row["name"]: row for row in json.loads(run("analyze", SAMPLE, "--json")[1])["stages"]}
    assert rows["9 simplify-while-loops"] == {
        "name": "9 simplify-while-loops", "nodes": 19, "added": 0, "removed": 3, "changed": 9,
    }  # fmt: skip
    assert "\nsimplification\n  8 algsimp" in run("analyze", SAMPLE)[1]
    assert run("render", SAMPLE, "-o", tmp_path / "last.txt")[0] == run("check", SAMPLE)[0] == 0
    assert "fused_computation" in (tmp_path / "last.txt").read_text()

    broken = shutil.copytree(SAMPLE, tmp_path / "broken")
    [file] = broken.glob("*after_constant_folding*")
    file.write_text(file.read_text().replace("tanh(%", "tanh(%gone."))
    status, output = run("check", broken, "--json")
    assert (status, json.loads(output)["stage"]) == (1, "10 constant_folding")

    case = ROOT / "tests/faults/reports/xla_loop_folded"
    output = run("diff", case / "before.hlo.txt", case / "after.hlo.txt")[1]
    assert "while.22 (while) became this constant, int32[] 0" in output
