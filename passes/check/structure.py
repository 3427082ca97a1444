"""Names: each is given once, and each one used refers to something."""

from collections import defaultdict
from collections.abc import Iterator

from ...dialects.tensorflow.ops import op_def
from ...graph import TOP, Graph, Node, Problem
from ...graph.functions import callees
from ...graph.graph import split_tensor_name
from ...graph.node import IMPLICIT_OPS, MISSING
from ..engine.context import describe_problem
from ..tensorflow.colocation_names import colocation_targets


def structural_faults(graph: Graph) -> Iterator[Problem]:
    nodes = graph.all_nodes()
    yield from _duplicate_names(graph)
    for node in nodes:
        if node.op == MISSING and graph.has_consumers(node):
            template = "{} cannot run without {}, but no node has that name."
            args = (graph.consumers(node), node, graph.out_edges(node))
            yield describe_problem(graph, "error", "dangling-input", template, *args)
        elif node.control_slots and has_early_controls(node):
            template = "{} lists a control input before a data input; control inputs must come last."
            yield describe_problem(graph, "error", "control-before-data", template, node, node.in_edges())
    if graph.info.dialect == "tensorflow":
        yield from _undefined_ops(graph, nodes)
        yield from _stale_colocations(graph)
        yield from _dangling_signatures(graph)


def has_early_controls(node: Node) -> bool:
    slots = node.control_slots
    return bool(slots) and len(slots) == len(node.controls) and slots[0] < len(node.inputs)


def stale_targets(graph: Graph, node: Node) -> list[str]:
    """Those in a top-level node's `_class` that are gone. In a function, it may name a caller's nodes."""
    return [name for name in colocation_targets(node) if not _exists(graph, name)]


def _exists(graph: Graph, name: str) -> bool:
    node = graph.find(name)
    return node is not None and node.op != MISSING


def _duplicate_names(graph: Graph) -> Iterator[Problem]:
    for first, *others in graph.namesakes():
        template = "{} nodes are named {}, so an input with that name could mean any of them."
        yield describe_problem(graph, "error", "duplicate-name", template, len(others) + 1, first, others)


def _undefined_ops(graph: Graph, nodes: list[Node]) -> Iterator[Problem]:
    by_op: dict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        by_op[node.op].append(node)
    callers: dict[str, list[Node]] = defaultdict(list)
    for op, users in by_op.items():
        if op in IMPLICIT_OPS or op in graph.functions:
            continue
        definition = op_def(graph, op)
        if not op:
            yield describe_problem(graph, "error", "unknown-op", "No op is given for {}.", users)
        elif definition is None:
            template = "The op ‘{}’ of {} is neither one of TensorFlow's nor defined in the file."
            yield describe_problem(graph, "warning", "unknown-op", template, op, users)
        elif any("func" in attr.type for attr in definition.attr):
            for node in users:
                for name in {name for _, name in callees(graph, node)} - graph.functions.keys():
                    callers[name].append(node)
    for name, users in sorted(callers.items()):
        if op_def(graph, name) is None:  # SymbolicGradient and the like may name an op.
            template = "The function ‘{}’ is needed by {}, but is not in the library."
            yield describe_problem(graph, "error", "missing-function", template, name, users)


def _stale_colocations(graph: Graph) -> Iterator[Problem]:
    followers: dict[str, list[Node]] = defaultdict(list)
    for node in (node for node in graph.nodes(TOP) if "_class" in node.attrs):
        for name in stale_targets(graph, node):
            followers[name].append(node)
    for name, nodes in followers.items():
        template = "{} must be placed with ‘{}’, but no node has that name."
        yield describe_problem(graph, "error", "stale-colocation", template, nodes, name)


def _dangling_signatures(graph: Graph) -> Iterator[Problem]:
    for signature in graph.info.signatures:
        tensors = dict.fromkeys((*signature.inputs.values(), *signature.outputs.values()))
        if gone := [f"‘{tensor}’" for tensor in tensors if not _exists(graph, split_tensor_name(tensor)[0])]:
            template = "The signature ‘{}’ names {}, which the graph does not have."
            yield describe_problem(graph, "warning", "dangling-signature", template, signature.name, gone)
