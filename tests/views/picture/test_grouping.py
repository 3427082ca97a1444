import re

import pytest

from passlens.passes.tensorflow.cond_states import ALWAYS, cond_states_of
from passlens.passes.tensorflow.frames import frames_of
from passlens.views.drawing.picture import ViewOptions, draw_graph
from support import awkward_shapes
from support.needs import load_public
from support.pictures import (
    assert_is_tidy,
    assert_shows_everything,
    box_named,
    boxes,
    groups_around,
    ids_in,
    named_links,
    titles,
    unfolded,
)
from support.reference import each_case, load_case
from support.sketch import sketch


def test_a_conditional_in_a_loop_nests_inside_it():
    picture = draw_graph(load_case("while_with_cond"))
    assert groups_around(picture, "while/cond/mul") == ["while i < n", "if i % 2 == 0", "then"]
    assert groups_around(picture, "while/cond/Merge") == ["while i < n", "if i % 2 == 0"]
    assert groups_around(picture, "while/Exit") == ["while i < n"]
    assert groups_around(picture, "out0") == []


@each_case(lambda case: case.startswith(("cond_", "while_")))
def test_boxes_agree_with_frames_and_cond_states(case):
    graph = load_case(case)
    picture, frames, states = unfolded(graph), frames_of(graph), cond_states_of(graph)
    for node in graph.nodes():
        box, tones = box_named(picture, node.name), []
        while "parent" in box:
            box = boxes(picture)[box["parent"]]
            tones.append(box["tone"])
        assert tones.count("loop") == frames.of[node.id].depth, node.name
        assert ("branch" in tones) == (states.of[node.id] is not ALWAYS), node.name


def test_structure_comes_from_edges_and_not_from_names():
    graph = sketch(
        "p Placeholder",
        "a/s Switch p p",
        "while/f Neg a/s",
        "b/t Abs a/s:1",
        "c/m Merge while/f b/t",
        "cond/x Neg c/m",
    )
    picture = draw_graph(graph)
    assert groups_around(picture, "while/f") == ["if p", "else"]
    assert groups_around(picture, "b/t") == ["if p", "then"]
    assert groups_around(picture, "cond/x") == []


def test_conditionals_in_a_row_on_one_predicate_get_a_box_each():
    assert titles(unfolded(awkward_shapes.conds_in_a_row(16)), "open").count("if p") == 3


def test_grouping_by_scope_ignores_control_structure():
    picture = unfolded(load_case("while_with_cond"), grouping="scope")
    assert groups_around(picture, "while/cond/Merge") == ["while", "cond"]


def layers(count, *extra):
    lines = ["x Placeholder"]
    for i in range(count):
        source = f"layer_{i - 1}/out" if i else "x"
        lines += [
            f"layer_{i}/w VariableV2",
            f"layer_{i}/mul Mul {source} layer_{i}/w",
            f"layer_{i}/out Relu layer_{i}/mul",
        ]
    return sketch(*lines, *extra)


def test_like_siblings_fold_with_a_count():
    head = [f"head/n{i} Neg {f'head/n{i - 1}' if i else 'layer_19/out'}" for i in range(70)]
    picture = draw_graph(layers(20, *head))
    assert [box["name"] for box in boxes(picture) if "key" in box and "parent" not in box] == [
        "layer ×20",
        "head",
    ]


def test_siblings_that_others_run_through_are_not_folded_together():
    lines, last = ["x Placeholder"], "x"
    for i in range(30):
        for family in ("conv", "norm", "pool"):
            scope = f"{family}_{i}"
            lines += [f"{scope}/a Neg {last}", f"{scope}/b Neg {scope}/a", f"{scope}/c Neg {scope}/b"]
            last = f"{scope}/c"
    picture = draw_graph(sketch(*lines))
    assert not any("×" in title for title in titles(picture))
    assert all(link["tip"][1] > boxes(picture)[link["from"]]["y"] for link in picture.to_json()["links"])


