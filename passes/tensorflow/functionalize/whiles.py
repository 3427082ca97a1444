"""Frames to While nodes, innermost first.

1. Each loop Merge is a variable, and each constant Enter an invariant that the body returns unchanged.
   Before them come a trip counter and the maximum number of trips, as in TensorFlow 2.
2. The test is what the LoopCond reads; the body is what the NextIterations read. What they only wait for
   becomes a control result. A pure node that both need is copied; if it has state, the loop is rotated.
3. The While takes the LoopCond's name, and each Exit's name survives as an Identity.

A frame is left whole, with a warning, if it is malformed, if a node in it cannot move to a function, if only
part of it can be dead, or if a frame inside it is left. Each node moves once: linear time.
"""

from collections import defaultdict
from collections.abc import Set
from typing import Annotated

from ....dialects.tensorflow import kinds
from ....graph import Node, Output
from ....graph.dtypes import UNKNOWN
from ....graph.wording import NodeRef
from ...engine import Context, rewrite
from ..cond_states import ALWAYS, DEAD, Condition, CondState, cond_states_of
from ..cond_states.facts import control_port
from ..frames import Frame, frames_of
from .library import Library
from .loop_builder import LoopBuilder
from .loop_shape import LoopShape, Unconvertible, split_in_parts
from .needs import conflicts_of_signatures, drop_unneeded_variables, note_new_needs
from .new_nodes import identity
from .options import NodeFilter, Only, Skip, Variables
from .unreachable import drop_dead, set_aside


@rewrite("functionalize-while")
def functionalize_while(
    ctx: Context,
    only: Only = (),
    skip: Skip = (),
    counter: Annotated[
        bool, "Start each While with a trip counter and a limit, as TensorFlow 2 does."
    ] = True,
    variables: Variables = "name",
) -> None:
    """Turn each frame into a While node, with a function for its test and one for its body."""
    if any(node.op in kinds.ENTER for node in ctx.graph.by_id.values()):
        _Loops(ctx, NodeFilter(only, skip), counter, variables).convert_all()
    else:
        ctx.step("The graph has no Enter, so there is no loop to convert.")


