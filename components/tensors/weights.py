"""A constant's or a variable's stored value in the inspector, and what the stage changed in it."""

from typing import TYPE_CHECKING, Any

from dash import html

from ...dialects import dialect_of
from ...graph import TOP, Graph, Node, PasslensError
from ...graph.changes import Detail
from ...graph.values import structure
from ...passes.diff.details import WEIGHT
from ..shell.activity import current_activity
from ..shell.extensions import slot
from ..shell.view import View
from ..shell.widgets import button, hint, pressed, prose, section
from .subjects import Subject, looks_at, tensor_kind
from .summary import change_facts, summary_facts

if TYPE_CHECKING:
    import numpy as np

_NOW, _BEFORE, _DIFFERENCE = range(3)


def _is_in_checkpoint(graph: Graph, node: Node) -> bool:
    traits = dialect_of(graph).traits(node)
    return bool(graph.info.checkpoint and traits.weight and not traits.constant and node.function == TOP)


def stored_array(graph: Graph, node: Node) -> "np.ndarray | None":
    """From the graph's file or its checkpoint. Raises PasslensError if it is there but cannot be read."""
    # Imported lazily, since the first picture should not wait for NumPy.
    from ...graph.tensors import to_array
    from ...runtime.frameworks.checkpoints import variable_values

    if _is_in_checkpoint(graph, node):
        return variable_values(graph, current_activity().check).get(node.name)
    tensor = dialect_of(graph).constant_value(node)
    return None if tensor is None else to_array(tensor)


def _compared(view: View, node: Node) -> Detail | None:
    """In Compare, both values have been read already."""
    details = ((view.stage and view.stage.changes.details) or {}).get(node.id, ())
    return next((each for each in details if each.what == WEIGHT and each.old and each.new), None)


def _present_array(view: View, graph: Graph, node: Node) -> "np.ndarray | None":
    from ...graph.tensors import to_array

    detail = _compared(view, node)
    return to_array(detail.new) if detail else stored_array(graph, node)


def _earlier_array(view: View, graph: Graph, node: Node) -> "np.ndarray | None":
    """The node's value before this stage, unless that is plainly the same."""
    from ...graph.tensors import to_array

    if detail := _compared(view, node):
        return to_array(detail.old)
    before = view.stage.before if view.stage else graph
    if before is graph or node.id not in before:
        return None
    old, is_variable = before[node.id], _is_in_checkpoint(graph, node)
    if before.info.checkpoint is graph.info.checkpoint if is_variable else old.attrs is node.attrs:
        return None
    values = (dialect_of(graph).constant_value(each) for each in (old, node))
    return stored_array(before, old) if is_variable or len(set(map(structure, values))) > 1 else None


def _change(old: "np.ndarray", new: "np.ndarray") -> Any:
    from ...runtime.summaries import change_between, summarise

    change = change_between(old, new)
    if change is None:
        return hint(f"It was {summarise(old)!r}, so its elements cannot be compared.")
    return change_facts(change, new.size)


@slot("inspector", order=30)
def weight_section(view: View, graph: Graph, node: Node) -> list[Any] | None:
    is_variable = _is_in_checkpoint(graph, node)
    if not (is_variable or dialect_of(graph).constant_value(node)):
        return None
    from ...runtime.summaries import summarise

    look = html.Div(button("Look at it", looks_at("weight", node.id)), className="buttons-row")
    try:
        old = _earlier_array(view, graph, node)
        if is_variable and old is None:  # Reading the checkpoint starts its framework, which takes seconds.
            return [section("Value", hint("It is in the checkpoint."), look)]
        array = _present_array(view, graph, node)
    except PasslensError as error:
        return [section("Value", hint(*prose(str(error))))]
    if array is None or (array.size < 2 and old is None):
        return None
    change = None if old is None else section("Change in this stage", _change(old, array))
    return [section("Value", summary_facts(summarise(array)), look), change]


@tensor_kind("weight")
def weight(view: View, node_id: int, side: int) -> Subject | None:
    from ...runtime.summaries import change_between, difference

    graph = view.stage.before if view.stage and node_id not in view.graph else view.graph
    array = _present_array(view, graph, graph[node_id]) if node_id in graph else None
    if array is None:
        return None
    name, old = graph[node_id].name, _earlier_array(view, graph, graph[node_id])
    if old is None:
        return Subject(name, array)
    change = change_between(old, array)
    sides = {_BEFORE: "Before", _NOW: "After"} | (
        {_DIFFERENCE: "Difference"} if change and change.largest else {}
    )
    side = side if side in sides else _NOW
    buttons = [
        button(text, looks_at("weight", node_id, at) | pressed(at == side)) for at, text in sides.items()
    ]
    shown = difference(old, array) if side == _DIFFERENCE else old if side == _BEFORE else array
    above = (_change(old, array), html.Div(buttons, className="modes"))
    return Subject(name, shown, above, of_interest=change and change.position)
