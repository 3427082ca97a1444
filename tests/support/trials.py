"""What is done with a damaged graph. A trial says whether it worked, and fails on any other outcome than
a result or a diagnosis.
"""

import json
import xml.etree.ElementTree as xml

import passlens
from passlens.cli.analyze import as_json
from passlens.dialects import dialect_of
from passlens.dialects.expressions import expression
from passlens.dialects.types import types_of
from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.formats.writing import to_bytes
from passlens.graph.replay import Replay
from passlens.graph.tensors import to_array
from passlens.passes.check import problems_of
from passlens.passes.check.targets import all_targets
from passlens.passes.engine.specs import parse_pipeline
from passlens.passes.engine.stage import run_stage
from passlens.passes.type_inference import infer_types
from passlens.runtime.inputs import random_feeds
from passlens.runtime.proof import prove
from passlens.views.debugger.moments import moment
from passlens.views.debugger.timeline import Timeline
from passlens.views.drawing.picture import ViewOptions, draw_graph, draw_recording, draw_stage
from passlens.views.export.svg import to_svg
from passlens.views.listing import listing_of

from .files import read


def may_refuse(trial):
    """Any graph that opens can be checked, listed, compared and drawn. The other trials may say why not."""

    def refusing(graph, original, chance):
        try:
            return trial(graph, original, chance)
        except passlens.PasslensError:
            return False

    return refusing


def errors(graph):
    return [problem for problem in problems_of(graph) if problem.severity == "error"]


def reloaded(graph):
    if graph.info.dialect == "onnx":
        return read(to_bytes(graph, ".onnx"))
    return read_graph_def(to_graph_def(graph))


def _faults_when_saved(graph):
    try:
        return errors(reloaded(graph))
    except passlens.PasslensError as error:
        return [error]


def _is_excused(fault, result):
    """A fault that the pass warned of, or that the input had where no check looks.

    A branch hides a wrong declared shape from ONNX's checker, and a function a malformed `_class` from ours.
    """
    if "‘_class’" in getattr(fault, "message", ""):
        return any(node.function and "_class" in node.attrs for node in result.source.all_nodes())
    if getattr(fault, "code", "") != "onnx-checker":
        return False
    is_foretold = any(each.severity == "warning" and "checker" in each.message for each in result.problems)
    if result.stages[-1].spec.arguments().get("value") and "[ShapeInferenceError]" in fault.message:
        return True  # A value that was chosen at random need not suit its readers.
    return is_foretold or "Inferred shape and existing shape differ" in fault.message


def rewriting(passes):
    def trial(graph, original, chance):
        result = passlens.run_pipeline(graph, passes)
        assert not result.stages[-1].traceback, result.stages[-1].traceback
        assert not result.failure or result.failure.code != "invalid-edit", result.failure
        if result.graph is not graph and not result.failure and not dialect_of(graph).is_only_read:
            faults = [each for each in _faults_when_saved(result.graph) if not _is_excused(each, result)]
            assert not faults or errors(graph) or _faults_when_saved(graph), faults
        return not result.failure

    return trial


@may_refuse
def pinning(graph, original, chance):
    tensor, value = _some_tensor(graph, chance), chance.choice(["true", "false", "0", "2"])
    return rewriting([f"pin{{tensor={json.dumps(tensor)} value={value}}}"])(graph, original, chance)


@may_refuse
def pruning(graph, original, chance):
    return rewriting([f"prune{{outputs={json.dumps(_some_tensor(graph, chance))}}}"])(graph, original, chance)


def _some_tensor(graph, chance):
    names = [graph.value_name(node.out()) for node in graph.nodes()]
    return chance.choice(names or ["x"])


def running(graph, original, chance):
    """A run gives values or a failure, and the same again. Only a graph with an error may be refused."""
    seed = chance.randrange(1000)
    try:
        result, again = (passlens.run(graph, seed=seed, max_steps=2000) for _ in range(2))
    except passlens.PasslensError as error:
        assert errors(graph) or "nothing to fetch" in str(error), error
        return False
    assert bool(result.values) != bool(result.failure)
    assert (repr(result.values), result.failure) == (repr(again.values), again.failure)
    assert not result.failure or all(node in graph for node in result.failure.nodes)
    return not result.failure


@may_refuse
def running_with_feeds(graph, original, chance):
    return not passlens.run(graph, random_feeds(graph, chance.randrange(1000)), max_steps=500).failure


def checking(graph, original, chance):
    assert all(node in graph for problem in passlens.check(graph) for node in problem.nodes)
    return True


@may_refuse
def checking_for_a_target(graph, original, chance):
    readers = [name for name, target in all_targets().items() if graph.info.dialect in target.checks]
    problems = passlens.check(graph, target=chance.choice(sorted(readers) or ["tflite"]))
    assert all(node in graph for problem in problems for node in problem.nodes)
    return True


