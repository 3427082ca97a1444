"""What a node is, apart from its edges and from what anything is called."""

from collections.abc import Hashable
from typing import Any

from ...dialects import dialect_of
from ...graph import Graph, Node
from ...graph.node import CONTROL_RESULT, RESULT
from ...graph.values import FunctionRef, structure

_CALL = "<call>"


def settings(graph: Graph, node: Node, *, types: bool = False) -> dict[str, Any]:
    """A node's attributes, less those that only state the op's default or repeat the node's name.

    Inferred types are left out too, unless `types` asks for them.
    """
    dialect = dialect_of(graph)
    defaults, roles = dialect.default_attrs(graph, node), dialect.attr_roles
    is_result = node.op in (RESULT, CONTROL_RESULT)
    return {
        name: value
        for name, value in node.attrs.items()
        if not (name in defaults and defaults[name] == value)
        and not (name == "name" and is_result)
        and not (name in roles.own_name and value in (node.name, f"{node.name}/"))
        and name not in roles.location
        and (types or name not in roles.inferred)
    }


def positions(graph: Graph) -> dict[int, int]:
    """Where each argument and each result stands in its function's signature."""
    lists = (ids for function in graph.functions.values() for ids in (function.arguments, function.results))
    return {node: position for ids in lists for position, node in enumerate(ids)}


def kind_of(graph: Graph, node: Node) -> str:
    return _CALL if node.op in graph.functions else node.op


class Labels:
    """A number for each node that renaming nodes, frames and functions does not change."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._positions = graph, positions(graph)
        self._by_spelling: dict[Hashable, int] = {}
        roles = dialect_of(graph).attr_roles
        self._naming, self._location = (roles.colocation, roles.frame), roles.location

    def of(self, node: Node) -> int:
        spelling = hash((node.op, node.attrs.spelling(self._location)))
        if spelling not in self._by_spelling:
            nameless = {
                name: _without_names(value)
                for name, value in settings(self._graph, node).items()
                if name not in self._naming
            }
            self._by_spelling[spelling] = hash((kind_of(self._graph, node), structure(nameless)))
        return hash((self._by_spelling[spelling], node.device, self._positions.get(node.id)))


def _without_names(value: Any) -> Any:
    if isinstance(value, tuple) and value and isinstance(value[0], FunctionRef):
        return tuple(map(_without_names, value))
    return FunctionRef("", value.attrs) if isinstance(value, FunctionRef) else value
