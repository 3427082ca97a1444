"""Reads a frame as a `while`: its variables, its condition and its body."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from ....dialects.tensorflow import kinds
from ....graph import Node, Output
from ....graph.dialect import EffectLevel
from ..frames import Frame, is_loop_merge
from .library import Library


class Unconvertible(Exception):
    """Takes a clause that says why, as a template and its arguments."""


class Variable(NamedTuple):
    enter: Node
    merge: Node
    next: Node


class LoopShape:
    """The *head* is what runs before the test, once more than the body does."""

    def __init__(self, library: Library, frame: Frame, members: list[int]) -> None:
        self.library, self.graph = library, library.graph
        self.nodes = self.graph.by_id
        self.members = [self.nodes[node_id] for node_id in members]
        if len(frame.loop_conds) != 1 or len(self.graph[frame.loop_conds[0]].inputs) != 1:
            raise Unconvertible("it does not have exactly one LoopCond to say when it ends")
        self.loop_cond = self.graph[frame.loop_conds[0]]
        self.enters = [self.graph[node_id] for node_id in frame.enters]
        self.exits = [self.graph[node_id] for node_id in frame.exits]
        for node in (*self.enters, *self.exits):
            if len(node.inputs) != 1:
                raise Unconvertible("{} does not have exactly one input", node)
        merges = (node for node in self.members if node.op in kinds.MERGE)
        self.variables = [self._variable(merge) for merge in merges if is_loop_merge(self.graph, merge)]
        self.switches = [node for node in self.members if node.op in kinds.SWITCH and self._is_on_test(node)]
        self.sources = {node.id for node in self.enters} | {v.merge.id for v in self.variables}
        """The nodes at which values arrive in an iteration."""
        self.in_body = self.dying_with(switch.out(kinds.TRUE_PORT) for switch in self.switches)
        """The nodes that are dead in the last iteration."""
        self.at_end = self.dying_with(switch.out(kinds.FALSE_PORT) for switch in self.switches)
        """The nodes that are dead in every other one."""
        self.never_live = self.in_body & self.at_end
        self.effects = library.effects(self.members)
        self._forget_unread()

        self.ends = [*{v.next.id: v.next for v in self.variables}.values(), *self.exits]
        merge_controls = [src for variable in self.variables for src in variable.merge.controls]
        roots = [self.loop_cond.id, *merge_controls, *(end.id for end in self.ends)]
        self.needed = self.upstream(roots, stop=self.sources)
        self.invariants = [
            enter
            for enter in self.enters
            if enter.id in merge_controls
            or not self.needed.keys().isdisjoint(self.graph.consumer_ids(enter.id))
        ]
        self.unused = [n.id for n in self.members if n.id not in self.needed and n.id not in self.sources]
        self._check_ends()

    def _forget_unread(self) -> None:
        """Unread Exits, and variables, stay unless they would make the While do what the frame did not."""
        # A gradient can leave an Exit that is never live.
        self.exits = [node for node in self.exits if node.id not in self.never_live or self.is_read(node)]
        if self.effects and self.exits:
            read = [node for node in self.exits if self.is_read(node)] or self.exits
            needed = self.needed_for(read)
            if any(effect.id not in needed for effect in self.effects):
                harmless = [n for n in self.exits if all(e.id in needed for e in self.effects_for([n]))]
                needed = self.needed_for(harmless)
                self.exits = harmless
                self.variables = [variable for variable in self.variables if variable.merge.id in needed]

    def needed_for(self, exits: list[Node]) -> dict[int, None]:
        """All that runs, in any iteration, when these Exits are fetched."""
        return self.upstream([self.loop_cond.id, *(n.id for n in exits)], stop={n.id for n in self.enters})

    def effects_for(self, exits: list[Node]) -> list[Node]:
        needed = self.needed_for(exits)
        return [effect for effect in self.effects if effect.id in needed]

    def is_read(self, node: Node) -> bool:
        return self.graph.has_consumers(node) or node.id in self.library.obstacles.wanted

    def _is_on_test(self, switch: Node) -> bool:
        return len(switch.inputs) == 2 and self.behind_identities(switch.inputs[1]).node == self.loop_cond.id

    def behind_identities(self, tensor: Output) -> Output:
        while (node := self.graph[tensor.node]).op in kinds.IDENTITY and node.inputs:
            tensor = node.inputs[0]
        return tensor

    def _variable(self, merge: Node) -> Variable:
        enter, *rest = sorted(
            (self.graph[src] for src, _ in merge.inputs), key=lambda n: n.op not in kinds.ENTER
        )
        if len(rest) != 1 or enter.op not in kinds.ENTER or enter.attr("is_constant", False):
            raise Unconvertible("{} does not join just a variable's Enter and a NextIteration", merge)
        if len(rest[0].inputs) != 1:
            raise Unconvertible("{} does not have exactly one input", rest[0])
        return Variable(enter, merge, rest[0])

    def _check_ends(self) -> None:
        for node in (n for n in self.members if n.id in self.never_live and n.id in self.needed):
            if self.never_live.isdisjoint(node.producers()):  # Blame the first of them.
                raise Unconvertible("{} can never run: it needs the test both to hold and to fail", node)
        for enter in self.invariants:
            if not enter.attr("is_constant", False):
                raise Unconvertible(
                    "{} arrives only in the first iteration, yet feeds more than a Merge", enter
                )
        for variable in self.variables:
            if variable.next.id not in self.in_body:
                raise Unconvertible("{} stays live when the test fails, so it never ends", variable.next)
            if 1 in self.graph.ports_read(variable.merge):
                raise Unconvertible("{} is read", variable.merge.out(1))
        for node in self.exits:
            if node.id not in self.at_end or node.id in self.in_body:
                raise Unconvertible("{} does not fire just once, when the test fails", node)
        for node in (node for node in self.members if node.op in kinds.NEXT_ITERATION):
            for edge in self.graph.out_edges(node):
                if edge.is_control or edge.dst not in self.sources:
                    raise Unconvertible("{} carries something to the next iteration without a Merge", edge)

    def upstream(self, roots: Iterable[int], stop: Container[int]) -> dict[int, None]:
        """The roots and all that they read, up to but without the nodes in `stop`."""
        found = {root: None for root in roots if root not in stop}
        pending = list(found)
        while pending:
            for src in self.nodes[pending.pop()].producers():
                if src not in found and src not in stop:
                    found[src] = None
                    pending.append(src)
        return found

    def dying_with(self, tensors: Iterable[Output]) -> set[int]:
        """The nodes that are dead in an iteration in which these tensors are."""
        graph, dead = self.graph, set()
        dead_inputs: dict[int, set[int]] = {}
        edges = [e for tensor in tensors for e in graph.uses(tensor.node) if e.src_port == tensor.port]
        while edges:
            edge = edges.pop()
            if edge.dst in dead:
                continue
            node = self.nodes[edge.dst]
            if node.op == "ControlTrigger":
                continue
            if node.op in kinds.MERGE:
                if edge.is_control:
                    continue
                dead_inputs.setdefault(node.id, set()).add(edge.dst_port)
                if node.id not in self.sources and len(dead_inputs[node.id]) < len(node.inputs):
                    continue
            dead.add(node.id)
            if node.op not in kinds.EXIT and node.op not in kinds.NEXT_ITERATION:
                edges += graph.uses(node.id)
        return dead

    def is_stateful(self, node_id: int) -> bool:
        return self.library.levels.of(self.graph[node_id]) > EffectLevel.PURE
