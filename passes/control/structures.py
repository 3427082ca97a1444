"""Each loop and conditional of a graph once, those in function bodies included."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

from ...dialects import dialect_of
from ...dialects.expressions import UNKNOWN_TEST, expression, heading_of, test_of
from ...dialects.lazy import cached_lazy
from ...dialects.sources import sources_of
from ...graph import Graph, Node
from ...graph.control import Call, Loop
from .nesting import Block, TokenBranch, TokenLoop, block_of, has_token_flow, positions_of, scope_of


@dataclass(eq=False)
class Structure:
    """A frame is one loop, and a choice by index one `if`."""

    graph: Graph = field(repr=False)
    kind: Literal["loop", "if"]
    name: str
    anchor: int
    """The node that stands for it: the one that runs its functions, its LoopCond, or a Switch."""
    depth: int
    """How many loops and conditionals are around it."""
    part: Node | TokenLoop | TokenBranch = field(repr=False)

    @cached_property
    def nodes(self) -> list[int]:
        """All of it that is in the anchor's body."""
        return [self.anchor] if isinstance(self.part, Node) else [node.id for node in self.part.members]

    @property
    def function(self) -> str:
        return self.graph[self.anchor].function

    @cached_property
    def test(self) -> str:
        graph, anchor = self.graph, self.graph[self.anchor]
        traits = dialect_of(graph).traits(anchor)
        return UNKNOWN_TEST if traits.enter else test_of(graph, anchor)

    @property
    def heading(self) -> str:
        if isinstance(self.part, Node):
            return heading_of(self.graph, self.part)
        if isinstance(self.part, TokenLoop):
            return f"while {self.test}"
        is_indexed = self.part.predicate and self.part.predicate.kind == "index"
        return f"{'match' if is_indexed else 'if'} {self.test}"


def control_structures(graph: Graph) -> list[Structure]:
    """Each directly before those inside it. Cached until the graph changes."""
    return cached_lazy(graph, _find)


def _find(graph: Graph) -> list[Structure]:
    """A function that several nodes run is listed where it is first met."""
    controls, callers = sources_of(graph).controls, sources_of(graph).callers
    found: list[Structure] = []
    entered: set[str] = set()

    def contents(block: Block, depth: int) -> Iterator[tuple[Structure | Block | str, int]]:
        calls = [node for node in block.nodes if node.id in controls] if controls else []
        for part in sorted([*calls, *block.inner], key=partial(_place, graph)):
            if isinstance(part, TokenLoop):
                yield from ((_loop(graph, part, depth), depth), (part.body, depth + 1))
            elif isinstance(part, TokenBranch):
                yield from [(_conditional(graph, part, depth), depth)] if part.predicate else ()
                inner = depth + bool(part.predicate)
                yield from ((arm, inner) for _, arm in sorted(part.arms.items(), reverse=True))
            elif isinstance(control := controls[part.id], Call):
                yield control.function, depth
            else:
                kind = "loop" if isinstance(control, Loop) else "if"
                yield Structure(graph, kind, part.name, part.id, depth, part), depth
                functions = control.functions if kind == "loop" else control.functions[::-1]
                yield from ((function, depth + 1) for function in functions)

    for root in sorted(graph.bodies(), key=lambda body: bool(body) and body in callers):
        pending: list[tuple[Structure | Block | str, int]] = [(root, 0)]
        while pending:
            item, depth = pending.pop()
            if isinstance(item, Structure):
                found.append(item)
            elif isinstance(item, Block):
                pending += list(contents(item, depth))[::-1]
            elif item not in entered and (item == root or item in graph.functions):
                entered.add(item)
                pending.append((block_of(graph, item), depth))
    return found


def _place(graph: Graph, part: Node | TokenLoop | TokenBranch) -> int:
    """What needs another's result comes after it, even in a file that lists it first."""
    if not has_token_flow(graph):
        return part.id if isinstance(part, Node) else 0
    traits, position = dialect_of(graph).traits, positions_of(graph)
    nodes = (
        [part] if isinstance(part, Node) else part.own if isinstance(part, TokenBranch) else part.body.nodes
    )
    ends = [node for node in nodes if traits(node).merge] or nodes
    return min((position[node.id] for node in ends), default=len(position))


def loop_name(loop: TokenLoop) -> str:
    return loop.frame.name.removesuffix("/while_context")


def loop_anchor(graph: Graph, loop: TokenLoop) -> int:
    """Its LoopCond; in a loop that has lost it, one of its Switches, or else an Enter."""
    traits = dialect_of(graph).traits
    switches = (node.id for node in loop.body.nodes if traits(node).switch)
    return next(iter(loop.frame.loop_conds or switches), (loop.frame.enters or loop.frame.nodes)[0])


def branch_name(graph: Graph, branch: TokenBranch) -> str:
    """The scope of its first Merge, or else of its first Switch."""
    traits = dialect_of(graph).traits
    first = min(branch.own or branch.members, key=lambda node: (not traits(node).merge, node.id))
    return scope_of(first) or first.name


def _loop(graph: Graph, loop: TokenLoop, depth: int) -> Structure:
    return Structure(graph, "loop", loop_name(loop), loop_anchor(graph, loop), depth, loop)


def _conditional(graph: Graph, branch: TokenBranch, depth: int) -> Structure:
    """Its Switches may lie elsewhere, if it only reads the branches of an earlier conditional."""
    assert branch.predicate
    traits, tested = dialect_of(graph).traits, branch.predicate.tensor
    switch = next((node for node in branch.own if traits(node).switch), None)
    found = Structure(
        graph, "if", branch_name(graph, branch), (switch or branch.members[0]).id, depth, branch
    )
    if switch is None:
        found.test = expression(graph, tested)
    return found
