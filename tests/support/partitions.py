"""Partitions in the terms of the recorded answers."""

from passlens import run_pipeline
from passlens.graph.devices import short_name
from passlens.graph.dtypes import INT32
from passlens.graph.tensors import from_array
from support.sketch import sketch


def staged(graph, passes="partition"):
    """The result of a pipeline that must not fail."""
    result = run_pipeline(graph, passes)
    assert result.failure is None, result.stages[-1].traceback or result.failure
    return result


def devices_of(graph, function=""):
    return {node.name: short_name(node.device) for node in graph.nodes(function)}


def control_loops_of(graph):
    enters = (node for node in graph.all_nodes() if node.op == "Enter" and node.name.startswith("cloop/"))
    return sorted([node.attrs["frame_name"], short_name(node.device)] for node in enters)


def transfers_of(graph, original):
    """Read from the graph, as it was for the recording, and not from what the pass says it did."""
    found = []
    for send in (node for node in graph.nodes() if node.op == "_Send"):
        source = graph[send.inputs[0].node]
        tensor = (
            graph.tensor_name(send.inputs[0])
            if source.id in original
            else f"^{graph[source.controls[0]].name}"
        )
        found.append([tensor, short_name(send.device), short_name(send.attrs["recv_device"])])
    return sorted(found)


def inputs_of(graph, name):
    """A node's inputs, as `name:port` or `^name`."""
    return [graph.tensor_name(edge.source) for edge in graph.find(name).in_edges()]


def counting_loop(*more, **devices):
    """Counts from 0 to 10, in `exit`. Keywords give nodes their devices; `more` adds lines of a sketch."""
    lines = [
        *(
            "zero Const",
            "enter Enter zero",
            "merge Merge enter next",
            "ten Const ^merge",
            "less Less merge ten",
        ),
        *("cond LoopCond less", "switch Switch merge cond", "body Identity switch:1", "one Const ^body"),
        *("add AddV2 body one", "next NextIteration add", "exit Exit switch", *more),
    ]
    ops = dict(line.split()[:2] for line in lines)
    attrs = {name: {"T": INT32} for name in ops}
    for name, op in ops.items():
        if op == "Const":
            attrs[name] = {"dtype": INT32, "value": from_array({"zero": 0, "ten": 10}.get(name, 1), INT32)}
        elif op == "Enter":
            attrs[name] |= {"frame_name": "loop", "is_constant": name != "enter"}
    attrs["merge"]["N"], attrs["cond"] = 2, {}
    by_name = {line.split()[0]: line for line in lines}
    return sketch(
        *(f"{line} @/device:{devices.get(name, 'CPU:0')}" for name, line in by_name.items()), **attrs
    )
