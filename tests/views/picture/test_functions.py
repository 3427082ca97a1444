from passlens.graph import Function
from passlens.graph.dtypes import FLOAT32
from passlens.graph.functions import add_argument, add_result
from passlens.graph.values import FunctionRef
from passlens.views.picture import ViewOptions, default_function, draw_graph
from support.needs import load_public
from support.pictures import assert_is_tidy, boxes, titles, unfolded
from support.sketch import sketch


def with_calls(**callees):
    """The top level calls `f` twice. Each function calls those listed for it, one after another."""
    graph = sketch("x Placeholder")

    def call(name, value, function):
        attrs = {"f": FunctionRef(name)}
        return graph.add(f"call_{name}", "PartitionedCall", [value], attrs=attrs, function=function).out()

    for name, called in callees.items():
        argument = add_argument(graph, name, "a", FLOAT32)
        value = graph.add("neg", "Neg", [argument.out()], function=name).out()
        for callee in called:
            value = call(callee, value, name)
        graph.put_function(
            name, Function(name, (argument.id,), (add_result(graph, name, "r", value, FLOAT32).id,))
        )
    call("f", call("f", graph.find("x").out(), ""), "")
    return graph


def test_a_function_called_twice_is_drawn_twice_with_keys_of_its_own():
    picture = draw_graph(with_calls(f=["g"], g=[]))
    keys = [box["key"] for box in boxes(picture, "open")]
    assert titles(picture, "open") == ["call f", "call g"] * 2 and len(set(keys)) == 4
    assert_is_tidy(picture)


def test_a_recursive_call_opens_only_on_request():
    graph = with_calls(f=["f"])
    folded = boxes(unfolded(graph), "folded")
    assert len(folded) == 2
    assert (
        titles(draw_graph(graph, ViewOptions(opened=frozenset({folded[0]["key"]}))), "open") == ["call f"] * 3
    )


def test_revealing_a_node_opens_the_calls_that_lead_to_it():
    chain = {f"g{i}": [f"g{i + 1}"] for i in range(30)}
    graph = with_calls(f=["g0"], **chain, g30=[], unused=[])
    deep, stray = graph.find("neg", "g30").id, graph.find("neg", "unused").id
    assert deep not in draw_graph(graph).drawn
    assert deep in draw_graph(graph, ViewOptions(reveal=(deep,))).drawn
    assert draw_graph(graph, ViewOptions(reveal=(stray,))).to_json()["function"] == "unused"


def test_an_unknown_function_gives_way_to_the_default():
    assert draw_graph(with_calls(f=[]), ViewOptions(function="gone")).to_json()["function"] == ""


def test_a_tensorflow_2_model_opens_on_its_serving_function():
    graph = load_public("tfnet_keras_lstm.saved_model.pb.gz")
    assert default_function(graph).startswith("__inference__wrapped_model")
    lstm = next(box for box in boxes(draw_graph(graph)) if box["name"] == "lstm")
    assert "1 loop" in lstm["hint"][0]
    assert draw_graph(graph, ViewOptions(function="")).to_json()["function"] == ""
