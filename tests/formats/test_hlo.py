"""HLO that is written by hand, unusual or damaged. test_hlo_dumps.py has what the compilers write."""

import contextlib
import gzip
import os
import random
import re

import pytest

import passlens
from passlens.dialects import dialect_of
from passlens.dialects.expressions import test_of as own_test
from passlens.formats.loading import load_bytes
from passlens.formats.protobuf.foreign_schemas import xla_message
from passlens.graph import LimitError, LoadError, PasslensError, limits
from passlens.graph.tensors import to_array
from passlens.passes.check import problems_of
from passlens.passes.diff import diff
from passlens.teaching.samples import FOLDER
from passlens.views.search import search
from support.command import command
from support.xla import BY_HAND

DUMP = next((FOLDER / "xla_rnn").glob("*cpu_after_optimizations.txt")).read_text()
ROUNDS = int(os.environ.get("PASSLENS_FUZZ_ROUNDS", 400))


def read(text):
    return load_bytes(text if isinstance(text, bytes) else text.encode(), "m.txt")


def entry(*lines):
    return "HloModule m\nENTRY e {\n" + "\n".join(lines) + "\n}\n"


def inputs(graph, name):
    return [graph.tensor_name(each) for each in graph.find(name).inputs]


def test_tuples_are_seen_through():
    graph = read(BY_HAND)
    assert inputs(graph, "loop") == ["zero:0", "x:0", "t:0"]
    assert inputs(graph, "ROOT{1}") == ["x:0"]
    assert [graph[each].name for each in graph.functions["body"].arguments] == [
        "state{0}",
        "state{1,0}",
        "state{1,1}",
    ]
    assert list(map(str, graph.find("loop").types)) == ["int32[]", "float32[4]", "token"]
    assert [node.name for node in graph.by_id.values() if "tuple" in node.op] == ["last"]
    assert inputs(graph, "last") == ["loop:1"]


def test_control_edges_shardings_layouts_and_source_lines_are_kept():
    graph = read(BY_HAND)
    assert [graph[each].name for each in graph.find("total").controls] == ["loop", "t"]
    assert [graph[each].name for each in graph.find("last").controls] == ["table"]
    assert graph.find("x").attrs["sharding"] == "{devices=[2]0,1}"
    assert graph.find("table").attrs["shape"] == "bf16[2,3]{0,1:T(8,128)S(1)}"
    assert to_array(graph.find("table").attrs["value"]).tolist() == [[1, 2, 3], [4, 5, 0.10009765625]]
    assert graph.find("total").attrs["backend_config"] == r'{"note": "} ) , \" //"}'
    assert graph.find("x").attrs["source"] == "café/m.py:7"
    assert search(graph, "m.py:7") == [graph.find("x")] and not search(graph, "m.py:70")
    assert not [problem for problem in problems_of(graph) if problem.severity != "note"]


def test_control_flow():
    graph = read(BY_HAND)
    assert [own_test(graph, graph.find(name)) for name in ("loop", "choice")] == ["i < 10", "p"]
    arms = dialect_of(graph).control(graph, graph.find("choice")).arms
    assert [(arm.role, arm.function, list(map(graph.tensor_name, arm.operands))) for arm in arms] == [
        ("else", "no", ["x:0", "last:0"]),
        ("then", "yes", ["last:0"]),
    ]
    assert graph.find("total").attrs["to_apply"].name == "%add" and "add" not in graph.functions


def test_what_is_unknown_is_kept_as_text():
    graph = read(entry("x = f6e9[<=8,?] parameter(0)", "ROOT y = f32[] new-op(x), how=a[b]{c, (d)}<=e, n=-3"))
    assert graph.find("y").op == "new-op"
    assert dict(graph.find("y").attrs) == {"how": "a[b]{c, (d)}<=e", "n": -3, "shape": "f32[]"}
    assert str(graph.find("x").types[0]) == "?[?, ?]"


def test_the_devices_of_a_mesh_are_part_of_its_replica_groups():
    groups = "mesh['a'=2,'b'=2], device_ids=([2,2]T(1,0)) {'b'}"
    gather = f"y = f32[4] all-gather(x), replica_groups={groups}, dimensions={{0}}"
    attrs = read(entry("x = f32[2] parameter(0)", gather)).find("y").attrs
    assert dict(attrs) == {"replica_groups": groups, "dimensions": (0,), "shape": "f32[4]"}


