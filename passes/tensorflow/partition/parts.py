"""The partitions of a graph that has been split, each a graph of its own."""

import re
from collections import defaultdict
from dataclasses import dataclass

from ....formats.tensorflow.graphdef_writer import to_graph_def
from ....graph import Graph, Node, PasslensError
from ....graph.devices import normalise, short_name
from ....graph.functions import reachable_functions
from ....graph.schema import Proto

_LONGEST_STEM = 100


@dataclass(frozen=True)
class Part:
    graph: Graph
    device: str
    file_stem: str
    """Only ASCII letters, digits and `_`, and unlike any other part's even where case is ignored."""
    nodes: list[Node]
    functions: list[str]
    """Those that its nodes can reach, with their gradients."""

    def to_graph_def(self) -> Proto:
        """With the graph's versions, but only its own nodes' gradients and stack traces."""
        graph_def = to_graph_def(self.graph, self.nodes, self.functions)
        functions, names = set(self.functions), {node.name for node in self.nodes}
        gradients = graph_def.library.gradient
        for position in reversed(range(len(gradients))):
            if gradients[position].function_name not in functions:
                del gradients[position]
        debug = graph_def.debug_info
        for traces in (debug.traces, debug.name_to_trace_id):
            for key in list(traces):
                name, _, function = key.partition("@")
                if function not in functions if function else name not in names:
                    del traces[key]
        return graph_def


def parts_of(graph: Graph) -> list[Part]:
    members: dict[str, list[Node]] = defaultdict(list)
    for node in graph.nodes():
        device = normalise(node.device)
        members[device].append(node)
        for producer in map(graph.__getitem__, node.producers()):
            if normalise(producer.device) != device:
                raise PasslensError(
                    f"`{node.name}` reads `{producer.name}` on another device, so the graph is not yet "
                    "in parts; add -p partition"
                )
    parts, taken = [], set()
    for device in sorted(members):
        stem = base = re.sub(r"\W+", "_", short_name(device), flags=re.ASCII)[:_LONGEST_STEM]
        if stem.lower() in taken:
            stem = f"{base}__{len(parts)}"
        taken.add(stem.lower())
        parts.append(Part(graph, device, stem, members[device], _functions_for(graph, members[device])))
    return parts


def _functions_for(graph: Graph, nodes: list[Node]) -> list[str]:
    listed = () if graph.info.graph_def is None else graph.info.graph_def.library.gradient
    gradient_of = {entry.function_name: entry.gradient_func for entry in listed}
    pending = reachable_functions(graph, nodes)
    reached = set(pending)
    for name in pending:
        if (gradient := gradient_of.get(name, "")) in graph.functions and gradient not in reached:
            more = [
                f for f in (gradient, *reachable_functions(graph, graph.nodes(gradient))) if f not in reached
            ]
            reached.update(more)
            pending += more
    return sorted(reached)
