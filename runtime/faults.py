"""How a run fails."""

from ..graph import Node, Problem


class Fault(Exception):
    """Ends a run. It becomes the result's `failure`, and is never seen by a caller."""

    def __init__(self, code: str, message: str, *nodes: Node) -> None:
        super().__init__(message)
        self.problem = Problem("error", code, message, tuple(node.id for node in nodes))


def invalid(message: str, *nodes: Node) -> Fault:
    return Fault("invalid-graph", message, *nodes)
