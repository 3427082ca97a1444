"""Builds the While, and its two functions, for one frame.

TensorFlow 2 puts a trip counter and the maximum number of trips before a loop's variables. The While op does
not care, but TensorFlow's gradient of it and tf2onnx both take the first two values for those.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ....dialects.expressions import course_of
from ....dialects.ports import known_shape
from ....dialects.tensorflow import kinds
from ....graph import Attrs, Node, Output
from ....graph.dtypes import BOOL, INT32, RESOURCE, UNKNOWN, DType
from ....graph.values import FunctionRef, Shape
from ..frames import Frame
from .library import UNKNOWN_SHAPE, Library
from .loop_shape import LoopShape, Parts
from .naming import name_of, name_of_variable, scope_name
from .new_nodes import constant, filler, identity
from .outline import Outline

_BOOKKEEPING = (
    ("loop_counter", 0, "counts the trips from 0"),
    ("maximum_iterations", -1, "-1, for no limit"),
)
_OF_INT32 = Attrs({"T": INT32})


class Slot(NamedTuple):
    """One value that a While carries."""

    start: Output
    dtype: DType
    source: Node
    """The Merge or constant Enter that gives it in the frame; for a slot that we add, the node it is for."""
    name: str
    next: Node | None = None


class LoopBuilder:
    def __init__(self, library: Library, shape: LoopShape, frame: Frame, has_counter: bool) -> None:
        self.library, self.shape, self.frame = library, shape, frame
        self.ctx, self.graph, self.function = library.ctx, library.graph, shape.loop_cond.function
        self.added: list[int] = []
        """New nodes outside the loop."""
        self.slots: list[Slot] = []
        self.variables: dict[int, Node] = {}
        """The Merges and constant Enters that refer to a variable, and so need no slot."""
        self.controls: list[int] = []
        self.shown = self.ctx.table("Values that the While carries", value="value")
        self.bookkeeping = self.add_bookkeeping() if has_counter else []
        """The counter and the maximum."""
        arrivals = [*shape.variables, *((enter, enter, None) for enter in shape.invariants)]
        for enter, source, next_node in sorted(arrivals, key=lambda a: (_type(a[0]) == RESOURCE, a[0].name)):
            self.controls += enter.controls
            if variable := library.references.variable(source.out()):
                self.variables[source.id] = variable
                anchors = library.references.anchors(enter.inputs[0])
                self.controls += anchors
                self.added += [anchor for anchor in anchors if anchor != enter.inputs[0].node]
            else:
                self.carry(enter, source, next_node)

    def add_bookkeeping(self) -> list[Slot]:
        loop_cond, slots = self.shape.loop_cond, []
        where = {"function": self.function, "device": loop_cond.device, "origins": [loop_cond.id]}
        for name, value, meaning in _BOOKKEEPING:
            start = self.graph.add(f"{loop_cond.name}/{name}", **constant(value, INT32), **where)
            self.added.append(start.id)
            slots.append(Slot(start.out(), INT32, start, name))
            self.shown[start.id] = meaning
        template = "As in TensorFlow 2, the While starts with a trip counter, {}, and a limit, {}."
        self.ctx.step(template, *(slot.source for slot in slots), kind="counter")
        return slots

    def carry(self, enter: Node, source: Node, next_node: Node | None) -> None:
        start, original = enter.inputs[0], self.library.original
        if next_node:
            name = name_of_variable(original, source)
            template = "{} has a back edge, so it is a loop variable. It starts as {}."
        else:
            name = name_of(original, enter.out())
            template = "{} brings the same {} to every iteration, so the While carries it unchanged."
        self.slots.append(Slot(start, _type(enter), source, name, next_node))
        if self.ctx.recording:
            course = course_of(original, original[source.id]) if next_node else "is the same in every trip"
            self.shown[source.id] = f"{name} {course}"
        self.ctx.step(template, source, start, kind="variables")

    def open(self, role: str, readers: list[int]) -> Outline:
        """A function that takes every slot, and declares the variables that `readers` use."""
        prefix = "while" if self.frame.depth == 1 else f"while{self.frame.depth}"
        outline = Outline(self.library, f"{scope_name(self.frame.name)}_{role}", self.function, prefix)
        for slot in (*self.bookkeeping, *self.slots):
            outline.argument(slot.source.out(), slot.dtype, slot.name)
        read = {src for reader in readers for src, _ in self.graph[reader].inputs} if self.variables else ()
        for source, variable in self.variables.items():
            if source in read:
                outline.redeclare(Output(source), variable)
        return outline

    def count_trips(self, body: Outline) -> None:
        """Give the body its first two results: the counter plus one, and the maximum."""
        if not self.bookkeeping:
            return
        counter, maximum = (slot.source for slot in self.bookkeeping)
        one = body.add(f"{counter.name}/one", [counter.id], **constant(1, INT32))
        inputs = [body.inside[counter.out()], one.out()]
        more = body.add(f"{counter.name}/add", [counter.id], op="AddV2", inputs=inputs, attrs=_OF_INT32)
        body.result(more.out(), INT32, counter, "next_loop_counter")
        body.result(body.inside[maximum.out()], INT32, maximum, "next_maximum_iterations")

    def build(self, parts: Parts) -> tuple[FunctionRef, FunctionRef, dict[int, int]]:
        """The condition, the body, and for each Exit the source whose last value it gives."""
        in_condition = set(parts.condition)
        body = self.build_body(parts.body, shared=[node for node in parts.body if node in in_condition])
        return self.build_condition(parts), body, parts.exits

    def build_body(self, nodes: list[int], shared: list[int]) -> FunctionRef:
        ctx, shape = self.ctx, self.shape
        switches = [switch for switch in shape.switches if switch.id in shape.needed]
        body = self.open("body", [*nodes, *(n.id for n in (*switches, *shape.ends))])
        for switch in switches:
            body.inside[switch.out(kinds.TRUE_PORT)] = body.inside[switch.inputs[0]]
        ids = body.take(sorted(set(nodes).difference(shared)), copied=shared)
        template = "The body is what lies between the Switches and the NextIterations. It moves to ‘{}’."
        ctx.step(template, body.name, self.present(ids.values()), kind="extract")
        if shared:
            template = "The test and the body both use {}, which has no state, so each gets a copy."
            ctx.step(template, self.present(shared), kind="copy")
        self.count_trips(body)
        for slot in self.slots:
            value = body.translate(slot.next.inputs[0] if slot.next else slot.source.out(), ids)
            result = body.result(value, slot.dtype, slot.next or slot.source, f"next_{slot.name}")
            if slot.next:
                template = "{} took {} to the next iteration, so the body returns that as {}."
                ctx.step(template, slot.next, value, result, kind="next")
        awaited = [src for variable in shape.variables for src in variable.next.controls]
        awaited += [v.next.inputs[0].node for v in shape.variables if v.merge.id in self.variables]
        must_run = [ids[node] for node in awaited if node in ids]
        name = body.close(must_run)
        if must_run:
            template = "The next iteration waited for {}, so the body must run that before it returns."
            ctx.step(template, self.present(dict.fromkeys(must_run)), kind="next")
        return name

    def build_condition(self, parts: Parts) -> FunctionRef:
        loop_cond = self.shape.loop_cond
        condition = self.open("test", [*parts.condition, loop_cond.id])
        ids = condition.take(parts.condition)
        test = condition.translate(loop_cond.inputs[0], ids)
        if parts.awaited:  # Not control results, which TensorFlow ignores in a condition that it lowers.
            fields = identity([test], [BOOL])
            test = condition.add(
                f"{loop_cond.name}/test", [loop_cond.id], controls=parts.awaited, **fields
            ).out()
        condition.result(test, BOOL, loop_cond, "keep_going")
        name = condition.close()
        template = "The test is what lies between the Merges and {}. It moves to ‘{}’."
        self.ctx.step(template, loop_cond, condition.name, self.present(parts.condition), kind="extract")
        return name

    def build_rotated(self) -> tuple[FunctionRef, FunctionRef, dict[int, int]]:
        """The same for any loop, as `go = true; while go: head; go = test; if go: body; else: exits`."""
        graph, shape, loop_cond = self.graph, self.shape, self.shape.loop_cond
        self.add_slot(loop_cond, "go", BOOL, constant(True, BOOL))
        for node in shape.exits:
            self.add_slot(
                node, f"last_{name_of(self.library.original, node.out())}", _type(node), filler(_type(node))
            )
        self.slots.sort(key=lambda slot: slot.dtype == RESOURCE)
        condition = self.open("test", [])
        condition.result(condition.inside[loop_cond.out()], BOOL, loop_cond, "keep_going")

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
        self.count_trips(body)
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
            body.result(test if end.id == loop_cond.id else value, slot.dtype, end, f"next_{slot.name}")
        names = condition.close(), body.close()
        template = "The body or an Exit needs more than the variables, so the test {} moves into ‘{}’ too."
        self.ctx.step(template, loop_cond, body.name, self.present(ids.values()), kind="extract")
        return *names, {node: node for node in exits}

    def present(self, ids: Iterable[int]) -> list[Node]:
        return list(map(self.graph.by_id.__getitem__, ids))

    def add_slot(self, node: Node, name: str, dtype: DType, fields: dict[str, Any]) -> None:
        anchor = self.shape.enters[0].inputs[0].node  # Keeps it in the frame around this one.
        where = {"function": self.function, "device": node.device, "origins": [node.id]}
        start = self.graph.add(f"{node.name}/start", controls=[anchor], **fields, **where)
        self.added.append(start.id)
        self.slots.append(Slot(start.out(), dtype, node, name))
        self.shown[node.id] = f"{name} is set in each trip"
        template = "The test will move into the body, so the While must also carry the value of {}."
        self.ctx.step(template, node, kind="variables")

    def replace_frame(
        self, condition: FunctionRef, body: FunctionRef, exits: dict[int, int], unwanted: set[int]
    ) -> None:
        """Put a While in the frame's place. Each Exit but the `unwanted` lives on as an Identity."""
        graph, shape, loop_cond = self.graph, self.shape, self.shape.loop_cond
        survivors = {node.id for node in shape.exits} - unwanted
        for member in shape.members:
            node = graph.by_id.get(member.id)
            if node and node.function == self.function and node.id not in survivors:
                graph.remove(node)
        slots = [*self.bookkeeping, *self.slots]
        dtypes = tuple(slot.dtype for slot in slots)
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
            "output_shapes": (*[Shape(())] * len(self.bookkeeping), *shapes),
            "parallel_iterations": shape.enters[0].attr(
                "parallel_iterations", kinds.DEFAULT_PARALLEL_ITERATIONS
            ),
        }
        loop = graph.add(
            loop_cond.name,
            "While",
            [slot.start for slot in slots],
            dict.fromkeys(self.controls),
            device=device,
            attrs=attrs,
            function=self.function,
            origins=[loop_cond.id, *(node.id for node in shape.enters)],
        )
        template = "The While {} replaces the frame's Enters, Merges, Switches and NextIterations."
        self.ctx.step(template, loop, kind="while")
        ports = {slot.source.id: port for port, slot in enumerate(slots)}
        for node in (node for node in shape.exits if node.id in survivors):
            if variable := self.variables.get(exits[node.id]):
                graph.update(node, inputs=(), controls=[loop.id], **self.library.redeclaration(variable))
                continue
            last = loop.out(ports[exits[node.id]])
            graph.update(node, controls=(), **identity([last], [_type(node)], node))
            if node.op == "RefExit":
                self.library.references.demote_readers(node.id)
            template = "The Exit {} becomes an Identity of {}, so its name can still be fetched."
            self.ctx.step(template, node, last, kind="exit")
        self.added += [loop.id, *sorted(survivors)]


def _type(node: Node) -> DType:
    return node.attr("T", UNKNOWN).base
