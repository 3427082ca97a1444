"""Builds the While, and its two functions, for one frame."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ....dialects.ports import known_shape
from ....dialects.tensorflow import kinds
from ....graph import Node, Output
from ....graph.dtypes import BOOL, RESOURCE, UNKNOWN, DType
from ....graph.values import FunctionRef
from .library import UNKNOWN_SHAPE, Library
from .loop_parts import Parts
from .loop_shape import LoopShape
from .new_nodes import constant, filler, identity
from .outline import Outline


class Slot(NamedTuple):
    """One value that a While carries."""

    start: Output
    dtype: DType
    source: Node
    """The Merge or constant Enter that gives it in the frame; for a slot that we add, the node it is for."""
    next: Node | None = None


class LoopBuilder:
    def __init__(self, library: Library, shape: LoopShape) -> None:
        self.library, self.shape = library, shape
        self.ctx, self.graph, self.function = library.ctx, library.graph, shape.loop_cond.function
        self.added: list[int] = []
        """New nodes outside the loop."""
        self.slots: list[Slot] = []
        self.variables: dict[int, Node] = {}
        """The Merges and constant Enters that refer to a variable, and so need no slot."""
        self.controls: list[int] = []
        arrivals = [*shape.variables, *((enter, enter, None) for enter in shape.invariants)]
        for enter, source, next_node in sorted(arrivals, key=lambda a: (_type(a[0]) == RESOURCE, a[0].name)):
            self.controls += enter.controls
            if variable := library.references.variable(source.out()):
                self.variables[source.id] = variable
                anchors = library.references.anchors(enter.inputs[0])
                self.controls += anchors
                self.added += [anchor for anchor in anchors if anchor != enter.inputs[0].node]
            else:
                self.slots.append(Slot(enter.inputs[0], _type(enter), source, next_node))

    def open(self, stem: str, readers: list[int]) -> Outline:
        """A function that takes every slot, and declares the variables that `readers` use."""
        outline = Outline(self.library, stem, self.function)
        for slot in self.slots:
            outline.argument(slot.source.out(), slot.dtype, self.graph[slot.start.node])
        read = {src for reader in readers for src, _ in self.graph[reader].inputs} if self.variables else ()
        for source, variable in self.variables.items():
            if source in read:
                outline.redeclare(Output(source), variable)
        return outline

    def build(self, parts: Parts) -> tuple[FunctionRef, FunctionRef, dict[int, int]]:
        """The condition, the body, and for each Exit the source whose last value it gives."""
        shape, loop_cond = self.shape, self.shape.loop_cond
        in_condition = set(parts.condition)
        shared = [node for node in parts.body if node in in_condition]
        switches = [switch for switch in shape.switches if switch.id in shape.needed]
        body = self.open("body", [*parts.body, *(n.id for n in (*switches, *shape.ends))])
        for switch in switches:
            body.inside[switch.out(kinds.TRUE_PORT)] = body.inside[switch.inputs[0]]
        ids = body.take([node for node in parts.body if node not in in_condition], copied=shared)
        for slot in self.slots:
            value = slot.next.inputs[0] if slot.next else slot.source.out()
            body.result(body.translate(value, ids), slot.dtype, slot.next or slot.source)
        must_run = [src for variable in shape.variables for src in variable.next.controls]
        must_run += [v.next.inputs[0].node for v in shape.variables if v.merge.id in self.variables]
        body_name = body.close(ids[node] for node in must_run if node in ids)
        template = "The body is what lies between the Switches and the NextIterations, so ‘{}’ gets {}."
        self.ctx.step(template, body.name, self.present(ids.values()), kind="extract")
        if shared:
            template = "The test and the body both use {}, which has no state, so each gets a copy."
            self.ctx.step(template, self.present(shared), kind="copy")

        condition = self.open("cond", [*parts.condition, loop_cond.id])
        ids = condition.take(parts.condition)
        test = condition.translate(loop_cond.inputs[0], ids)
        if parts.awaited:  # Not control results, which TensorFlow ignores in a condition that it lowers.
            fields = identity([test], [BOOL])
            test = condition.add(
                f"{loop_cond.name}/test", [loop_cond.id], controls=parts.awaited, **fields
            ).out()
        condition.result(test, BOOL, loop_cond)
        condition_name = condition.close()
        template = "The test is what lies between the Merges and {}, so ‘{}’ gets {}."
        self.ctx.step(template, loop_cond, condition.name, self.present(parts.condition), kind="extract")
        return condition_name, body_name, parts.exits

    def build_rotated(self) -> tuple[FunctionRef, FunctionRef, dict[int, int]]:
        """The same for any loop, as `go = true; while go: head; go = test; if go: body; else: exits`."""
        graph, shape, loop_cond = self.graph, self.shape, self.shape.loop_cond
        self.add_slot(loop_cond, BOOL, constant(True, BOOL))
        for node in shape.exits:
            self.add_slot(node, _type(node), filler(_type(node)))
        self.slots.sort(key=lambda slot: slot.dtype == RESOURCE)
        condition = self.open("cond", [])
        condition.result(condition.inside[loop_cond.out()], BOOL, loop_cond)

        exits = {node.id for node in shape.exits}
        body = self.open("body", list(shape.needed))
        previous = dict(body.inside)
        merges = [variable.merge for variable in shape.variables]
        ids = body.take(sorted(shape.needed.keys() - exits), copied=sorted(exits))
        for merge in merges:  # What a Merge waited for, its readers now do.
            if awaited := [ids[src] for src in merge.controls if src in ids]:
                for reader in graph.consumers(previous[merge.out()].node):
                    graph.add_controls(reader, awaited)
        for end in shape.ends:
            graph.update(ids[end.id], op="Identity")
        test = graph.update(loop_cond, op="Identity", attrs={"T": BOOL}).out()
        for slot in self.slots:
            value, end = previous[slot.source.out()], slot.next or slot.source
            if slot.next or end.id in exits:
                attrs = {"T": slot.dtype}
                switch = body.add(
                    f"{end.name}/keep", [end.id], op="Switch", inputs=[value, test], attrs=attrs
                )
                inputs = [switch.out(kinds.FALSE_PORT if slot.next else kinds.TRUE_PORT), Output(ids[end.id])]
                fields = {"op": "Merge", "inputs": inputs, "attrs": {**attrs, "N": 2}}
                value = body.add(f"{end.name}/choose", [end.id], **fields).out()
            body.result(test if end.id == loop_cond.id else value, slot.dtype, end)
        names = condition.close(), body.close()
        template = "The body or an Exit needs more than the variables, so the test {} moves into ‘{}’ too."
        self.ctx.step(template, loop_cond, body.name, self.present(ids.values()), kind="extract")
        return *names, {node: node for node in exits}

    def present(self, ids: Iterable[int]) -> list[Node]:
        return list(map(self.graph.by_id.__getitem__, ids))

    def add_slot(self, node: Node, dtype: DType, fields: dict[str, Any]) -> None:
        anchor = self.shape.enters[0].inputs[0].node  # Keeps it in the frame around this one.
        where = {"function": self.function, "device": node.device, "origins": [node.id]}
        start = self.graph.add(f"{node.name}/start", controls=[anchor], **fields, **where)
        self.added.append(start.id)
        self.slots.append(Slot(start.out(), dtype, node))

    def replace_frame(
        self, condition: FunctionRef, body: FunctionRef, exits: dict[int, int], unwanted: set[int]
    ) -> Node:
        """Put a While in the frame's place. Each Exit but the `unwanted` lives on as an Identity."""
        graph, shape, loop_cond = self.graph, self.shape, self.shape.loop_cond
        survivors = {node.id for node in shape.exits} - unwanted
        for member in shape.members:
            node = graph.by_id.get(member.id)
            if node and node.function == self.function and node.id not in survivors:
                graph.remove(node)
        dtypes = tuple(slot.dtype for slot in self.slots)
        device, attrs = self.library.placement.of_caller(loop_cond, [condition.name, body.name], dtypes)
        shapes = (
            known_shape(self.library.original, s.source.out()) if s.next else UNKNOWN_SHAPE
            for s in self.slots
        )
        attrs |= {
            "T": dtypes,
            "cond": condition,
            "body": body,
            # Left empty, this would promise that no variable ever changes its shape.
            "output_shapes": tuple(shapes),
            "parallel_iterations": shape.enters[0].attr(
                "parallel_iterations", kinds.DEFAULT_PARALLEL_ITERATIONS
            ),
        }
        loop = graph.add(
            loop_cond.name,
            "While",
            [slot.start for slot in self.slots],
            dict.fromkeys(self.controls),
            device=device,
            attrs=attrs,
            function=self.function,
            origins=[loop_cond.id, *(node.id for node in shape.enters)],
        )
        ports = {slot.source.id: port for port, slot in enumerate(self.slots)}
        for node in (node for node in shape.exits if node.id in survivors):
            if variable := self.variables.get(exits[node.id]):
                graph.update(node, inputs=(), controls=[loop.id], **self.library.redeclaration(variable))
                continue
            graph.update(
                node, controls=(), **identity([loop.out(ports[exits[node.id]])], [_type(node)], node)
            )
            if node.op == "RefExit":
                self.library.references.demote_readers(node.id)
        self.added += [loop.id, *sorted(survivors)]
        return loop


def _type(node: Node) -> DType:
    return node.attr("T", UNKNOWN).base
