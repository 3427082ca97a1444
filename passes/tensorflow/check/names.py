"""Each op, function, `_class` entry and signature refers to something."""

from collections import defaultdict
from collections.abc import Iterator

from ....dialects.tensorflow.ops import op_def
from ....graph import TOP, Graph, Node, Problem
from ....graph.functions import callees
from ....graph.graph import split_tensor_name
from ....graph.node import IMPLICIT_OPS
from ...check.structure import exists, stale_targets
from ...engine.context import describe_problem
from .importing import import_faults

_MADE_FOR_TFJS = ("FusedDepthwiseConv2dNative", "Prelu")
"""TensorFlow.js's converter fuses nodes into these, and its runtime has them."""


def undefined_names(graph: Graph) -> Iterator[Problem]:
    by_op: dict[str, list[Node]] = defaultdict(list)
    for node in graph.all_nodes():
        by_op[node.op].append(node)
    yield from import_faults(graph, by_op)
    yield from _undefined_ops(graph, by_op)
    yield from _stale_colocations(graph)
    yield from _dangling_signatures(graph)


def _undefined_ops(graph: Graph, by_op: dict[str, list[Node]]) -> Iterator[Problem]:
    callers: dict[str, list[Node]] = defaultdict(list)
    for op, users in by_op.items():
        if op in IMPLICIT_OPS or op in graph.functions:
            continue
        if op in _MADE_FOR_TFJS and graph.info.format == "TensorFlow.js":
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
    for node in sorted(
        node for node in graph.by_id.values() if "_class" in node.attrs and node.function == TOP
    ):
        entries = node.attrs["_class"]
        is_list = isinstance(entries, tuple | list) and (not entries or isinstance(entries[0], str))
        if entries is not None and not is_list:
            template = "The attribute ‘_class’ of {} is not a list of strings."
            yield describe_problem(graph, "error", "bad-attribute", template, node)
        for name in stale_targets(graph, node):
            followers[name].append(node)
    for name, nodes in followers.items():
        template = "{} must be placed with ‘{}’, but no node has that name."
        yield describe_problem(graph, "error", "stale-colocation", template, nodes, name)


def _dangling_signatures(graph: Graph) -> Iterator[Problem]:
    for signature in graph.info.signatures:
        tensors = dict.fromkeys((*signature.inputs.values(), *signature.outputs.values()))
        if gone := [f"‘{tensor}’" for tensor in tensors if not exists(graph, split_tensor_name(tensor)[0])]:
            template = "The signature ‘{}’ names {}, which the graph does not have."
            yield describe_problem(graph, "warning", "dangling-signature", template, signature.name, gone)