@pytest.mark.parametrize(("shape", "spelled"), [("pred[]", "not x and x"), ("pred[2]", "invert(x) & x")])
def test_only_one_truth_value_is_spelled_with_words(shape, spelled, tmp_path):
    path = tmp_path / "m.hlo"
    path.write_text(entry(f"x = {shape} parameter(0)", f"n = {shape} not(x)", f"y = {shape} and(n, x)"))
    command("render", path, "-o", tmp_path / "m.txt")
    assert spelled in (tmp_path / "m.txt").read_text()


def test_an_operand_that_names_nothing_is_a_problem():
    assert any(each.severity == "error" for each in problems_of(read(entry("ROOT y = f32[] negate(x)"))))


SAVINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "one line": lambda text: text.replace("\n", " "),
    "wrapped": lambda text: text.replace(", metadata", "\n  , metadata").replace(", kind", ",\n kind"),
    "no percent signs": lambda text: text.replace("%", ""),
    "no-break spaces": lambda text: text.replace("  ", "\xa0\xa0"),
    "fenced": lambda text: f"```\n{text}```\n",
    "gzipped": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_way_of_saving_makes_no_difference(saving):
    clean, saved = read(DUMP), read(SAVINGS[saving](DUMP))
    assert saved.all_nodes() == clean.all_nodes() and not diff(clean, saved)


def test_a_computation_alone_opens():
    assert (
        read("%f (x: f32[]) -> f32[] {\n  %x = f32[] parameter(0)\n  ROOT %y = f32[] negate(%x)\n}").size()
        == 1
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [("direction=LT", "direction=LE"), ("constant(10)", "constant(11)"), ("(total, x)", "(total, last)"),
     ("{0,1:T", "{1,0:T"), ("[2]0,1", "[2]1,0"), ("(pair), index=1", "(pair), index=0"),
     ("{loop, t}", "{loop}"), ("may-alias", "must-alias"), ("negate(y)", "abs(y)")],
)  # fmt: skip
def test_diff_finds_each_kind_of_change(old, new):
    assert diff(read(BY_HAND), read(BY_HAND.replace(old, new)))


def test_renumbering_and_moved_source_lines_are_no_difference():
    shuffled = re.sub(r"(%[\w-]+)\.(\d+)", lambda m: f"{m[1]}.{int(m[2]) ^ 1}", DUMP).replace(
        "line=1", "line=2"
    )
    assert not diff(read(DUMP), read(shuffled))


def test_a_new_constant_that_shifts_the_numbers_of_others_is_the_only_one_to_show():
    def program(*values):
        constants = [f"constant.{at} = f32[] constant({value})" for at, value in enumerate(values)]
        last = len(values) - 1
        uses = f"a = f32[] add(x, constant.{last - 1})", f"b = f32[] multiply(a, constant.{last})"
        return read(entry("x = f32[] parameter(0)", *constants, *uses))

    difference = diff(program(2, 3), program(1, 2, 3))
    assert [node.name for node in difference.added] == ["constant.0"]
    assert not (difference.changed or difference.removed)


def test_a_constant_that_a_dump_leaves_out_is_not_called_the_same():
    left_out, given = (read(entry(f"c = s32[2] constant({value})")) for value in ("{...}", "{1, 2}"))
    assert diff(left_out, left_out).not_compared and diff(left_out, given).not_compared


def test_there_is_no_verdict():
    assert passlens.verify(read(BY_HAND), read(BY_HAND)).outcome == "inconclusive"


