"""What testing needs to know about TensorFlow's own ops, beyond what a dialect says of any."""

from collections.abc import Collection

from ...dialects import dialect_of
from ...dialects.effects import effect_of
from ...dialects.tensorflow.effects import IN_PLACE
from ...graph import Graph, Node

_RANDOM_RANGES = {
    "RandomUniform": (0.0, 0.999),
    "RandomStandardNormal": (-3.0, 3.0),
    "TruncatedNormal": (-2.0, 2.0),
}


def random_range(graph: Graph, node: Node) -> tuple[float, float] | None:
    """The bounds of the numbers that may stand in for a random op's. A seeded op's numbers are not free."""
    bounds = _RANDOM_RANGES.get(node.op) if graph.info.dialect == "tensorflow" else None
    return None if not bounds or node.attrs.get("seed") or node.attrs.get("seed2") else bounds


def is_source_of_state(graph: Graph, node: Node) -> bool:
    """Whether it makes state or random numbers, which a run names after the node. Variables are exempt."""
    effect = dialect_of(graph).effect(graph, node)
    return effect.is_known and effect.runs_unread and "Variable" not in node.op


def unmodelled_behaviour(graph: Graph, node: Node, nodes: list[Node], gone: Collection[int]) -> str:
    """What a node does that runs do not model, or nothing. Of the `nodes` that run, `gone` were dropped."""
    if node.op in IN_PLACE:
        return "overwrites its input"
    if node.op == "SymbolicGradient":
        return "takes the gradient of a function"
    if node.op == "Snapshot" and node.id in gone and any(_is_assignment(graph, each) for each in nodes):
        return "copied what may be a variable's own buffer"
    if node.op.startswith("CheckNumerics") and node.id in gone:
        return "guarded against NaN and infinity"
    return ""


def _is_assignment(graph: Graph, node: Node) -> bool:
    return effect_of(graph, node).is_action and bool(dialect_of(graph).reference_arguments(graph, node))
