import random
from collections import Counter

import pytest

import passlens
from passlens.graph import Cancelled, Narrator
from passlens.passes.patterns.blocks import blocks_of
from passlens.passes.patterns.network import Network
from passlens.passes.patterns.search import DEFAULT_BUDGET
from passlens.views.blocks import describe
from support.dumps import APP_FAULTS
from support.needs import load_public
from support.reference import SCALE
from support.sketch import sketch


def found(graph):
    """The blocks, once it is checked that each really is one shape, and that none cuts across another."""
    result = blocks_of(graph, DEFAULT_BUDGET)
    assert result.complete
    network = Network(graph, [node._replace(controls=()) for node in graph.nodes()])
    for block in result.blocks:
        assert len(block.owners) == block.size * block.count
        shapes = (network.shape_of(each).reordered(range(block.size)) for each in block.occurrences)
        assert len(set(shapes)) == 1
        for whole in (each for each in result.blocks if each.size >= block.size):
            assert all(len(set(map(whole.owners.get, each))) == 1 for each in block.occurrences)
    return result.blocks


def attention(layers):
    """Every layer reads one mask, and has three branches that begin alike."""
    lines, x = ["x Placeholder", "mask Placeholder"], "x"
    for at in range(layers):
        layer = [f"{at}/{part}{step}" for part in "qkv" for step in (f" Neg {x}", f"2 Exp {at}/{part}")]
        layer += [f"{at}/qk MatMul {at}/q2 {at}/k2", f"{at}/masked Sub {at}/qk mask"]
        lines += [*layer, f"{at}/y MatMul {at}/masked {at}/v2", f"{at}/out AddV2 {x} {at}/y"]
        x = f"{at}/out"
    return lines


def test_a_residual_block():
    graph = passlens.load(APP_FAULTS / "res6.pb")
    [block] = found(graph)
    words = describe(graph, block, [block])
    assert words[:2] == ("5 nodes × 6", "MatMul → Tanh → AddV2 → Relu")
    assert words.place == "block0 … block5"


@pytest.mark.parametrize("layers", [2, 6, 48])
def test_layers_are_found_whatever_the_order_of_the_file_and_never_in_pairs(layers):
    lines = attention(layers)
    random.Random(layers).shuffle(lines)
    graph = sketch(*lines)
    first, *rest = found(graph)
    assert (first.size, first.count) == (10, layers)
    assert all(len({graph[node].name.split("/")[0] for node in each}) == 1 for each in first.occurrences)
    assert all(each.size < first.size for each in rest)


def test_wiring_tells_blocks_of_the_same_ops_apart():
    def part(at, order):
        return [f"a{at} Neg x", f"b{at} Exp a{at}", f"c{at} Sub {order[0]}{at} {order[1]}{at}"]

    graph = sketch("x Placeholder", *(line for at in range(5) for line in part(at, "ab" if at < 4 else "ba")))
    assert next((block.size, block.count) for block in found(graph)) == (3, 4)


def test_a_graph_without_repeats_has_no_blocks():
    assert found(sketch("x Placeholder", "a Neg x", "b Exp a", "c Neg b")) == []


def test_blocks_with_loops_in_them_are_exact():
    graph = passlens.load(SCALE / "random_1k.pb.gz")
    blocks = found(graph)
    assert blocks and all(describe(graph, each, blocks).path for each in blocks)
    assert not blocks_of(graph, 100).complete


def test_the_search_can_be_cancelled_and_leaves_nothing_behind():
    graph, narrator = passlens.load(APP_FAULTS / "res6.pb"), Narrator()
    narrator.cancel()
    with pytest.raises(Cancelled):
        blocks_of(graph, DEFAULT_BUDGET, narrator=narrator)
    assert found(graph)


def test_resnet_50_is_sixteen_bottlenecks():
    graph = load_public("tf_keras_imagenet_main.pbtxt.gz")
    blocks = found(graph)
    ops = Counter(graph[node].op for node in blocks[0].occurrences[0])
    assert (blocks[0].count, ops["Conv2D"], ops["FusedBatchNormV2"], ops["Relu"]) == (16, 3, 3, 3)
    assert describe(graph, blocks[0], blocks).path.startswith("Conv2D → FusedBatchNormV2 → Relu")
