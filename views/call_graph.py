"""Who calls whom, as plain data. The call tree unfolds it on demand, so recursion costs nothing."""

from typing import Any

from ..dialects import dialect_of
from ..graph import Graph
from ..graph.control import Call
from ..graph.wording import printable
from .grouping.body import calls_among
from .grouping.endpoints import default_function
from .labels import role_title


def call_graph(graph: Graph) -> dict[str, Any]:
    """Functions go by their positions in `functions`, where the top level is first."""
    names = graph.bodies()
    position = {name: index for index, name in enumerate(names)}
    return {
        "serving": position[default_function(graph)],
        "functions": [
            {
                "name": name,
                "title": printable(name),
                "size": graph.size(name),
                "calls": _calls(graph, name, position),
            }
            for name in names
        ],
    }


def _calls(graph: Graph, function: str, position: dict[str, int]) -> list[dict[str, Any]]:
    """One entry for all the nodes that call one function in one role."""
    calls: dict[tuple[str, str], dict[str, Any]] = {}
    dialect = dialect_of(graph)
    for caller, called in calls_among(graph, graph.nodes(function)).items():
        op, control = dialect.conventions.op_title(graph[caller].op), dialect.control(graph, graph[caller])
        for role, callee in called:
            is_plain = isinstance(control, Call) or role == "f"
            how = "" if is_plain else printable(f"{op} {role_title(role, callee, control)}")
            call = calls.setdefault((how, callee), {"callee": position[callee], "how": how, "nodes": []})
            call["nodes"].append(caller)
    return list(calls.values())
