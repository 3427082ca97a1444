"""Listings of recorded, damaged, real and very deep graphs."""

import ast
from textwrap import dedent

import pytest

import passlens
from passlens.passes.control import control_structures
from passlens.teaching.samples import load_sample
from passlens.views.listing import listing_of
from passlens.views.listing.diff import side_by_side
from passlens.views.listing.statements import Use
from support import awkward_shapes
from support.command import command
from support.needs import load_public
from support.reference import case_path, each_case, load_case

MODELS = [
    "mtcnn_frozen.pb.gz",
    "rexgym_ppo_walk.meta.gz",
    "impala_agent.pbtxt.gz",
    "tfnet_lstm_crf_ner.meta.gz",
    "tfnet_keras_lstm.saved_model.pb.gz",
    "silero_vad_16k.onnx.gz",
    "ascend_om_while_loop.pbtxt",
]


def code(graph):
    return "".join(f"{'    ' * line.depth}{line.code}\n" for line in listing_of(graph).lines)


def assert_is_whole(graph):
    """Each node is on one line, each loop is written once, and a name means the value last assigned to it."""
    listing = listing_of(graph)
    assert sorted(node for line in listing.lines for node in line.nodes) == sorted(graph.by_id)
    loops = [each for each in control_structures(graph) if each.kind == "loop"]
    assert sum(line.statement.kind == "loop" for line in listing.lines) == len(loops)
    if "on a cycle" in listing.text(with_types=False):
        return
    computed = {}
    for line in listing.lines:
        for value in line.statement.reads():
            if value.home and value.home.kind in ("compute", "effect"):
                assert computed.get(value.name) is value, line.code
        computed.update((value.name, value) for value in line.defines if line.statement.kind != "move")
    assert all(part.value.name or part.value.fixed or part.value.is_inlined for part in uses(listing))


def uses(listing):
    return (part for line in listing.lines for part in line.parts if isinstance(part, Use))


@each_case()
def test_a_recorded_graph_is_listed_whole(case):
    assert_is_whole(load_case(case))


@pytest.mark.parametrize("name", MODELS)
def test_a_real_model_is_listed_whole_and_in_order(name):
    graph = load_public(name)
    assert_is_whole(graph)
    assert "on a cycle" not in listing_of(graph).text(with_types=False)


def test_a_model_reads_the_same_after_functionalize():
    graph = load_public("mtcnn_frozen.pb.gz")
    after = passlens.run_pipeline(graph, "functionalize").graph
    rows = side_by_side(listing_of(graph), listing_of(after))
    changed = [listing_of(after).lines[row.after].code for row in rows if row.mark == "~"]
    assert sum(line.startswith(("while ", "if ")) for line in changed) == 3
    assert sum(row.mark != " " for row in rows) < len(rows) / 5


def test_an_onnx_loop_counts_and_stacks():
    assert code(load_public("onnx_loop11.onnx")) == dedent("""\
        def main(trip_count, cond, y):
            res_scan = []
            for i in range(trip_count):
                if not cond: break
                end = i + 1
                slice_start = unsqueeze(i, axes=[0])
                slice_end = unsqueeze(end, axes=[0])
                slice_out = slice([1.0, 2.0, 3.0, 4.0, 5.0], slice_start, slice_end)
                y_out = y + slice_out
                res_scan.append(y_out)
                y = y_out
            return y, res_scan
    """)


def test_variables_that_swap_do_so_at_once():
    assert "        a, b = b, a\n" in code(load_sample("swapping_variables"))


def test_dead_nodes_are_set_apart():
    assert "    if False:\n        add = x + x\n" in code(load_sample("dead_branch"))


def test_a_case_reads_the_same_before_and_after_lowering():
    graph = load_case("tf2_case")
    for each in (graph, passlens.run_pipeline(graph, "lower").graph):
        assert [line.code for line in listing_of(each).lines if line.code.startswith("case")] == [
            "case 0:",
            "case 1:",
            "case _:",
        ]


def test_nesting_is_not_bounded_by_the_stack():
    graph = awkward_shapes.nested_conds(1600)
    assert max(line.depth for line in listing_of(graph).lines) > 390


def test_the_diff_shows_what_a_pass_did():
    before = load_sample("nested_branches")
    after = passlens.run_pipeline(before, "pin{tensor=p value=true}").graph
    old, new = listing_of(before), listing_of(after)
    rows = side_by_side(old, new)
    assert [row.before for row in rows if row.before is not None] == list(range(len(old.lines)))
    assert [row.after for row in rows if row.after is not None] == list(range(len(new.lines)))
    assert "x = -x" in [old.lines[row.before].code for row in rows if row.mark == "-"]
    assert [new.lines[row.after].code for row in rows if row.mark == ">"] == [
        "if q:",
        "x = x * y",
        "else:",
        "x = x + y",
    ]


def test_the_diff_marks_a_change_that_the_code_does_not_show():
    before = load_sample("counting_loop")
    after = before.fork()
    after.update(after.find("while/Add"), op="Add")
    rows = side_by_side(listing_of(before), listing_of(after))
    assert [(listing_of(after).lines[r.after].code, r.mark) for r in rows if r.mark != " "] == [
        ("i = i + 1", "!")
    ]


def test_names_from_a_file_stay_on_their_line():
    graph = load_sample("counting_loop").fork()
    for node in graph.nodes():
        graph.update(node, name=f"{node.name}\nimport os\x1b[2J")
    text = listing_of(graph).text()
    assert "\x1b" not in text
    assert len(ast.parse(text).body) == 1


def test_render_writes_it(tmp_path):
    target = tmp_path / "out.txt"
    assert command("render", case_path("while_nested"), "-o", target).status == 0
    assert target.read_text("utf-8") == listing_of(load_case("while_nested")).text()
    assert "\n        while " in target.read_text("utf-8")


def test_a_constant_hands_what_it_waits_for_to_its_user():
    text = listing_of(load_sample("variable_in_loop")).text(with_types=False)
    update, done = (
        text.index("var_total.assign_add(i)\n"),
        text.index("= True  # after while/AssignAdd_total"),
    )
    assert text.index("while i < n:") < update < done


def test_an_onnx_scan_is_a_for_loop(tmp_path):
    onnx = pytest.importorskip("onnx")
    text = """<ir_version: 8, opset_import: ["" : 17]>
        g (float[2] total, float[3, 2] xs) => (float[2] last, float[3, 2] ys) {
            last, ys = Scan<num_scan_inputs = 1, scan_input_directions = [1],
                body = b (float[2] total_in, float[2] x) => (float[2] sum, float[2] y) {
                    sum = Add(total_in, x)
                    y = Neg(x)
                }>(total, xs)
        }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    names = {}
    exec(code(passlens.load(tmp_path / "m.onnx")), names)
    assert names["main"](10, [1, 2, 3]) == (16, [-3, -2, -1])


def test_a_tested_value_has_the_name_that_titles_give_it():
    text = listing_of(load_public("mtcnn_frozen.pb.gz")).text()
    assert "    if shape(pnet)[0] > 0:" in text and "    if shape(rnet)[0] > 0:" in text