def test_the_saver_goes_aside_and_its_links_are_kept_but_quiet():
    weights = " ".join(f"layer_{i}/w" for i in range(40))
    graph = layers(
        40, "save/name Const", f"save/SaveV2 SaveV2 save/name {weights}", "save/done NoOp ^save/SaveV2"
    )
    picture = draw_graph(graph)
    into = [link for (_, target), link in named_links(picture).items() if target == "save, init, summaries"]
    assert sum(link["count"] for link in into) == 40
    assert not any("path" in link for link in into)


def test_a_scope_that_the_model_reads_stays_though_it_is_called_save():
    graph = layers(
        40, "save/a Const", "save/SaveV2 SaveV2 save/a", "save/b Neg save/a", "y Mul layer_39/out save/b"
    )
    assert "save, init, summaries" not in titles(draw_graph(graph))


@pytest.mark.parametrize("shape", awkward_shapes.WIDE + awkward_shapes.DEEP)
def test_awkward_shapes_open_small_and_any_node_can_be_revealed(shape):
    graph = shape(3000 if shape in awkward_shapes.WIDE else 800)
    first = draw_graph(graph)
    assert len(boxes(first)) <= 32
    assert_is_tidy(first)
    assert_shows_everything(first, graph)
    wanted = graph.nodes()[-2].id
    assert wanted in draw_graph(graph, ViewOptions(reveal=(wanted,))).drawn


def test_folding_and_unfolding_by_key():
    graph = load_case("while_simple")
    key = box_named(draw_graph(graph), "while")["key"]
    folded = draw_graph(graph, ViewOptions(closed=frozenset({key})))
    assert sorted(ids_in(box_named(folded, "while")["nodes"])) == frames_of(graph).loops[0].nodes
    less = graph.find("while/Less").id
    revealed = draw_graph(graph, ViewOptions(closed=frozenset({key}), reveal=(less,)))
    assert less not in folded.drawn and less in revealed.drawn
    assert revealed.revealed == {key}


def test_keys_are_the_same_in_every_process():
    assert box_named(draw_graph(load_case("while_simple")), "while")["key"] == "deassfk7"


def test_a_pattern_folds_to_one_box():
    graph = sketch("x Placeholder", "a Neg x", "b Abs a", "y Neg b")
    picture = draw_graph(graph, ViewOptions(folds=((1, 2), (2, 3))))
    assert titles(picture) == ["x", "Neg · Abs", "y"]


def test_isolating_keeps_only_the_chosen_nodes_and_their_edges():
    picture = draw_graph(awkward_shapes.chain(9), ViewOptions(only=frozenset({2, 3, 7})))
    assert picture.drawn == {2, 3, 7}
    assert list(named_links(picture)) == [("n2", "n3")]


def test_simplifying_folds_plumbing_into_its_users():
    picture = draw_graph(load_case("cond_simple"), ViewOptions(simplify=True))
    assert sorted(titles(picture, "node")) == [
        "Merge",
        "add",
        "add/Switch",
        "mul",
        "mul/Switch",
        "out0",
        "p",
        "x",
    ]
    assert box_named(picture, "cond/mul")["texts"][1][0] == "2.0"
    assert named_links(picture)["p", "cond/add/Switch"]["style"] == "predicate"


def test_simplifying_survives_a_cycle_of_identities():
    picture = draw_graph(sketch("a Identity b", "b Identity a", "y Neg a"), ViewOptions(simplify=True))
    assert titles(picture) == ["y"]


def test_a_flat_resnet_is_cut_into_stretches_in_the_order_of_its_layers():
    """Its layers share constants, so their name scopes feed each other in cycles."""
    picture = draw_graph(load_public("tf_keras_imagenet_main.pbtxt.gz"))
    texts = [box["texts"] for box in sorted(boxes(picture, "folded"), key=lambda box: box["y"])]
    blocks = [block for title, *_ in texts for block in re.findall(r"res(\d[a-f])", title[0])]
    assert blocks == sorted(blocks) and {block[0] for block in blocks} == set("2345")
    counts = [re.search(r"(\d+) Conv2D", lines[-1][0]) for lines in texts]
    assert sum(int(count[1]) for count in counts if count) == 53
