"""Which conditionals can be converted, and which are left whole.

A conditional is all that one predicate's condition flows through. One may be converted inside one that is
left, but not around it, so the conditions that are left are always the outer ones of a node's state.
"""

from functools import cached_property

from ....dialects.tensorflow import kinds
from ....graph import TOP, Node
from ....graph.wording import NodeRef
from ...engine import Context
from ..cond_states import ALWAYS, DEAD, CondState, CondStates, Predicate
from ..frames import frames_of
from .library import Library
from .obstacles import Reason
from .options import NodeFilter

_SWITCH_OR_MERGE = kinds.ANY_SWITCH | kinds.MERGE

Mark = tuple[int, Predicate | None]
"""A node's part in the conditional on a predicate, or with None, in a stretch of dead nodes."""


class Selection:
    def __init__(self, library: Library, states: CondStates, function: str) -> None:
        self.library, self.ctx, self.graph = library, library.ctx, library.graph
        self.states, self.flow = states, states.flows[function]
        self.marks: set[Mark] = set()
        self.left: set[int] = set()
        """The Switches, Merges and dead nodes that stay."""

    def base_of(self, node_id: int) -> CondState:
        """The part of a live node's state that stays in Switch and Merge form."""
        state = self.states.of[node_id] if self.marks else ALWAYS
        while state.parent and (node_id, state.conditions[-1].predicate) not in self.marks:
            state = state.parent
        return state

    def choose(self, selected: NodeFilter, stuck: set[int]) -> "Selection":
        """`stuck` holds the nodes that wait for an illegal cycle."""
        states, flow = self.states, self.flow
        own = {n.id: n for n in flow.order if n.op in _SWITCH_OR_MERGE and self.is_switch_or_merge(n)}
        for node in () if selected.is_open else own.values():
            if not selected.accepts(node) and self.leave(node):
                self.ctx.step("Leave the conditional of {}, as the filter asks.", node, kind="leave")
        self.warn_of_enclosing(
            [n for n in own.values() if n.id in self.left and n.id in states.merges], selected
        )

        whole_body = self.library.obstacles.in_body(flow.function)
        if flow.sent or flow.has_unpaired_recv:
            whole_body = ("its graph is partitioned, so that dead values cross between devices",)
        for node in flow.order:
            is_own = node.id in own
            if not is_own and states.of[node.id] is ALWAYS:
                continue
            if fault := states.fault_at.get(node.id):
                reason = ("{}", fault.message.rstrip("."), *map(NodeRef, fault.nodes), fault.path)
            elif node.id in stuck:
                reason = ("{} waits for a cycle with no NextIteration", node)
            else:
                reason = whole_body or self.obstacle(node, is_own)
            if reason and self.refuse(node, reason) and whole_body:
                for each in own.values():
                    self.leave(each)
        # These got their states before their inputs did, so no state ties them to those inputs' conditionals.
        for early in map(self.graph.__getitem__, flow.cyclic):
            for src in early.producers():
                self.refuse(self.graph[src], ("{} waits for a cycle with no NextIteration", early))
        return self

    def refuse(self, node: Node, reason: Reason) -> bool:
        """`leave`, with a warning if that changes anything."""
        if is_new := self.leave(node):
            clause, *args = reason
            template = f"A conditional is left as it is, because {clause}."
            self.ctx.report("warning", "conditional-left", template, *args, node)
        return is_new

    def on_a_copy(self) -> "Selection":
        """The same choice, for trying something out: its edits and reports are thrown away."""
        copy = Selection(
            Library(Context(self.graph.fork(), self.library.original)), self.states, self.flow.function
        )
        copy.marks, copy.left = set(self.marks), set(self.left)
        return copy

    def inside(self) -> set[int]:
        """The nodes that are bound for a branch."""
        states = self.states.of
        conditional = {node.id for node in self.flow.order if states[node.id].conditions}
        found = {n for n in conditional if self.base_of(n) is not states[n]} if self.marks else conditional
        # A While takes its counter and its limit along: tf2onnx reads -1 as no limit only from a Const.
        graph = self.graph
        loops = (node for node in self.flow.order if node.op in kinds.WHILE and node.id in found)
        starts = [graph[src] for loop in loops for src, _ in loop.inputs[:2]]
        return found | {
            node.id
            for node in starts
            if node.op in kinds.CONST and node.origins and len(graph.uses(node.id)) == 1
        }

    def remaining(self) -> list[Node]:
        """The present version of each node that is still in this body, producers first."""
        nodes, function = self.graph.by_id, self.flow.function
        return [node for old in self.flow.order if (node := nodes.get(old.id)) and node.function == function]

    def is_switch_or_merge(self, node: Node) -> bool:
        if node.op in kinds.MERGE:
            return node.id not in self.flow.loop_merges
        is_malformed = node.op in kinds.ANY_SWITCH and len(node.inputs) != 2
        return node.id in self.states.switches or is_malformed

    def obstacle(self, node: Node, is_own: bool) -> Reason | None:
        obstacles, references = self.library.obstacles, self.library.references
        if node.op in kinds.CONTROL_FLOW and not is_own:
            return ("{} belongs to a loop inside it, which functionalize-while has not converted", node)
        if node.id in obstacles.wanted and (self.states.of[node.id] is DEAD or node.op in kinds.ANY_SWITCH):
            return ("{} is fetched, and no node of an If could stand for it", node)
        if is_own and node.op in kinds.ANY_SWITCH and len(node.inputs) != 2:
            return ("{} does not have two inputs", node)
        if is_own and max(self.graph.ports_read(node), default=0) >= self.output_count(node):
            return ("an output that {} does not have is read", node)
        if is_own and self.flow.enters:
            frame = frames_of(self.library.original).of.get(node.id)
            if frame is None or (frame.is_broken and frame.parent):
                return ("the frame of {} is malformed", node)
        if node.op == "PlaceholderWithDefault" and node.function == TOP and not self.graph.info.signatures:
            return ("{} may be fed, which is not possible inside a function", node)
        if node.op == "RefMerge" and not references.variable(node.out()) and references.is_needed(node.out()):
            return ("{} gives a reference that is not always to the same variable", node)
        return obstacles.of(node) or self.untyped_argument(node, is_own)

    def output_count(self, own: Node) -> int:
        if own.op in kinds.MERGE:
            return 1 if own.op == "_XlaMerge" else 2
        return self.states.switches[own.id].ways

    def untyped_argument(self, node: Node, is_own: bool) -> Reason | None:
        library, states, nodes = self.library, self.states.of, self.graph.by_id
        for tensor in node.inputs:
            is_from_outside = is_own or states[tensor.node] is not states[node.id]
            if (
                is_from_outside
                and library.obstacles.is_unknown(nodes[tensor.node])
                and not library.type_of(tensor)
            ):
                return ("nothing gives the type of {}, which would be an argument", tensor)
        return None

    def warn_of_enclosing(self, merges: list[Node], selected: NodeFilter) -> None:
        """The filter may not ask for a conditional without all that is in it."""
        choices = self.states.merges
        told = {choices[merge.id].predicate for merge in merges if not selected.accepts(merge)}
        for merge in merges:
            if choices[merge.id].predicate not in told:
                told.add(choices[merge.id].predicate)
                template = "The conditional of {} is left as it is, because the filter leaves out part of it."
                self.ctx.report("warning", "conditional-left", template, merge)

    def leave(self, node: Node) -> bool:
        """Leave every conditional that `node` is part of. False if that changes nothing."""
        known = len(self.marks) + len(self.left)
        pending = self.marks_around(node)
        while pending:
            mark = pending.pop()
            if mark not in self.marks:
                self.marks.add(mark)
                pending += self.spread(self.graph[mark[0]], mark[1])
        return len(self.marks) + len(self.left) > known

    def marks_around(self, node: Node) -> list[Mark]:
        """All the conditions on a node's edges. For one that stays, each of them must."""
        states = self.states
        marks: list[Mark] = [(node.id, predicate) for predicate in _keys(states.of[node.id])]
        if node.id not in self.left and (self.is_switch_or_merge(node) or states.of[node.id] is DEAD):
            self.left.add(node.id)
            edges = node.in_edges()[: len(node.inputs) if node.op in kinds.MERGE else None]
            marks += [(edge.src, key) for edge in edges for key in _keys(states.on(edge.source))]
            if node.id in states.switches:
                marks.append((node.id, states.switches[node.id]))
                twin = self.pivot_switches.get(self.call_of(self.graph[node.inputs[1].node], node))
                marks += [(twin, states.switches[node.id])] if twin is not None else []
        return marks

    @cached_property
    def pivot_switches(self) -> dict[tuple[str, Predicate], int]:
        """The Switch that makes a `tf.cond`'s pivots. If they are unused, no edge ties it to the rest."""
        switches = (node for node in self.flow.order if node.id in self.states.switches)
        return {self.call_of(node, node): node.id for node in switches if node.inputs[0] == node.inputs[1]}

    def call_of(self, in_scope: Node, switch: Node) -> tuple[str, Predicate]:
        return in_scope.name.rpartition("/")[0], self.states.switches[switch.id]

    def spread(self, node: Node, predicate: Predicate | None) -> list[Mark]:
        states = self.states
        keys = _keys(states.of[node.id])
        if predicate is None or predicate not in keys or states.switches.get(node.id) == predicate:
            if node.op == "ControlTrigger" or node.is_implicit:
                return []
            marks = [] if node.id in self.left else self.marks_around(node)
        else:
            marks = [(node.id, outer) for outer in keys[: keys.index(predicate)][-1:]]
        for edge in (*node.in_edges(), *self.graph.out_edges(node)):
            carried = states.on(edge.source)
            is_dead_output = carried is DEAD and edge.src == node.id and node.id in self.left
            if predicate in carried.branches:
                marks += [(edge.src, predicate), (edge.dst, predicate)]
            elif is_dead_output or (carried is DEAD and predicate is None):
                marks += [(edge.src, None), (edge.dst, None)]
        return marks


def _keys(state: CondState) -> list[Predicate | None]:
    return [None] if state is DEAD else list(state.branches)
