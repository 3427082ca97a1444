"""Reads a frame as a `while`: its variables, its condition and its body."""

from collections.abc import Callable, Container, Iterable
from typing import NamedTuple

from ....dialects.tensorflow import kinds
from ....graph import CONTROL, Node, Output
from ....graph.dialect import EffectLevel
from ..cond_states.facts import control_port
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


class Parts(NamedTuple):
    condition: list[int]
    awaited: list[int]
    """Nodes of the head that the test, the body or an Exit waits for without reading them."""
    body: list[int]
    """Some may be in `condition` too. Those are pure."""
    exits: dict[int, int]
    """For each Exit, the Merge or constant Enter whose last value it gives."""


def split_in_parts(shape: LoopShape, is_certain: Callable[[int], bool]) -> Parts | None:
    """None unless the loop is in the usual form: its head only decides, and its Exits only pass variables on.

    `is_certain(id)` says that a node is in no branch.
    """
    try:
        return _Splitter(shape, is_certain).split()
    except _Unusual:
        return None


class _Unusual(Exception):
    pass


class _Splitter:
    def __init__(self, shape: LoopShape, is_certain: Callable[[int], bool]) -> None:
        self.shape, self.graph, self.is_certain = shape, shape.graph, is_certain
        self.switches = {switch.id: switch for switch in shape.switches if switch.id in shape.needed}
        self.boundary = {*shape.sources, *self.switches, shape.loop_cond.id}
        self.after_test = self.downstream(shape.loop_cond.id)
        self.awaited: dict[int, None] = {}

    def split(self) -> Parts:
        shape = self.shape
        for switch in self.switches.values():
            if switch.inputs[0].node not in shape.sources or switch.inputs[1].node != shape.loop_cond.id:
                raise _Unusual
        for node in (shape.loop_cond, *self.switches.values(), *(v.merge for v in shape.variables)):
            self.await_controls(node)
        exits = {node.id: self.carrier(node) for node in shape.exits}
        body = self.body()
        condition = shape.upstream([shape.loop_cond.inputs[0].node, *self.awaited], stop=shape.sources)
        return Parts(sorted(condition), list(self.awaited), sorted(body), exits)

    def carrier(self, node: Node) -> int:
        """The variable or invariant that an Exit passes on."""
        while True:
            self.await_controls(node)
            node = self.graph[node.inputs[0].node]
            if node.id in self.switches:
                return node.inputs[0].node
            if node.op not in kinds.IDENTITY or not node.inputs:
                raise _Unusual

    def await_controls(self, node: Node) -> None:
        """To wait for a pure node after the test is only to wait for what it reads."""
        pending, seen = list(node.controls), set()
        while pending:
            src = pending.pop()
            if src in self.boundary or src in seen:
                continue
            seen.add(src)
            if not self.is_certain(src) or (src in self.after_test and self.shape.is_stateful(src)):
                raise _Unusual
            if src in self.after_test:
                pending += self.graph[src].producers()
            else:
                self.awaited[src] = None

    def body(self) -> dict[int, None]:
        shape, body = self.shape, {}
        pending = [end for end in shape.ends if end.op in kinds.NEXT_ITERATION]
        while pending:
            node = pending.pop()
            for src, port in (
                (*node.inputs, *map(control_port, node.controls)) if node.controls else node.inputs
            ):
                if src in self.boundary:
                    if src not in shape.sources and port not in (kinds.TRUE_PORT, CONTROL):
                        raise _Unusual
                elif port == CONTROL and src not in self.after_test and self.is_certain(src):
                    self.awaited[src] = None
                elif src not in body:
                    if src not in shape.in_body and shape.is_stateful(src):
                        raise _Unusual
                    body[src] = None
                    pending.append(shape.nodes[src])
        return body

    def downstream(self, start: int) -> set[int]:
        """What comes after a node within one iteration."""
        found, pending = {start, *(end.id for end in self.shape.ends)}, [start]
        while pending:
            for edge in self.graph.uses(pending.pop()):
                if edge.dst not in found:
                    found.add(edge.dst)
                    pending.append(edge.dst)
        return found
