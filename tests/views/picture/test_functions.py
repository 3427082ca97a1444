from passlens.graph.values import FunctionRef
from passlens.passes.engine.pipeline import run_pipeline
from passlens.views.call_graph import call_graph
from passlens.views.drawing.picture import ViewOptions, default_function, draw_graph
from support.calls import with_calls
from support.needs import load_public
from support.pictures import assert_is_tidy, boxes, titles, unfolded
from support.reference import load_case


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


def calls_in(graph):
    """Function -> (how, callee, number of calling nodes) for each of its calls."""
    functions = call_graph(graph)["functions"]
    return {
        function["name"]: [
            (c["how"], functions[c["callee"]]["name"], len(c["nodes"])) for c in function["calls"]
        ]
        for function in functions
    }


def test_the_call_graph_counts_like_calls_once_and_ends_on_recursion():
    assert calls_in(with_calls(f=["g", "f"], g=[])) == {
        "": [("", "f", 2)],
        "f": [("", "g", 1), ("", "f", 1)],
        "g": [],
    }


def test_the_call_graph_goes_through_while_and_if():
    calls = calls_in(run_pipeline(load_case("while_with_cond"), "functionalize").stages[-1].after)
    (cond, _, _), (body, function, _) = calls[""]
    assert (cond, body) == ("While cond", "While body")
    assert [how for how, _, _ in calls[function]] == ["If else", "If then"]


def test_an_op_calls_even_if_its_first_node_does_not():
    graph = with_calls(f=[], g=[])
    graph.add("plain", "Custom")
    graph.add("calling", "Custom", attrs={"reducer": FunctionRef("g")})
    assert ("Custom reducer", "g", 1) in calls_in(graph)[""]
