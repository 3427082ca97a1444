"""Removes the dead nodes and the decided choices that `Fates` has found."""

from collections.abc import Iterable

from ....dialects.ports import output_type
from ....dialects.tensorflow import constant_attrs, kinds
from ....graph import CONTROL, TOP, Node, Output
from ....graph.dtypes import INT32
from ....graph.node import RESULT
from ....graph.wording import counted, refs
from ...engine import Context, Refusal
from ...pin.simplifier import ROUNDING_NOTE
from ...unused_functions import called_functions, remove_unused_functions
from ..check.loop_parts import loop_merges
from ..cond_states import cond_states_of
from ..cond_states.flow import Flow, fed_nodes_of_the_file
from ..frames import frames_of
from ..lower.branch import take_branch
from ..pivots import beside, signal_of
from .effects import Effects
from .fates import FUNCTIONAL_CHOICE, Fates, selector_of


def fold_constant_predicates(ctx: Context, fetches: Iterable[str], keep_effects: bool = True) -> bool:
    """Returns whether there was any."""
    graph, folded = ctx.graph, False
    called = called_functions(graph)
    wanted = graph.find_tensors(fetches)
    fed, rounded = fed_nodes_of_the_file(graph), {}
    for function in graph.bodies():
        while any(map(selector_of, graph.nodes(function))):
            with ctx.phase("Follow the constants in {} to its predicates.", function or "the top level"):
                fates = Fates(graph, Flow(graph, function), ctx, fed).settle()
            rounded |= {selector_of(node): node.id for node in reversed(fates.rounded)}
            if not fates.taken:
                break
            if fates.flow.cyclic:
                template = "{} is on an illegal cycle, so what is dead after it cannot be told."
                raise Refusal(template, graph[fates.flow.cyclic[0]], code="illegal-cycle")
            folded = True
            with ctx.phase("Remove what is decided."):
                if not _Folding(ctx, fates, wanted if function == TOP else []).run(keep_effects):
                    break
    for node in (graph[node_id] for node_id in rounded.values() if node_id in graph):
        ctx.report("note", "depends-on-rounding", ROUNDING_NOTE, selector_of(node), node)
    remove_unused_functions(ctx, called)
    return folded


