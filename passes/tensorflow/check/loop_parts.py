"""The parts of a loop, found from its edges, in a frame that may be broken."""

from ....dialects.tensorflow import kinds
from ....graph import Graph, Node
from ..frames import Frame, is_loop_merge


def loop_merges(graph: Graph, frame: Frame) -> list[Node]:
    """The Merge of each loop variable."""
    nodes = graph.by_id
    users = dict.fromkeys(user for enter in frame.enters for user in graph.consumer_ids(enter))
    return [node for user in users if (node := nodes[user]).op in kinds.MERGE and is_loop_merge(graph, node)]


def loop_switches(graph: Graph, frame: Frame) -> list[Node]:
    """The Switch of each loop variable: the one that a LoopCond drives, if the loop has a LoopCond."""
    return [
        user
        for merge in loop_merges(graph, frame)
        for user in graph.consumers(merge)
        if user.op in kinds.SWITCH and len(user.inputs) == 2 and user.inputs[0] == merge.out()
        if not frame.loop_conds or graph[user.inputs[1].node].op in kinds.LOOP_COND | kinds.RECV
    ]


def lacks_loop_cond(graph: Graph, frame: Frame) -> bool:
    """In one partition of a graph, a loop's test may arrive by Recv from a LoopCond elsewhere."""
    if frame.loop_conds or frame.is_broken:
        return False
    return not any(graph[switch.inputs[1].node].op in kinds.RECV for switch in loop_switches(graph, frame))


def encloses(outer: Frame, inner: Frame | None) -> bool:
    """Whether `inner` is `outer` or is nested in it."""
    while inner and inner.depth > outer.depth:
        inner = inner.parent
    return inner is outer
