"""One small graph for each fault, complete enough for real TensorFlow to object to just that fault."""

from typing import NamedTuple

import passlens
from passlens.dialects.tensorflow.ops import op_def
from passlens.graph import Graph
from passlens.graph.dtypes import BOOL, FLOAT32, INT32, RESOURCE
from passlens.graph.tensors import from_array
from passlens.graph.values import FunctionRef, Shape
from passlens.passes.check import problems_of
from support.reference import load_case
from support.sketch import sketch

_USUAL = {"T": FLOAT32, "dtype": FLOAT32, "N": 2, "frame_name": "loop", "shape": Shape(())}


def constant(value, dtype=FLOAT32):
    return {"dtype": dtype, "value": from_array(value, dtype)}


def typed(*lines, **attrs):
    """A `sketch` whose values are floats, whose Consts are 1 and whose `p` and `q` are booleans."""
    filled = {}
    for name, op, *_ in map(str.split, lines):
        definition = op_def(Graph(), op)
        usual = {a.name: _USUAL[a.name] for a in (definition.attr if definition else ()) if a.name in _USUAL}
        if name in ("p", "q"):
            usual |= constant(True, BOOL) if op == "Const" else {"dtype": BOOL} if "dtype" in usual else {}
        elif op == "Const":
            usual |= constant(1)
        filled[name] = usual | attrs.get(name, {})
    return sketch(*lines, **filled)


def doubling_loop(*extra, drop=(), **attrs):
    """`x` is doubled until it reaches 10, and leaves as `out`. An extra line replaces one of its name."""
    lines = [
        *("x Const", "ten Const", "enter Enter x", "limit Enter ten", "merge Merge enter next"),
        *(
            "less Less merge limit",
            "cond LoopCond less",
            "switch Switch merge cond",
            "body Identity switch:1",
        ),
        *("two Const ^body", "twice Mul body two", "next NextIteration twice", "out Exit switch"),
    ]
    named = {line.split()[0]: line for line in (*lines, *extra)}
    usual = {"ten": constant(10), "two": constant(2), "limit": {"is_constant": True}}
    return typed(*(line for name, line in named.items() if name not in drop), **(usual | attrs))


def transfer(**more):
    cpu = "/job:localhost/replica:0/task:0/device:CPU:0"
    return {"tensor_name": "t", "send_device": cpu, "recv_device": cpu, "send_device_incarnation": 1, **more}


def applied(graph, passes, fetches=()):
    """The graph after `passes`, which must neither fail nor leave anything."""
    result = passlens.run_pipeline(graph, passes, fetches=fetches)
    assert [p for p in result.problems if p.severity != "note"] == [], result.stages[-1].traceback
    return result.graph


def ops_of(graph):
    return {node.op for node in graph.all_nodes()}


def errors_of(graph):
    return [problem.message for problem in problems_of(graph) if problem.severity == "error"]


class Fault(NamedTuple):
    code: str
    culprit: str
    graph: Graph
    fetch: str = "out:0"
    feeds: dict | None = None


FAULTS = {
    "dangling input": Fault("dangling-input", "out", typed("out Neg gone")),
    "dangling control input": Fault("dangling-input", "out", typed("x Const", "out Neg x ^gone")),
    "duplicate name": Fault("duplicate-name", "x", typed("x Const", "x Const", "out Neg x")),
    "control first": Fault("control-before-data", "out", typed("x Const", "y Const", "out Neg ^y x")),
    "no such output": Fault("no-such-output", "out", typed("x Const", "out Neg x:1")),
    "too few inputs": Fault("wrong-input-count", "out", typed("x Const", "out AddV2 x")),
    "missing attribute": Fault("missing-attribute", "out", sketch("x Const", "out Neg x", x=constant(1))),
    "unknown op": Fault("unknown-op", "out", typed("x Const", "out Frobnicate x")),
    "missing function": Fault(
        "missing-function",
        "out",
        typed("out PartitionedCall", out={"f": FunctionRef("gone"), "Tin": (), "Tout": (FLOAT32,)}),
    ),
    "stale colocation": Fault(
        "stale-colocation", "out", typed("x Const", "out Neg x", out={"_class": ("loc:@gone",)})
    ),
    "cycle": Fault("illegal-cycle", "a", typed("x Const", "a AddV2 x b", "b Neg a", "out Neg b")),
    "self edge": Fault("illegal-cycle", "out", typed("x Const", "out AddV2 x out")),
    "wrong type": Fault("type-mismatch", "out", typed("x Const", "out Neg x", x=constant(1, INT32))),
    "frozen reference": Fault(
        "frozen-reference", "switch", typed("v Const", "p Const", "switch RefSwitch v p", "out Neg switch:1")
    ),
    "frozen update": Fault("frozen-reference", "out", typed("v Const", "x Const", "out AssignSub v x")),
    "frozen resource": Fault(
        "frozen-resource",
        "switch",
        typed(
            "v Const", "p Const", "switch Switch v p", "out ReadVariableOp switch:1", switch={"T": RESOURCE}
        ),
    ),
    "missing Enter": Fault(
        "inputs-from-different-frames",
        "twice",
        doubling_loop("y PlaceholderWithDefault ten", "twice Mul body y"),
    ),
    "missing anchor": Fault("inputs-from-different-frames", "twice", doubling_loop("two Const")),
    "missing Exit": Fault(
        "inputs-from-different-frames", "sum", doubling_loop("sum AddV2 out twice"), fetch="sum:0"
    ),
    "missing variable's Enter": Fault(
        "inputs-from-different-frames", "merge", doubling_loop("merge Merge x next", drop=["enter"])
    ),
    "nameless frame": Fault(
        "enter-without-frame", "out", typed("x Const", "out Enter x", out={"frame_name": ""})
    ),
    "two parents": Fault("frame-with-two-parents", "out", typed("x Const", "a Enter x", "out Enter a")),
    "stray Exit": Fault("exit-outside-loop", "out", typed("x Const", "out Exit x")),
    "two LoopConds": Fault(
        "two-loop-conds", "while/LoopCond", load_case("bad_two_loop_conds"), "out0:0", {"n:0": 1, "x:0": 1}
    ),
    "no LoopCond": Fault(
        "no-loop-cond", "while/Switch", load_case("bad_no_loop_cond"), "out0:0", {"n:0": 1, "x:0": 1}
    ),
    "fetch in a loop": Fault("fetch-inside-loop", "twice", doubling_loop(), fetch="twice:0"),
    "dead fetch": Fault(
        "dead-fetch", "out", typed("x Const", "p Const", "switch Switch x p", "out Neg switch")
    ),
    "contradiction": Fault(
        "contradictory-conditions",
        "out",
        typed("x Const", "p Const", "switch Switch x p", "out AddV2 switch switch:1"),
    ),
    "lone Recv": Fault("unpaired-transfer", "out", typed("out _Recv", out=transfer(tensor_type=FLOAT32))),
}
