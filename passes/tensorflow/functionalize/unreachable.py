"""Taking out the nodes that cannot run, or that nothing can ask for."""

from collections.abc import Container, Sequence

from ....dialects.tensorflow import kinds
from ....graph import Node
from ....graph.dialect import EffectLevel
from ..cond_states import DEAD, CondStates
from .library import Library
from .outline import Outline

_SCAFFOLDING = kinds.IDENTITY | kinds.CONST | kinds.CONTROL_FLOW


def set_aside(library: Library, node_ids: Sequence[int], why: str) -> None:
    """Remove the pure nodes. Stateful ones are never dropped: they go to a function that nothing calls."""
    ctx, graph = library.ctx, library.graph
    nodes = [graph[node_id] for node_id in node_ids]
    kept = [node for node in nodes if library.levels.of(node) > EffectLevel.PURE]
    pure = [node for node in nodes if library.levels.of(node) == EffectLevel.PURE]
    # Wiring is not worth listing, unless it ends a chain: then it may have been meant as an output.
    read = {src for node in nodes for src in node.producers()}
    library.removed += [node for node in pure if node.op not in _SCAFFOLDING or node.id not in read]
    if kept:
        outline = Outline(library, "never_run", kept[0].function, "unused")
        for tensor in dict.fromkeys(tensor for node in kept for tensor in node.inputs):
            if variable := library.references.variable(tensor):
                outline.redeclare(tensor, variable, is_run=False)
            else:
                outline.argument(tensor, library.type_of(tensor))
        for node in kept:
            inputs = [outline.inside[tensor] for tensor in node.inputs]
            graph.update(node, inputs=inputs, controls=(), function=outline.name)
        outline.close(node.id for node in kept)
        template = "Set aside {} in ‘{}’, which nothing calls, because {}."
        ctx.report("note", "set-aside", template, kept, outline.name, why)
    for node in pure:
        graph.remove(node)
    if pure:
        ctx.step("Remove {}, because {}.", pure, why, kind="remove")


def drop_dead(library: Library, states: CondStates, nodes: Sequence[Node], left: Container[int] = ()) -> None:
    """Take out the dead among `nodes`, and the inputs that can never be live. Those in `left` stay."""
    dead = {node.id: None for node in nodes if states.of.get(node.id) is DEAD and node.id not in left}
    for node in nodes:
        if node.id in dead or not (node.op in kinds.MERGE or node.controls):
            continue
        inputs, choice = node.inputs, states.merges.get(node.id)
        if choice and node.id not in left:
            inputs = tuple(node.inputs[slot] for slot in choice.paths)
        controls = tuple(src for src in node.controls if src not in dead)
        if inputs != node.inputs or controls != node.controls:
            attrs = node.attrs.updated(N=len(inputs)) if choice else node.attrs
            library.graph.update(node, inputs=inputs, controls=controls, attrs=attrs)
            library.ctx.step("{} no longer waits for inputs that can never be live.", node, kind="redundant")
    set_aside(library, list(dead), "no value of the predicates makes it live")
