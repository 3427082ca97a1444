"""Repairs the faults of an ONNX model that have one fix.

1. A node that comes before what it reads is sorted after it.
2. A value that hides an outer one, and a node that repeats another's name, get names of their own.
3. A subgraph that returns an outer value returns an Identity of it.

Two values of one name in one graph are left, since a reader could mean either. So is a value that hides an
outer one and is read before it is made.
"""

from ...dialects.onnx.markers import OUT_OF_ORDER, REPEATED_NAME
from ...graph.naming import unused_name
from ..check.cycles import illegal_cycles
from ..engine import Context
from ..repair import REPAIRS
from .check import returns_outer_value
from .scopes import definitions, name_clashes


@REPAIRS.register("onnx")
def repair_onnx(ctx: Context) -> None:
    graph = ctx.graph
    clashes = list(name_clashes(graph))
    on_cycles = {node for problem in illegal_cycles(graph) for node in problem.nodes}
    unclear = {value for _, *values in clashes for value in values}
    with ctx.phase("Put each node after those that it reads."):
        for node in graph.all_nodes():
            if OUT_OF_ORDER in node.attrs and node.id not in on_cycles and unclear.isdisjoint(node.inputs):
                graph.update(node, attrs=node.attrs.without(OUT_OF_ORDER))
                ctx.step("{} will be written after all that it reads.", node, kind="order")
    with ctx.phase("Give each value and each node a name of its own."):
        taken = {name: 0 for body in graph.bodies() for name, _ in definitions(graph, body)}
        repeated = {
            later
            for _, earlier, later in clashes
            if graph[earlier.node].function == graph[later.node].function
        }
        for name, earlier, later in clashes:
            node = graph[later.node]
            is_read_early = any(OUT_OF_ORDER in reader.attrs for reader in graph.consumers(node))
            if later not in repeated and not is_read_early:
                names = list(node.output_names)
                names[later.port] = unused_name(name, taken)
                graph.update(node, output_names=tuple(names))
                template = "The value of {} hid that of {}, so it is now ‘{}’."
                ctx.step(template, node, graph[earlier.node], names[later.port], kind="rename")
        for node in (node for node in graph.all_nodes() if REPEATED_NAME in node.attrs):
            graph.update(node, attrs=node.attrs.without(REPEATED_NAME))
            ctx.step(
                "{} will be written under this name, and no longer an earlier node's.", node, kind="rename"
            )
    with ctx.phase("Have each subgraph make its own results."):
        for result in (node for node in graph.all_nodes() if returns_outer_value(graph, node)):
            copy = graph.add(
                f"{result.name}/copy",
                "Identity",
                result.inputs,
                function=result.function,
                origins=[result.id],
            )
            graph.set_input(result, 0, copy.out())
            ctx.step("{} was an outer value, so it now comes from {}.", result, copy, kind="add")
