"""The likely outputs of a graph that names none, and the outputs that lie inside a loop."""

from collections.abc import Iterator

from ....dialects.effects import effect_of, is_stateful
from ....dialects.tensorflow import kinds
from ....graph import CONTROL, TOP, Graph, Node, Problem
from ....graph.graph import split_tensor_name
from ....graph.reach import reach
from ....graph.wording import refs
from ...engine.context import describe_problem
from ..cond_states.flow import flow_of
from ..frames import Frame, Frames, frames_of

_UPKEEP = frozenset(
    {"Save", "SaveV2", "SaveSlices", "Restore", "RestoreV2", "RestoreSlice", "MergeV2Checkpoints"}
    | {"IsVariableInitialized", "VarIsInitializedOp"}
)


def unread_nodes(graph: Graph) -> list[Node]:
    """The top-level nodes that nothing reads, less those that initialise, save or restore the model."""
    return graph.cached(_unread_nodes)


def _unread_nodes(graph: Graph) -> list[Node]:
    nodes, uses = graph.by_id.values(), graph.uses
    upkeep = reach([node.id for node in nodes if node.op in _UPKEEP], graph.consumer_ids)
    sinks = [node for node in nodes if not uses(node.id) and node.function == TOP]
    return sorted(node for node in sinks if not node.is_implicit and node.id not in upkeep)


def unread_values(graph: Graph) -> list[Node]:
    return [node for node in unread_nodes(graph) if _gives_a_value(graph, node)]


def fetchable_values(graph: Graph) -> list[Node]:
    """The unread values that are in no loop."""
    return [node for node in unread_values(graph) if not loop_around(graph, node)]


def is_a_step(graph: Graph, node: Node) -> bool:
    return node.op == "NoOp" or effect_of(graph, node).is_action


def _gives_a_value(graph: Graph, node: Node) -> bool:
    return not (is_a_step(graph, node) or node.op in kinds.ANY_SWITCH or _is_pivot(graph, node))


def _is_pivot(graph: Graph, node: Node) -> bool:
    """An Identity on a Switch that sends its own predicate."""
    if node.op != "Identity" or len(node.inputs) != 1:
        return False
    switch = graph[node.inputs[0].node]
    trace = flow_of(graph, node.function).trace
    return switch.op in kinds.ANY_SWITCH and len({trace(source) for source in switch.inputs}) == 1


def loop_around(graph: Graph, node: Node) -> Frame | None:
    """The outermost sound loop that a node's outputs are in, and so cannot be fetched from."""
    frame = frames_of(graph).output_frame(node)
    if not frame or not frame.parent or frame.is_broken:
        return None
    while frame.parent and frame.parent.parent:
        frame = frame.parent
    return frame


def exits_after(graph: Graph, node: Node, loop: Frame) -> list[Node]:
    """The loop's results that depend on a node in it; all of them, if none does."""
    exits = set(loop.exits)
    later = reach([node.id], lambda each: () if each in exits else graph.consumer_ids(each))
    return [graph[each] for each in sorted(exits & later or exits)]


def fetches_inside_loops(graph: Graph, tensors: tuple[str, ...]) -> Iterator[Problem]:
    for name, port in map(split_tensor_name, tensors):
        node = graph.find(name, TOP)
        if node and port != CONTROL and node.op != "NoOp" and (loop := loop_around(graph, node)):
            exits = exits_after(graph, node, loop)
            template = "{} cannot be fetched: it is in {}, where it has a value in every iteration. "
            template += "The loop gives out its results at {}." if exits else "The loop has no Exit."
            yield describe_problem(graph, "error", "fetch-inside-loop", template, node, loop, exits)


def loops_without_results(graph: Graph, frames: Frames) -> Iterator[Problem]:
    """What pruning to a node in a loop leaves. A loop with effects, as in one partition, needs no Exit."""
    for loop in frames.roots[TOP].children:
        if loop.exits or loop.is_broken:
            continue
        nested = reach([loop], lambda frame: frame.children)
        members = [graph[node] for frame in nested for node in frame.nodes]
        if any(is_stateful(graph, node) and not _only_computes(graph, node) for node in members):
            continue
        inside = [node for node in unread_values(graph) if frames.of.get(node.id) in nested]
        template = "Nothing that {} computes can be fetched, since it has no Exit. "
        template += "{} looks like an output, but is inside it." if inside else "It is entered at {}."
        culprits = inside[-1:] or refs(loop.enters)
        yield describe_problem(graph, "warning", "fetch-inside-loop", template, loop, culprits)


def _only_computes(graph: Graph, node: Node) -> bool:
    effect = effect_of(graph, node)
    return effect.only_reads or effect.only_makes_a_value or node.op.startswith(("TensorArray", "Stack"))
