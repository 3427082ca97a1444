"""Tarjan's strongly connected components, with an explicit stack. Linear time."""

from collections.abc import Iterator, Mapping, Sequence

from ..graph import SILENT, Narrator
from ..graph.wording import NodeRef, refs


def strong_components(
    successors: Mapping[int, Sequence[int]], narrator: Narrator = SILENT
) -> list[list[int]]:
    """The components of two or more nodes, downstream ones first, each sorted. A self-edge is no cycle.

    The search starts from the keys of `successors` in order, and ignores edges to other nodes.
    """
    index = narrator.table("Index", badge="index")
    lowlink = narrator.table("Lowlink", badge="low")
    stack = narrator.stack("Tarjan's stack")
    path = narrator.stack("DFS path")
    watched = narrator.recording
    on_stack: set[int] = set()
    untried: list[Iterator[int]] = []
    components: list[list[int]] = []

    def discover(node: int) -> None:
        index[node] = lowlink[node] = len(index)
        stack.append(node)
        on_stack.add(node)
        path.append(node)
        untried.append(iter(successors[node]))
        if watched:
            template = "{} is new, so it gets index {} and goes on the stack."
            narrator.step(template, NodeRef(node), index[node], kind="visit")

    def lower(node: int, reached: int, through: int, why: str) -> None:
        lowlink[node] = reached
        if watched:
            narrator.step(why, NodeRef(node), NodeRef(through), reached, kind="lowlink")

    def close_component(root: int) -> None:
        members = [stack.pop()]
        while members[-1] != root:
            members.append(stack.pop())
        on_stack.difference_update(members)
        if len(members) > 1:
            components.append(sorted(members))
            template = "{} reaches nothing older than itself, so it closes a component: {}."
            narrator.step(template, NodeRef(root), refs(components[-1]), kind="component")
        elif watched:
            narrator.step("No path leads back to {}, so it is on no cycle.", NodeRef(root), kind="finish")

    for start in successors:
        if start not in index:
            discover(start)
        while path:
            node = path[-1]
            for successor in untried[-1]:
                if successor in on_stack:
                    if index[successor] < lowlink[node]:
                        why = "{} feeds {}, which is still on the stack, so its lowlink drops to {}."
                        lower(node, index[successor], successor, why)
                elif successor not in index and successor in successors:
                    discover(successor)
                    break
            else:
                path.pop()
                untried.pop()
                if lowlink[node] == index[node]:
                    close_component(node)
                elif lowlink[node] < lowlink[path[-1]]:
                    why = "{} reaches whatever {} reaches, so its lowlink drops to {}."
                    lower(path[-1], lowlink[node], node, why)
    return components
