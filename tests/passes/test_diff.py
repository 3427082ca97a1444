import json
import random

import pytest

import passlens
from passlens.cli.main import main
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.graph import Graph
from passlens.graph.dtypes import INT32
from passlens.graph.node import CONTROL_RESULT, RESULT
from passlens.graph.tensors import from_array
from passlens.graph.values import FunctionRef
from passlens.passes.diff import diff
from passlens.passes.dumps.become import dump_stage
from passlens.passes.engine.stage import run_stage
from support.files import CONTAINERS, pbtxt, read
from support.needs import load_public
from support.reference import each_case, load_case
from support.sketch import sketch


def disguised(graph, seed=0):
    """The same graph, with every node, frame and function under another name, and in another order."""
    nodes = graph.all_nodes()
    random.Random(seed).shuffle(nodes)
    ids = {node.id: index for index, node in enumerate(nodes)}
    functions = {name: f"g{index}" for index, name in enumerate(reversed(graph.functions))}

    def renamed(node, key, value):
        if isinstance(value, tuple):
            return tuple(renamed(node, key, item) for item in value)
        if isinstance(value, FunctionRef):
            return FunctionRef(functions.get(value.name, value.name), value.attrs)
        if key == "_class" and (target := graph.find(value[5:], node.function)):
            return f"loc:@n{ids[target.id]}"
        if key == "shared_name" and value in (node.name, f"{node.name}/"):
            return f"n{ids[node.id]}"
        is_name = key == "frame_name" or (key == "name" and node.op in (RESULT, CONTROL_RESULT))
        return f"other/{value}" if is_name else value

    def moved(node):
        return node._replace(
            id=ids[node.id],
            name=f"n{ids[node.id]}",
            op=functions.get(node.op, node.op),
            function=functions.get(node.function, ""),
            inputs=tuple(source._replace(node=ids[source.node]) for source in node.inputs),
            controls=tuple(ids[source] for source in reversed(node.controls)),
            attrs=node.attrs.updated(**{key: renamed(node, key, value) for key, value in node.attrs.items()}),
        )

    entries = [
        type(entry)(functions[name], *(tuple(map(ids.get, part)) for part in entry[1:4]), *entry[4:])
        for name, entry in graph.functions.items()
    ]
    return Graph.of([*map(moved, nodes)], entries, graph.info)


def summary(difference):
    changed = {change.new.name: [detail.what for detail in change.details] for change in difference.changed}
    return [node.name for node in difference.added], [node.name for node in difference.removed], changed


@each_case()
def test_a_renamed_and_reordered_graph_is_the_same(case):
    graph = load_case(case)
    assert summary(diff(graph, disguised(graph))) == ([], [], {})


@pytest.mark.parametrize(
    "name", ["mtcnn_frozen.pb.gz", "guesslang.saved_model.pb", "tfnet_lstm_crf_ner.meta.gz"]
)
def test_a_renamed_public_model_is_the_same(name):
    graph = load_public(name)
    assert summary(diff(graph, disguised(graph))) == ([], [], {})


@pytest.mark.parametrize("case", ["while_with_cond", "while_rnn_gradient", "cond_gradient"])
@pytest.mark.parametrize("seed", range(4))
def test_one_change_in_a_renamed_graph_is_found_alone(case, seed):
    graph = load_case(case)
    other = disguised(graph, seed)
    victim = random.Random(seed).choice([node for node in other.nodes() if node.inputs])
    other.update(victim, device="/device:TPU:9")
    assert summary(diff(graph, other)) == ([], [], {victim.name: ["device"]})


def test_each_kind_of_difference():
    old = sketch(
        "x Placeholder", "y Placeholder", "a Sub x y", "b Neg x", "c Abs x ^y", "d Abs y", "gone Exp y"
    )
    new = sketch(
        "y Placeholder",
        "x Placeholder",
        "a Sub y x",
        "b Abs x @/cpu:1",
        "c Abs x:0",
        "d Abs y",
        "e Log y",
        d={"T": INT32},
    )
    assert summary(diff(old, new)) == (
        ["e"],
        ["gone"],
        {"a": ["input 0", "input 1"], "b": ["op", "device"], "c": ["control inputs"], "d": ["attribute T"]},
    )


