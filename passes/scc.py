"""Tarjan's strongly connected components, with an explicit stack. Linear time."""

from collections.abc import Iterator, Mapping, Sequence

from ..graph import SILENT, Narrator
from ..graph.wording import NodeRef, refs


def strong_components(
    successors: Mapping[int, Sequence[int]], narrator: Narrator = SILENT, *, with_singles: bool = False
) -> list[list[int]]:
    """The components of two or more nodes, downstream ones first, each sorted. A self-edge is no cycle.

    The search starts from the keys of `successors` in order, and ignores edges to other nodes.
    `with_singles` lists each node that is on no cycle too, as a component of its own.
    """
    shown_index = narrator.table("Index", badge="index")
    shown_lowlink = narrator.table("Lowlink", badge="low")
    stack = narrator.stack("Tarjan's stack")
    path = narrator.stack("DFS path")
    watched = narrator.recording
    seen: set[int] = set()
    # An index is read only while its node is on the stack, and a lowlink only while it is on the path.
    index: dict[int, int] = {}
    lowlinks: list[int] = []
    untried: list[Iterator[int]] = []
    components: list[list[int]] = []

    def discover(node: int) -> None:
        index[node] = number = len(seen)
        seen.add(node)
        stack.append(node)
        path.append(node)
        lowlinks.append(number)
        untried.append(iter(successors[node]))
        if watched:
            shown_index[node] = shown_lowlink[node] = number
            template = "{} is new, so it gets index {} and goes on the stack."
            narrator.step(template, NodeRef(node), number, kind="visit")

    def lower(reached: int, through: int, why: str) -> None:
        lowlinks[-1] = reached
        if watched:
            shown_lowlink[path[-1]] = reached
            narrator.step(why, NodeRef(path[-1]), NodeRef(through), reached, kind="lowlink")

    def close_component(root: int) -> None:
        members = [stack.pop()]
        while members[-1] != root:
            members.append(stack.pop())
        for member in members:
            del index[member]
        components.append(sorted(members))
        if watched:
            template = "{} reaches nothing older than itself, so it closes a component: {}."
            narrator.step(template, NodeRef(root), refs(components[-1]), kind="component")

    for start in successors:
        if start not in seen:
            discover(start)
        while path:
            for successor in untried[-1]:
                if successor in index:
                    if index[successor] < lowlinks[-1]:
                        why = "{} feeds {}, which is still on the stack, so its lowlink drops to {}."
                        lower(index[successor], successor, why)
                elif successor not in seen and successor in successors:
                    discover(successor)
                    break
            else:
                node, lowlink = path.pop(), lowlinks.pop()
                untried.pop()
                if lowlink < index[node]:
                    if lowlink < lowlinks[-1]:
                        lower(lowlink, node, "{} reaches whatever {} reaches, so its lowlink drops to {}.")
                elif stack[-1] != node:
                    close_component(node)
                else:
                    del index[stack.pop()]
                    if with_singles:
                        components.append([node])
                    if watched:
                        template = "No path leads back to {}, so it is on no cycle."
                        narrator.step(template, NodeRef(node), kind="finish")
    return components