def test_a_dump_cut_anywhere_is_refused_as_cut():
    for end in range(len("HloModule "), DUMP.rindex("}"), 7):
        with pytest.raises(LoadError, match="is cut off"):
            read(DUMP[:end])


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["x = f32[] parameter(0)", "y = f32[] add(x x)"], "line 4: expected the name of an operand"),
        (["x = f32[] parameter(a)"], "line 3: parameter x has no number"),
        ([f"x = f32[{'9,' * 10**5}9] constant(1)"], "limit of 256 dimensions"),
        (["x = 12 iota()"], "line 3: expected a shape"),
        (["x = f32[] iota(), a={(})"], r"line 3: expected `\)`"),
        (["x = f32[] iota()", "y = f32[] get-tuple-element(x), index=0"], "y takes element 0 of f32"),
        ([f"x = {'(' * 10**5}f32[]{')' * 10**5} iota()"], "nested past the limit of 32"),
        ([f"x = f32[] iota(), a={'{' * 10**5}{'}' * 10**5}"], "--max-nesting"),
    ],
)
def test_errors_name_their_cause(lines, cause):
    with pytest.raises(PasslensError, match=cause):
        read(entry(*lines))


def test_size_is_limited_also_where_tuples_multiply_it():
    limits.NODES.value = 500
    with pytest.raises(LimitError):
        read(entry(*(f"x{n} = f32[] iota()" for n in range(600))))
    wide = f"({', '.join(['f32[]'] * 100)})"
    with pytest.raises(LimitError, match="passed in tuples"):
        read(entry(f"t = {wide} parameter(0)", *(f"x{n} = f32[] custom-call(t)" for n in range(9))))


def use(data, original):
    with contextlib.suppress(PasslensError):
        graph = read(data)
        problems_of(graph)
        diff(original, graph)
        for node in graph.all_nodes():
            if dialect_of(graph).control(graph, node):
                own_test(graph, node)
            dialect_of(graph).spelling(graph, node)


@pytest.mark.parametrize("text", [BY_HAND, DUMP], ids=["by hand", "dump"])
def test_fuzzed_text_opens_or_is_refused(text):
    chance, original = random.Random(1), read(text)
    tokens = re.findall(r"[\w.%-]+|\s+|.", text)
    odd = [
        "9" * 5000,
        "-1",
        '"',
        "/*",
        "\\",
        "()",
        "{}",
        "ROOT ",
        "ENTRY ",
        "٣",
        "\0",
        "tuple",
        "while",
        "1e999",
    ]
    for _ in range(ROUNDS):
        mutant = list(tokens)
        for at in chance.sample(range(len(tokens)), chance.randint(1, 3)):
            alike = [
                each for each in chance.sample(tokens, 20) if each[0].isalpha() == tokens[at][0].isalpha()
            ]
            mutant[at] = chance.choice(["", chance.choice(odd), chance.choice(tokens), *alike[:5]])
        use("".join(mutant), original)


def small_proto():
    module = xla_message("HloModuleProto")(name="m", entry_computation_name="e", entry_computation_id=1)
    add = module.computations.add(name="e", id=1, root_id=3).instructions.add
    shape = {"element_type": "S32", "dimensions": [2, 3], "layout": {"minor_to_major": [0, 1]}}
    add(name="c", opcode="constant", id=2, shape=shape, literal={"shape": shape, "s32s": [1, 4, 2, 5, 3, 6]})
    extras = {
        "window": {"dimensions": [{"size": 2}]},
        "sharding": {"type": "OTHER", "iota_reshape_dims": [2]},
    }
    add(name="n", opcode="negate", id=3, shape=shape, operand_ids=[2], control_predecessor_ids=[2], **extras)
    return module


def test_a_proto_in_each_wrapping():
    wrapped = xla_message("HloProto")(hlo_module=small_proto())
    for each in (small_proto(), wrapped):
        for graph in (passlens.load(each), read(each.SerializeToString()), read(str(each))):
            assert to_array(graph.find("c").attrs["value"]).tolist() == [[1, 2, 3], [4, 5, 6]]
            assert inputs(graph, "n") == ["c:0"]
    with pytest.raises(LoadError, match="cut off"):
        read(wrapped.SerializeToString()[:-20])


def test_fuzzed_protos_open_or_are_refused():
    chance, data = random.Random(1), small_proto().SerializeToString()
    original = read(data)
    for _ in range(2 * ROUNDS):
        mutant = bytearray(data)
        for at in chance.sample(range(len(data)), chance.randint(1, 3)):
            mutant[at] = chance.choice([0, 1, 13, 17, 127, chance.randrange(256)])
        use(bytes(mutant), original)