def test_a_like_node_in_another_place_is_not_a_renaming():
    inputs = ("x Placeholder", "y Placeholder", "z Placeholder")
    assert summary(diff(sketch(*inputs, "old Mul x y"), sketch(*inputs, "new Mul x z"))) == (
        ["new"],
        ["old"],
        {},
    )


def test_shifted_numbers_are_a_renaming():
    old = sketch("x Placeholder", "n Neg x", "n_1 Abs n", "n_2 Exp n_1", "out Identity n_2")
    new = sketch("x Placeholder", "n_1 Neg x", "n_2 Abs n_1", "n_3 Exp n_2", "out Identity n_3")
    assert not diff(old, new)


def test_defaults_and_encodings_make_no_difference_but_values_do():
    def graph(values, **enter):
        tensor = "tensor { dtype: DT_INT32 tensor_shape { dim { size: 4 } } " + values + " }"
        value = f'attr {{ key: "value" value {{ {tensor} }} }}'
        result = read(f'node {{ name: "c" op: "Const" {value} }}')
        result.add("e", "Enter", [result.tensor("c")], attrs={"frame_name": "w", **enter})
        return result

    full = graph("")
    full.update(full.find("c"), attrs={"value": from_array([1, 2, 2, 2], INT32)})
    assert not diff(full, graph("int_val: [1, 2]", is_constant=False, parallel_iterations=10))
    assert summary(diff(full, graph("int_val: 1", is_constant=True)))[2] == {
        "c": ["attribute value"],
        "e": ["attribute is_constant"],
    }


def test_an_enter_moved_to_another_frame_has_changed():
    def graph(frame):
        return sketch("x Const", "a Enter x", "b Enter x", a={"frame_name": "w"}, b={"frame_name": frame})

    assert summary(diff(graph("w"), graph("v")))[2] == {"b": ["attribute frame_name"]}


def test_renumbered_functions_are_followed_into_their_bodies():
    old = passlens.load(CONTAINERS / "saved_model_tf2")
    new = read(str(to_graph_def(old)).replace("__inference_", "__inference_9").replace('"Less"', '"Greater"'))
    difference = diff(old, new)
    assert [change.details for change in difference.changed] == [[("op", "Less", "Greater")]]
    assert (difference.added, difference.removed, difference.changed_functions) == ([], [], {})


def test_a_long_chain_and_a_hub_are_matched():
    chain = [f"c{index + 1} Neg c{index}" for index in range(3000)]
    graph = sketch("c0 Placeholder", *chain, *(f"h{index} Abs c0" for index in range(3000)))
    assert not diff(graph, disguised(graph))


def test_the_command(tmp_path, capsys):
    function = 'library { function { signature { name: "f" %s } node_def { name: "k" op: "%s" } } }'
    (tmp_path / "a").write_text(pbtxt("x Placeholder", "y Neg x", "gone NoOp") + function % ("", "A"))
    (tmp_path / "b").write_text(
        pbtxt("x Placeholder", "y Abs x", "new Exp y") + function % ("is_stateful: true", "B")
    )
    a, b = str(tmp_path / "a"), str(tmp_path / "b")
    assert main(["diff", a, b, "--json"]) == 1
    assert json.loads(capsys.readouterr().out) == {
        "added": ["new"],
        "removed": ["gone"],
        "changed": ["k@f", "y", "@f"],
    }
    assert main(["diff", a, b]) == 1
    assert "- gone (NoOp)\n+ new (Exp)\n~ y\n    op Neg → Abs\n" in capsys.readouterr().out
    assert (main(["diff", a, a]), capsys.readouterr().out) == (0, "The graphs are the same.\n")
    assert main(["diff", a, str(tmp_path / "absent")]) == 2


def test_outputs_of_an_undefined_op_are_compared_by_name():
    def graph(first, second):
        nodes = 'node_def { name: "k" op: "Odd" } '
        nodes += f'node_def {{ name: "d" op: "Sub" input: ["{first}", "{second}"] }}'
        return read(pbtxt("x NoOp") + f'library {{ function {{ signature {{ name: "f" }} {nodes} }} }}')

    old, new = graph("k:a:0", "k:b:0"), graph("k:b:0", "k:a:0")
    assert summary(diff(old, new))[2] == {"d": ["input 0", "input 1"]}
    assert not diff(old, graph("k:a:0", "k:b:0"))
    stage = run_stage(old, dump_stage("swapped", lambda: new))
    assert to_graph_def(stage.after) == to_graph_def(new)
