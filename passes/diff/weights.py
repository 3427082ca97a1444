"""Compares the weights that lie outside two graphs, in their checkpoints."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...dialects import dialect_of
from ...graph import TOP, Graph, Node, PasslensError
from ...graph.changes import Detail
from ...graph.dtypes import STRING, DType
from ...graph.values import Tensor, structure
from ...graph.wording import counted
from .details import WEIGHT


@dataclass
class WeightChanges:
    by_node: dict[int, Detail] = field(default_factory=dict)
    """By the variable's id in the new graph."""
    by_key: list[Detail] = field(default_factory=list)
    """For the entries of the checkpoints that belong to no variable of the graphs."""
    not_compared: list[str] = field(default_factory=list)


def compare_weights(old: Graph, new: Graph, pairs: list[tuple[Node, Node]]) -> WeightChanges:
    found, dialects = WeightChanges(), (dialect_of(old), dialect_of(new))
    if absent := [b for a, b in pairs if dialects[0].lacks_value(a) or dialects[1].lacks_value(b)]:
        found.not_compared.append(f"the values of {_named(absent, 'constant')}, which a file leaves out")
    variables = [(a, b) for a, b in pairs if _is_variable(old, a) and _is_variable(new, b)]
    checkpoints = old.info.checkpoint, new.info.checkpoint
    if checkpoints[0] and checkpoints[0] is checkpoints[1]:
        return found
    if not all(checkpoints):
        lacking = "neither graph has a" if not any(checkpoints) else "only one graph has a"
        if variables:
            what = _named([b for _, b in variables], "variable")
            found.not_compared.append(f"the values of {what}, because {lacking} checkpoint")
        return found
    try:
        _compare_checkpoints(old, new, variables, found)
    except PasslensError as error:
        found.not_compared.append(f"the checkpoints: {error}")
    return found


def _compare_checkpoints(
    old: Graph, new: Graph, variables: list[tuple[Node, Node]], found: WeightChanges
) -> None:
    from ...runtime.frameworks.checkpoints import checkpoint_values, variable_values

    was, now = variable_values(old), variable_values(new)
    unsaved = []
    for a, b in variables:
        if a.name not in was and b.name not in now:
            unsaved.append(b)
        elif detail := _difference(WEIGHT, was.get(a.name), now.get(b.name)):
            found.by_node[b.id] = detail
    if unsaved:
        found.not_compared.append(f"the values of {_named(unsaved, 'variable')}, which no checkpoint has")
    was, now = _unclaimed(checkpoint_values(old), was), _unclaimed(checkpoint_values(new), now)
    details = (
        _difference(f"checkpoint entry {key}", was.get(key), now.get(key)) for key in sorted({*was, *now})
    )
    found.by_key += filter(None, details)


def _unclaimed(stored: Mapping[str, Any], claimed: Mapping[str, Any]) -> dict[str, Any]:
    """A variable's value is a stored array, or a part of one. The index of objects is no weight."""
    taken = {id(each) for array in claimed.values() for each in (array, array.base)}
    return {
        key: array
        for key, array in stored.items()
        if taken.isdisjoint((id(array), id(array if array.base is None else array.base)))
        and not key.startswith("_CHECKPOINTABLE")
    }


def _difference(what: str, was: Any, now: Any) -> Detail | None:
    old, new = _as_tensor(was), _as_tensor(now)
    return None if structure(old) == structure(new) else Detail(what, old, new)


def _as_tensor(array: Any) -> Tensor | None:
    from ...graph.tensors import from_array

    if array is None:
        return None
    return from_array(array, STRING if array.dtype == object else DType.named(array.dtype.name))


def _is_variable(graph: Graph, node: Node) -> bool:
    traits = dialect_of(graph).traits(node)
    return traits.weight and not (traits.constant or "value" in node.attrs) and node.function == TOP


def _named(nodes: list[Node], kind: str) -> str:
    return f"`{nodes[0].name}`" + (f" and {counted(len(nodes) - 1, f'more {kind}')}" if nodes[1:] else "")
