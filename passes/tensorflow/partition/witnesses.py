"""Tokens that tell whether a loop goes on: live in each iteration that runs the body, and dead in the last.

The true output of a Switch on the loop's LoopCond is one, and so is the output of any op that has only such
inputs. Nothing that has passed through a conditional or an inner loop counts, nor anything that reads a loop
invariant, since those can be dead for reasons of their own.
"""

from collections import Counter

from ....dialects.tensorflow import kinds
from ....graph import Edge, Graph
from ..frames import is_loop_merge

_CHANGE_DEADNESS = kinds.CONTROL_FLOW | kinds.RECV | kinds.SEND | {"ControlTrigger"}


def witness_edges(graph: Graph, loop_cond: int) -> set[Edge]:
    """The edges that carry such a token, in the loop of this LoopCond."""
    switches = {
        edge.dst
        for edge in graph.out_edges(loop_cond)
        if edge.dst_port == 1 and graph[edge.dst].op in kinds.SWITCH and _is_of_variable(graph, edge.dst)
    }
    edges = [e for switch in switches for e in graph.out_edges(switch) if e.src_port == kinds.TRUE_PORT]
    arrived: Counter[int] = Counter()
    for edge in edges:
        user = graph[edge.dst]
        arrived[user.id] += 1
        if user.op not in _CHANGE_DEADNESS and arrived[user.id] == len(user.inputs) + len(set(user.controls)):
            edges += graph.out_edges(user)
    return set(edges)


def _is_of_variable(graph: Graph, switch: int) -> bool:
    node = graph[switch]
    data = graph[node.inputs[0].node]
    return not node.controls and is_loop_merge(graph, data)