def analyzing(graph, original, chance):
    json.dumps(as_json(graph))
    return True


@may_refuse
def typing(graph, original, chance):
    """The frameworks take long, so they are asked only now and then."""
    types = infer_types(graph) if chance.random() < 0.05 else types_of(graph)
    return bool("".join(str(each) for function in graph.bodies() for _, each in types.items(function)))


def spelling(graph, original, chance):
    return bool("".join(expression(graph, value) for node in graph.all_nodes() for value in node.inputs))


def listing(graph, original, chance):
    return bool(listing_of(graph).text().encode())


@may_refuse
def reading_values(graph, original, chance):
    for node in graph.all_nodes():
        if (tensor := dialect_of(graph).constant_value(node)) is not None:
            to_array(tensor)
    return True


def comparing(graph, original, chance):
    assert not passlens.diff(graph, graph.fork())
    passlens.diff(*chance.sample([graph, original], 2), types=chance.random() < 0.3)
    return True


def proving(graph, original, chance):
    proof = prove(*chance.choice([(graph, original), (original, graph), (graph, graph.fork())]))
    assert proof.proved or proof.reason
    return True


def saving(graph, original, chance):
    own = {"tensorflow": [".pb", ".pbtxt"], "graphengine": [".pb"], "onnx": [".onnx"] * 2}
    try:
        written = to_bytes(graph, chance.choice([*own.get(graph.info.dialect, ()), ".json", ".dot"]))
    except passlens.PasslensError:
        return False
    # Without a name or an op there is nothing to recognise: one blank node is a newline in UTF-16.
    if any(node.name and node.op and not node.is_implicit for node in graph.nodes()):
        assert read(written).size() == graph.size()
    return True


def round_trip(graph, original, chance):
    assert not passlens.diff(graph, reloaded(graph))
    return True


def _view_options(chance):
    return ViewOptions(
        grouping=chance.choice([None, None, "device", "scope"]), simplify=chance.random() < 0.2
    )


def drawing(graph, original, chance):
    xml.fromstring(to_svg([("graph", draw_graph(graph, _view_options(chance), problems_of(graph)))]))
    return True


def stepping(passes):
    def trial(graph, original, chance):
        stage = run_stage(graph, chance.choice(parse_pipeline(passes)), record=True)
        assert not stage.traceback, stage.traceback
        options = _view_options(chance)
        xml.fromstring(to_svg([("after", draw_stage(stage, "after", options, problems_of(stage.after)))]))
        timeline = Timeline(Replay(graph, stage.journal))
        moment(timeline, chance.randint(0, len(timeline.replay)), draw_recording(stage, options))
        return True

    return trial


def _rewrites(*pipelines):
    return {passes: rewriting(passes) for passes in pipelines}


ANY_DIALECT = {
    "check": checking,
    "analyze": analyzing,
    "types": typing,
    "expressions": spelling,
    "listing": listing,
    "values": reading_values,
    "diff": comparing,
    "save": saving,
    "picture": drawing,
    "patterns": rewriting("patterns{size=3}"),
}
_RUNNABLE = {
    "check --target": checking_for_a_target,
    "proof": proving,
    "run with feeds": running_with_feeds,
    "pin a tensor": pinning,
    "prune": pruning,
    **_rewrites("pin", "repair"),
}
TENSORFLOW = {
    **ANY_DIALECT,
    **_RUNNABLE,
    "run": running,
    "steps": stepping("loops frames cond-states transfer-control-edges partition functionalize lower repair"),
    **_rewrites(
        "loops frames cond-states check",
        "transfer-control-edges",
        "functionalize",
        "functionalize-cond",
        "functionalize lower",
        "partition",
        "partition{control_loops=leaderless}",
        "lower partition",
        "pin{tensor=p value=true}",
        "prune{outputs=out0}",
    ),
}
CONVERTING = {
    "check --target": checking_for_a_target,
    "steps": stepping("freeze tensor-lists inline-calls sink-constants dense-lists"),
    **_rewrites(
        "freeze",
        "freeze{drop_updates=true}",
        "tensor-lists",
        "inline-calls",
        "tensor-lists functionalize sink-constants dense-lists",
        "prepare{target=tflite}",
        "prepare{target=tf2onnx}",
    ),
}
MUTANT = {**TENSORFLOW, "round trip": round_trip}
ONNX = {**ANY_DIALECT, **_RUNNABLE, "steps": stepping("inline repair pin"), **_rewrites("inline")}
BY_DIALECT = {"tensorflow": TENSORFLOW, "onnx": ONNX}