class _Folding:
    def __init__(self, ctx: Context, fates: Fates, wanted: list[Output]) -> None:
        self.ctx, self.graph, self.fates, self.wanted = ctx, ctx.graph, fates, wanted
        self.named = {tensor.node for tensor in wanted}
        self.order = fates.flow.order

    def run(self, keep_effects: bool) -> bool:
        """Returns whether it has uncovered a function's body, in which there may be more to fold."""
        graph, fates = self.graph, self.fates
        self.refuse_dead_fetches()
        survivors = [node for node in self.order if node.id not in fates.dead and self.has_dead_input(node)]
        if survivors:
            self.states, self.frames = cond_states_of(graph), frames_of(graph)
            self.await_effects(survivors, keep_effects)
        for node in survivors:
            if node.op in kinds.MERGE:
                self.shrink_merge(graph[node])
            else:
                self.drop_dead_controls(graph[node])
        if fates.dead:
            for node_id in fates.dead:
                graph.remove(node_id)
            template = "What can never run is removed: {}."
            self.ctx.step(template, counted(len(fates.dead), "node"), refs(fates.dead), kind="remove")
        switches = [node_id for node_id in fates.taken if graph[node_id].op in kinds.ANY_SWITCH]
        # All at once, because one node may read thousands of them.
        graph.redirect({Output(s, fates.taken[s]): Output(s) for s in switches if fates.taken[s]})
        for node_id in switches:
            self.settle_switch(graph[node_id])
        self.release_pivots(switches)
        self.bypass([graph[s] for s in switches if s in graph and s not in self.named])
        choices = [
            graph[node_id]
            for node_id in fates.taken
            if node_id in graph and graph[node_id].op in FUNCTIONAL_CHOICE
        ]
        return take_branch(self.ctx, [(node, fates.taken[node.id], self.waits(node)) for node in choices])

    def refuse_dead_fetches(self) -> None:
        fates = self.fates
        results = [node.out() for node in self.order if node.op == RESULT]
        for tensor in (*self.wanted, *results):
            if fates.is_dead(tensor):
                template = (
                    "{} is needed, but it lies in a branch that is never taken. Fetch only other outputs."
                )
                raise Refusal(template, tensor, code="dead-fetch")
            node = self.graph[tensor.node]
            is_folded = node.op in kinds.ANY_SWITCH and node.id in fates.taken
            if tensor.port > 0 and (is_folded or (node.op in kinds.MERGE and self.has_dead_input(node))):
                raise Refusal(
                    "{} is fetched, but that output would be gone. Fetch an Identity of it.", tensor
                )

    def has_dead_input(self, node: Node) -> bool:
        return any(self.fates.is_dead(edge.source) for edge in node.in_edges())

    def await_effects(self, survivors: list[Node], is_wanted: bool) -> None:
        graph, frames, effects = self.graph, self.frames, Effects(self.graph, self.fates)
        affected = [(node, behind) for node in survivors if (behind := effects.behind(node))]
        cause = "{} waits for the side effects at or before {} only through a branch that is never taken"
        for node, behind in affected if is_wanted else ():
            if any(frames.output_frame(graph[src]) is not frames.input_frame(node) for src in behind):
                template = cause + ", and cannot wait across a loop."
                raise Refusal(template, node, refs(behind), code="effect-behind-branch")
            graph.add_controls(node, behind)
            self.ctx.step(cause + ", so it now does so directly.", node, refs(behind), kind="rewire")
        if affected:
            nodes = [node for node, _ in affected]
            template = "Side effects outside a removed branch ran for {}, such as {}, and "
            template += "still do." if is_wanted else "no longer do."
            self.ctx.report(
                "note", "effect-behind-branch", template, counted(len(nodes), "node"), nodes[0], nodes
            )

    def drop_dead_controls(self, node: Node) -> None:
        controls = [src for src in node.controls if src not in self.fates.dead]
        frame = self.frames.of.get(node.id)
        if not controls and not node.inputs and frame and frame.parent:
            controls = [m.id for m in loop_merges(self.graph, frame) if m.id not in self.fates.dead][:1]
        self.graph.update(node, controls=controls)
        self.ctx.step(
            "{} runs even if its control inputs are dead, so it only loses those.", node, kind="rewire"
        )

    def shrink_merge(self, merge: Node) -> None:
        graph, fates = self.graph, self.fates
        slots = [slot for slot, source in enumerate(merge.inputs) if not fates.is_dead(source)]
        inputs = [merge.inputs[slot] for slot in slots]
        controls = [src for src in merge.controls if src not in fates.dead]
        if len(slots) < len(merge.inputs):
            self.keep_value_index(merge, slots)
        if len(inputs) != 1:
            graph.update(merge, inputs=inputs, controls=controls, attrs=merge.attrs.updated(N=len(inputs)))
            self.ctx.step("{} loses its dead inputs, and keeps {}.", merge, inputs, kind="merge")
            return
        state = self.states.on(inputs[0])
        if not all(state.implies(self.states.on(Output(src, CONTROL))) for src in controls):
            # A Merge ignores a dead control input, but an Identity would not.
            controls = [
                graph.add(f"{merge.name}/trigger", "ControlTrigger", (), controls, **beside(merge)).id
            ]
        self.become_identity(merge, inputs[0], controls)
        self.ctx.step("Only {} can reach {}, so it becomes an Identity.", inputs[0], merge, kind="merge")

    def keep_value_index(self, merge: Node, slots: list[int]) -> None:
        """A Merge's second output is the position of its live input, as the inputs stood."""
        graph = self.graph
        if all(edge.src_port != 1 for edge in graph.out_edges(merge)):
            return
        attrs = constant_attrs(slots if len(slots) > 1 else slots[0], INT32)
        index = table = graph.add(
            f"{merge.name}/index", "Const", (), [merge.id], attrs=attrs, **beside(merge)
        )
        if len(slots) > 1:
            types = {"Tparams": INT32, "Tindices": INT32}
            index = graph.add(table.name, "Gather", [table.out(), table.out()], attrs=types, **beside(merge))
        graph.redirect({merge.out(1): index.out()})
        if index is not table:
            graph.set_input(index, 1, merge.out(1))

    def waits(self, node: Node) -> list[int]:
        """A decided node still may not run where its predicate is dead, nor before its effects."""
        selector = selector_of(node)
        is_own_data = node.op in kinds.ANY_SWITCH and selector == node.inputs[0]
        if selector is None or selector.node in self.fates.free or is_own_data:
            return list(node.controls)
        return [*node.controls, signal_of(self.graph, selector).id]

    def settle_switch(self, switch: Node) -> None:
        self.become_identity(switch, switch.inputs[0], self.waits(switch))
        self.ctx.step("{} has one way left, so it only hands on {}.", switch, switch.inputs[0], kind="switch")

    def become_identity(self, node: Node, value: Output, controls: list[int]) -> None:
        # A frozen variable is no reference any more, whatever the op says.
        op = (
            "RefIdentity"
            if node.op.startswith("Ref") and output_type(self.graph, value).is_ref
            else "Identity"
        )
        attrs = node.attrs.without("N", "num_outs", "_output_shapes")
        self.graph.update(
            node, op=op, inputs=[value], controls=dict.fromkeys(controls), attrs=attrs, control_slots=()
        )

    def release_pivots(self, switches: list[int]) -> None:
        graph, free = self.graph, self.fates.free
        readers = (reader for switch in switches if switch in free for reader in graph.consumers(switch))
        pivots = {reader.id for reader in readers if reader.op == "Identity" and reader.id in free}
        anchored = {edge.dst for pivot in pivots for edge in graph.out_edges(pivot) if edge.is_control}
        for node_id in sorted(anchored):
            graph.update(node_id, controls=[src for src in graph[node_id].controls if src not in pivots])
        for pivot in sorted(pivots - self.named):
            if not graph.has_consumers(pivot):
                graph.remove(pivot)
        if pivots:
            template = "The branch of {} always runs now, so nothing hangs on it."
            self.ctx.step(template, refs(sorted(pivots)), kind="remove")

    def bypass(self, former_switches: list[Node]) -> None:
        graph = self.graph
        moves: dict[Output, Output] = {}
        for node in former_switches:
            source = moves.get(node.inputs[0], node.inputs[0])
            reads_variable = node.op == "Identity" and output_type(graph, source).is_ref
            is_awaited = any(edge.is_control for edge in graph.out_edges(node))
            if not graph.has_consumers(node) or not (node.controls or is_awaited or reads_variable):
                moves[node.out()] = source
        bypassed = [graph[node_id] for node_id, _ in moves]
        graph.redirect(moves)
        for node in bypassed:
            graph.remove(node)
        if bypassed:
            template = "Nothing is left for {} to do, so each reader takes the value directly."
            self.ctx.step(template, bypassed, kind="remove")
