"""What TensorFlow refuses in a GraphDef apart from its edges: versions, names, removed ops and devices."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import filterfalse

from ....dialects.tensorflow.ops import builtin_ops
from ....graph import TOP, Graph, Node, Problem
from ....graph.devices import parse_device
from ...engine.context import describe_problem

GRAPH_DEF_VERSION = 2474
"""That of TensorFlow 2.21, whose op table passlens has."""

_LEGAL_NAME = re.compile(r"[A-Za-z0-9.][A-Za-z0-9_./>-]*+")
_INTERNAL_NAME = re.compile(r"_[A-Za-z0-9_./>-]*")


def import_faults(graph: Graph, by_op: Mapping[str, list[Node]]) -> Iterator[Problem]:
    if graph.info.graph_def is None or graph.info.format == "TensorFlow.js":  # Neither goes to the importer.
        return
    yield from _version_faults(graph)
    yield from _illegal_names(graph, is_dump=any(op.startswith("_") for op in by_op))
    yield from _removed_ops(graph, by_op)
    yield from _library_faults(graph)
    yield from _malformed_devices(graph)


def _version_faults(graph: Graph) -> Iterator[Problem]:
    versions, ours = graph.info.graph_def.versions, f"TensorFlow 2.21 has version {GRAPH_DEF_VERSION}"
    if versions.min_consumer > GRAPH_DEF_VERSION:
        text = f"The file asks for a reader of GraphDef version {versions.min_consumer} or later, and {ours}."
    elif GRAPH_DEF_VERSION in versions.bad_consumers:
        text = f"The file lists GraphDef version {GRAPH_DEF_VERSION} in `bad_consumers`, and {ours}."
    elif versions.producer < 0:
        text = f"The file gives {versions.producer} as the version of its producer, which cannot be negative."
    else:
        return
    yield Problem("error", "unsupported-version", text)


def _illegal_names(graph: Graph, is_dump: bool) -> Iterator[Problem]:
    """A graph that has internal ops is a dump from inside TensorFlow, where internal names are in order."""
    odd = set(filterfalse(_LEGAL_NAME.fullmatch, graph.names(TOP)))
    nodes = [node for node in graph.nodes(TOP) if node.name in odd and not node.is_implicit] if odd else []
    if illegal := [node for node in nodes if not _INTERNAL_NAME.fullmatch(node.name)]:
        template = (
            "TensorFlow refuses the name of {}. A name has only ASCII letters, digits and ‘_./>-’, "
            "and starts with a letter, a digit or a dot."
        )
        yield describe_problem(graph, "error", "illegal-name", template, illegal)
    if internal := [node for node in nodes if _INTERNAL_NAME.fullmatch(node.name)]:
        template = "The name of {} starts with an underscore, which TensorFlow writes but does not import."
        yield describe_problem(graph, "note" if is_dump else "error", "illegal-name", template, internal)


def _removed_ops(graph: Graph, by_op: Mapping[str, list[Node]]) -> Iterator[Problem]:
    producer = graph.info.graph_def.versions.producer
    for op, nodes in by_op.items():
        definition = builtin_ops().get(op)
        if definition and definition.HasField("deprecation") and producer >= definition.deprecation.version:
            template = "The op ‘{}’ of {} was removed in GraphDef version {}, and this file has version {}. "
            template += "TensorFlow's advice: {}."
            since, advice = definition.deprecation.version, definition.deprecation.explanation.rstrip(".")
            yield describe_problem(graph, "error", "removed-op", template, op, nodes, since, producer, advice)


def _library_faults(graph: Graph) -> Iterator[Problem]:
    for name in sorted(graph.functions.keys() & builtin_ops().keys()):
        text = f"The function ‘{name}’ has the name of one of TensorFlow's ops."
        yield Problem("error", "function-named-as-op", text)
    for pair in graph.info.graph_def.library.gradient:
        for name in (pair.function_name, pair.gradient_func):
            if name not in graph.functions:
                text = f"The library's table of gradients names the function ‘{name}’, which is not in it."
                yield Problem("error", "missing-function", text)


def _malformed_devices(graph: Graph) -> Iterator[Problem]:
    odd = {text for text in {node.device for node in graph.by_id.values()} if parse_device(text) is None}
    placed: dict[str, list[Node]] = defaultdict(list)
    for node in graph.all_nodes() if odd else ():
        if node.device in odd:
            placed[node.device].append(node)
    for text, nodes in placed.items():
        # `import_graph_def` respells such as `cpu:0` and `gpu`, and ignores the device of a colocated node.
        is_respelled = parse_device(f"/{text}") or text.removeprefix("/").lower() in ("cpu", "gpu")
        is_refused = not is_respelled and not all("_class" in node.attrs for node in nodes)
        template = "The device ‘{}’ of {} is malformed"
        template += (
            "." if is_refused else ". TensorFlow's Python importer gets over that, but others may not."
        )
        severity = "error" if is_refused else "warning"
        yield describe_problem(graph, severity, "malformed-device", template, text, nodes)