class _Loops:
    def __init__(self, ctx: Context, selected: NodeFilter, has_counter: bool, variables: str) -> None:
        self.ctx, self.graph, self.selected = ctx, ctx.graph, selected
        self.library, self.has_counter = (
            Library(ctx, (selected, has_counter, variables), variables),
            has_counter,
        )
        drop_unneeded_variables(self.library, self.chosen_loops())
        self.conflicts = conflicts_of_signatures(self.library, self.chosen_loops())
        self.frames, self.states = frames_of(ctx.graph), cond_states_of(ctx.graph)
        self.members = {frame: list(frame.nodes) for frame in self.frames.loops}
        self.state_of_new: dict[int, CondState] = {}
        self.loose: dict[Frame, list[tuple[int, int]]] = defaultdict(list)
        """The new constants in each frame that have no input, each with a node of that frame."""
        self.left: set[Frame] = set()
        self.array_accesses: list[Node] = []
        """In the loops that were converted."""
        self.stuck = self.states.after_illegal_cycles(ctx.graph)

    def chosen_loops(self) -> list[Frame]:
        return [
            frame for frame in frames_of(self.graph).loops if self.is_chosen(frame) and not frame.is_broken
        ]

    def is_chosen(self, frame: Frame) -> bool:
        return all(self.selected.accepts(self.graph[node]) for node in frame.loop_conds or frame.enters)

    def convert_all(self) -> None:
        ctx = self.ctx
        pending = ctx.stack("Frames still to convert", value="value")
        pending.extend(sorted(self.frames.loops, key=lambda frame: (frame.depth, -frame.nodes[0])))
        while pending:
            ctx.progress(len(self.members) - len(pending), len(self.members))
            frame = pending.pop()
            if not self.is_chosen(frame):
                tests = [self.graph[node] for node in frame.loop_conds or frame.enters]
                self.left.add(frame)
                ctx.step("Leave {}, because the filter leaves out {}.", frame, tests, kind="leave")
                continue
            with ctx.phase("Convert {}.", frame):
                try:
                    self.convert(frame)
                except Unconvertible as reason:
                    self.left.add(frame)
                    clause, *args = reason.args
                    template = f"The loop in {{}} is left as it is, because {clause}."
                    ctx.report("warning", "loop-left", template, frame, *args, *map(NodeRef, frame.enters))
        for frame in filter(self.left.__contains__, self.frames.loops):
            self.anchor_constants(frame)
        for enter in sorted(node for node in self.graph.by_id.values() if node.op in kinds.ENTER):
            if self.frames.of.get(enter.id) not in self.left:
                ctx.report("warning", "loop-left", "{} is left as it is, because it has no frame.", enter)
        self.note_lost_gradients()
        self.library.finish()
        note_new_needs(self.library)

    def convert(self, frame: Frame) -> None:
        self.check_frame(frame)
        shape = LoopShape(self.library, frame, self.members[frame])
        self.check_nodes(shape)
        self.check_deadness(shape)
        shape = self.settle(frame, shape)
        state = self.states.of[shape.loop_cond.id]
        parts = split_in_parts(shape, lambda node_id: state.implies(self.state_of(node_id)))
        if parts is None and any(variable.merge.op == "RefMerge" for variable in shape.variables):
            raise Unconvertible("it carries a reference, and is not in the usual form of a loop")

        unread = {node.id for node in shape.exits if not shape.is_read(node)}
        is_hidden = frame.depth > 1 or frame.function or state is not ALWAYS
        # The Exits of a dead loop stay, to be listed when the dead nodes are removed.
        unwanted = unread if is_hidden and state is not DEAD and len(unread) < len(shape.exits) else set()
        self.note_shared_effects(shape)
        set_aside(self.library, shape.unused, "neither the test nor any Exit that is read needs it")
        builder = LoopBuilder(self.library, shape, frame, self.has_counter)
        builder.replace_frame(*(builder.build(parts) if parts else builder.build_rotated()), unwanted)
        self.library.joined.append([end.id for end in shape.ends])
        self.array_accesses += [node for node in shape.members if node.op in _ARRAY_ACCESSES]
        self.state_of_new.update(dict.fromkeys(builder.added, state))
        if frame.parent in self.members:
            self.members[frame.parent] += builder.added
            beside = shape.enters[0].inputs[0].node
            self.loose[frame.parent] += [(slot.source.id, beside) for slot in builder.bookkeeping]

    def note_lost_gradients(self) -> None:
        if self.array_accesses:
            template = (
                "tf.gradients will fail on a While that uses a TensorArray, as in {}. "
                "If you will differentiate this graph, run `tensor-lists` first."
            )
            self.ctx.report("note", "no-gradient", template, self.array_accesses)

    def anchor_constants(self, frame: Frame) -> None:
        """In a frame that stays, a constant needs a control input to be in that frame."""
        for constant, beside in self.loose[frame]:
            self.graph.add_controls(constant, [beside])

    def state_of(self, node_id: int) -> CondState:
        return self.state_of_new.get(node_id) or self.states.of[node_id]

    def check_frame(self, frame: Frame) -> None:
        if inner := [child for child in frame.children if child in self.left]:
            raise Unconvertible("{} inside it is left too", inner)
        own = (self.graph[node] for node in frame.nodes if self.graph[node].op in _LOOP_OPS)
        if not self.selected.is_open and (unselected := [n for n in own if not self.selected.accepts(n)]):
            raise Unconvertible("the filter leaves out {}", unselected)
        if frame.is_broken:
            members = set(frame.nodes)
            fault = next((p for p in self.frames.problems if not members.isdisjoint(p.nodes)), None)
            if fault is None:
                raise Unconvertible("its frame is malformed")
            raise Unconvertible("{}", fault.message.rstrip("."), *map(NodeRef, fault.nodes), fault.path)
        if stuck := [NodeRef(node) for node in frame.nodes if node in self.stuck]:
            raise Unconvertible("{} waits for a cycle that no While could hold", stuck[0])
        if reason := self.library.obstacles.in_body(frame.function) or self.conflicts.get(frame):
            raise Unconvertible(*reason)

    def check_nodes(self, shape: LoopShape) -> None:
        obstacles = self.library.obstacles
        for node in shape.members:
            if node.id in obstacles.wanted and node.op not in kinds.EXIT:
                raise Unconvertible("{} is fetched from inside it", node)
            if reason := obstacles.of(node):
                raise Unconvertible(*reason)
        references = self.library.references
        for merge in (variable.merge for variable in shape.variables if variable.merge.op == "RefMerge"):
            if not references.variable(merge.out()) and references.is_needed(merge.out()):
                raise Unconvertible("{} carries a reference that is not always to the same variable", merge)

    def check_deadness(self, shape: LoopShape) -> None:
        """A While is dead or alive as a whole, so the frame must be, as far as anyone can tell."""
        brought: dict[Condition | None, list[Output]] = {}
        for enter in (*(variable.enter for variable in shape.variables), *shape.invariants):
            for state in {self.states.on(s) for s in (*enter.inputs, *map(control_port, enter.controls))}:
                for condition in _conditions(state):
                    brought.setdefault(condition, []).append(enter.out())
        for node in (shape.loop_cond, *shape.ends) if None not in brought else ():
            if own := [each for each in _conditions(self.states.of[node.id]) if each not in brought]:
                raise Unconvertible("{} is in a branch of its own: {}", node, own[0] or DEAD)
        noticed = [node for node in shape.exits if shape.is_read(node)]
        noticed += [effect for effect in shape.effects if effect.id in shape.needed]
        for enters in {tuple(enters) for enters in brought.values()} if noticed else ():
            if len(enters) < len(shape.variables) + len(shape.invariants):
                dead = shape.dying_with(enters)
                if alive := [node for node in noticed if node.id not in dead]:
                    raise Unconvertible("{} can be dead while {} still runs", enters[0], alive[0])

    def note_shared_effects(self, shape: LoopShape) -> None:
        read = [node for node in shape.exits if shape.is_read(node)]
        effects = shape.effects_for(read) if shape.effects and len(read) > 1 else []
        for node in read if effects else ():
            own = {effect.id for effect in shape.effects_for([node])}
            if extra := [effect for effect in effects if effect.id not in own]:
                template = "A While runs as a whole, so fetching {} alone now runs {} too."
                self.ctx.report("note", "loop-runs-whole", template, node, extra)
                return

    def settle(self, frame: Frame, shape: LoopShape) -> LoopShape:
        """Apply what the conditions around a loop decide in it, since its functions will not know them."""
        graph, states = self.graph, self.states
        switches = [node for node in shape.members if node.id in states.settled]
        deduced = [n for n in shape.members if n.id in states.merges and states.merges[n.id].is_deduced]
        if not (switches or deduced) or states.of[shape.loop_cond.id] is DEAD:
            return shape
        for merge in (node for node in shape.members if node.id in states.merges):
            is_trimmed = len(states.merges[merge.id].paths) < len(merge.inputs)
            if is_trimmed and 1 in graph.ports_read(merge):
                raise Unconvertible("{} is read, and an input of its Merge is never live", merge.out(1))
        drop_dead(self.library, states, shape.members)
        for switch in (graph[node] for node in switches):
            fields = identity(switch.inputs[:1], [switch.attr("T", UNKNOWN)], switch)
            fields["op"] = "RefIdentity" if switch.op == "RefSwitch" else "Identity"
            graph.redirect({switch.out(states.settled[switch.id]): switch.out()})
            graph.update(switch, **fields)
            template = "The conditions around the loop decide {}, so it only passes its value on."
            self.ctx.step(template, switch, kind="redundant")
        members = [n.id for n in shape.members if n.id in graph and graph[n].function == frame.function]
        return LoopShape(self.library, frame, members)


_LOOP_OPS = kinds.ENTER | kinds.EXIT | kinds.NEXT_ITERATION | kinds.LOOP_COND
_ARRAY_ACCESSES = frozenset({"TensorArrayReadV3", "TensorArrayWriteV3"})


def _conditions(state: CondState) -> Set[Condition | None]:
    """None stands for being dead."""
    return {None} if state is DEAD else dict.fromkeys(state.conditions).keys()
