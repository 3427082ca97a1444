"""Builds the functions of one planned If, whose inner Ifs are complete, and wires it in."""

from collections import defaultdict
from typing import Any, NamedTuple

from ....dialects.ports import known_shape
from ....graph import CONTROL, Node, Output
from ....graph.dialect import EffectLevel
from ....graph.dtypes import BOOL, INT32, UNKNOWN, DType
from ...control.guards import condition_text
from .blocks import Block, PlannedIf
from .library import UNKNOWN_SHAPE, Library
from .naming import name_of
from .new_nodes import filler, identity
from .outline import Outline, in_parameter_order


class _Case(NamedTuple):
    """What one branch gives for a result."""

    value: Output
    condition: str

    def words(self) -> tuple[Any, ...]:
        return ("{} if {}", *self)


class BranchBuilder:
    def __init__(self, library: Library, planned: PlannedIf, copied: set[int]) -> None:
        """`copied` are the constants that a branch gets a copy of, not an argument for."""
        assert planned.node is not None
        self.library, self.planned, self.copied = library, planned, copied
        self.ctx, self.graph, self.references = library.ctx, library.graph, library.references
        self.node = self.graph[planned.node]
        pairs = sorted(planned.merges, key=lambda pair: self.graph[pair[0]].name)
        self.index_of = {value: index for value, index in pairs if index is not None}
        self.merges = [self.graph[node] for pair in pairs for node in pair if node is not None]
        self.redeclared = {m.id: variable for m in self.merges if (variable := self.written_through(m))}
        self.results = [merge for merge in self.merges if merge.id not in self.redeclared]
        self.branch_of = {node: block for block in planned.branches for node in block.members}
        self.controls: list[int] = []
        self.arguments: dict[Output, DType] = {}
        self.exports: dict[Output, DType] = {}
        """Tensors that are read outside other than by a Merge. The other branches give a filler for each."""
        self.must_run: dict[Block, list[int]] = defaultdict(list)
        self.readers: dict[int, None] = {}

    def written_through(self, merge: Node) -> Node | None:
        is_written = merge.op == "RefMerge" and self.references.is_needed(merge.out())
        return self.references.variable(merge.out()) if is_written else None

    def build(self) -> None:
        planned, blocks = self.planned, self.planned.branches
        self.find_outputs()
        reads = [self.find_inputs(number, block) for number, block in enumerate(blocks)]
        arguments = in_parameter_order(self.library, self.arguments)
        is_if = self.node.op == "If"
        op = self.node.op.lower()
        tested = name_of(self.library.original, self.node.inputs[0])
        stems = (f"{op}_{tested}_{block.conditions[-1].label}" for block in blocks)
        outlines = [Outline(self.library, stem, self.node.function, op) for stem in stems]
        names = [name_of(self.library.original, tensor) for tensor in arguments]
        for outline, read in zip(outlines, reads, strict=True):
            for tensor, name in zip(arguments, names, strict=True):
                outline.argument(tensor, self.arguments[tensor], name)
            for tensor, variable in read.items():
                if variable:
                    outline.redeclare(tensor, variable)
                elif tensor not in self.arguments:
                    outline.copy_constant(self.graph[tensor.node])
        if self.ctx.recording:
            self.narrate_arguments(arguments, outlines[-1])
        moved = [
            self.fill(outline, block) for outline, block in zip(outlines[::-1], blocks[::-1], strict=True)
        ]
        self.add_results(outlines, moved[::-1])
        functions = [
            outline.close(self.must_run[block]) for outline, block in zip(outlines, blocks, strict=True)
        ]

        dtypes = [*(merge.attr("T", UNKNOWN).base for merge in self.results), *self.exports.values()]
        like, taken = self.graph[self.node.inputs[0].node], tuple(self.arguments[t] for t in arguments)
        device, attrs = self.library.placement.of_caller(like, [f.name for f in functions], taken)
        shapes = [known_shape(self.graph, merge.out()) for merge in self.results]
        attrs |= {
            "Tin": taken,
            "Tout": tuple(dtypes),
            "output_shapes": (*shapes, *[UNKNOWN_SHAPE] * len(self.exports)),
        }
        if is_if:
            attrs |= {"Tcond": BOOL, "else_branch": functions[0], "then_branch": functions[1]}
        else:
            attrs["branches"] = tuple(functions)
        inputs = [self.node.inputs[0], *arguments]
        read_anyway = {src for src, _ in inputs}
        controls = [src for src in dict.fromkeys(self.controls) if src not in read_anyway]
        origins = tuple(merge.id for merge in self.merges) or tuple(self.branch_of)[:1]
        node = self.graph.update(
            self.node, inputs=inputs, controls=controls, device=device, attrs=attrs, origins=origins
        )
        self.ctx.step("{} now tests {} and runs one of these functions.", node, planned.predicate, kind="if")
        self.rewire(dtypes)
        if len(dtypes) > 1:
            self.library.joined.append(
                [*(merge.id for merge in self.results), *(t.node for t in self.exports)]
            )

    def narrate_arguments(self, arguments: list[Output], outline: Outline) -> None:
        shown = self.ctx.table("Arguments of the If", key="value", value="value")
        for tensor in arguments:
            shown[tensor] = argument = self.graph[outline.inside[tensor].node]
            template = "A branch reads {} from outside, so it becomes the argument {}."
            self.ctx.step(template, tensor, argument, kind="argument")

    def find_outputs(self) -> None:
        graph, merges = self.graph, {merge.id for merge in self.merges}
        for member, block in self.branch_of.items():
            edges = graph.out_edges(member)
            if not edges and self.library.levels.of(graph[member]) > EffectLevel.PURE:
                self.must_run[block].append(member)
            for src, port, dst, _ in edges:
                if self.branch_of.get(dst) is block:
                    continue
                if port == CONTROL or dst in self.redeclared:
                    self.must_run[block].append(src)
                elif dst in merges:
                    continue
                else:
                    self.pass_out(Output(src, port), graph[dst], block)
                self.readers[dst] = None

    def pass_out(self, tensor: Output, reader: Node, block: Block) -> None:
        if variable := self.references.variable(tensor):
            self.reach_directly(reader, tensor, variable)
            self.must_run[block].append(tensor.node)
        else:
            self.exports[tensor] = self.library.type_of(tensor)

    def reach_directly(self, reader: Node, tensor: Output, variable: Node) -> None:
        """A reference cannot be a result, so its reader takes the variable and waits for the If."""
        if variable.id in self.branch_of:
            fields = self.library.redeclaration(variable)
            variable = self.graph.add(
                variable.name, function=reader.function, origins=[variable.id], **fields
            )
        inputs = [variable.out() if source == tensor else source for source in reader.inputs]
        self.graph.update(reader, inputs=inputs, controls=dict.fromkeys((*reader.controls, tensor.node)))

    def find_inputs(self, number: int, block: Block) -> dict[Output, Node | None]:
        """The outside tensors that a branch reads, each with the variable that it refers to, if any."""
        graph, branch_of = self.graph, self.branch_of
        tensors = [merge.inputs[number] for merge in self.merges]
        for member in map(graph.__getitem__, block.members):
            tensors += member.inputs
            self.controls += [src for src in member.controls if src not in branch_of]
        read: dict[Output, Node | None] = {}
        for tensor in tensors:
            if tensor.node in branch_of or tensor in read:
                continue
            read[tensor] = self.references.variable(tensor)
            if read[tensor]:
                self.controls += self.references.anchors(tensor)
            elif tensor.node not in self.copied and tensor not in self.arguments:
                self.arguments[tensor] = self.library.type_of(tensor)
        return read

    def fill(self, outline: Outline, block: Block) -> dict[int, int]:
        ids = outline.take(sorted(block.members))
        if self.ctx.recording and ids:
            template = "The nodes that run only when {} move to ‘{}’: {}."
            members = [self.graph[node] for node in ids]
            self.ctx.step(template, self.guard_of(block), outline.name, members, kind="extract")
        return ids

    def add_results(self, outlines: list[Outline], moved: list[dict[int, int]]) -> None:
        ctx, branches = self.ctx, list(zip(outlines, moved, strict=True))
        shown = ctx.table("Results of the If", value="value")
        for port, merge in enumerate(self.results):
            dtype, name = merge.attr("T", UNKNOWN).base, self.result_name(merge.out())
            for (outline, ids), source in zip(branches, merge.inputs, strict=True):
                outline.result(outline.translate(source, ids), dtype, merge, name)
            if ctx.recording:
                conditions = map(self.guard_of, self.planned.branches)
                cases = tuple(map(_Case, merge.inputs, conditions))[::-1]
                shown[merge.id] = cases
                ctx.step("Result {} is what {} chose: {}.", port, merge, cases, kind="result")
        fillers: dict[tuple[str, DType], Output] = {}
        for port, (tensor, dtype) in enumerate(self.exports.items(), len(self.results)):
            node = self.graph[tensor.node]
            for outline, ids in branches:
                if tensor.node not in ids and (outline.name, dtype) not in fillers:
                    unused = outline.add(f"{self.node.name}/unused", [tensor.node], **filler(dtype))
                    fillers[outline.name, dtype] = unused.out()
                value = tensor if tensor.node in ids else fillers[outline.name, dtype]
                outline.result(value, dtype, node, self.result_name(tensor))
            if ctx.recording:
                shown[tensor.node] = (_Case(tensor, self.guard_of(self.branch_of[tensor.node])),)
                template = "{} is needed outside as well, so it becomes result {} and is not computed twice."
                ctx.step(template, tensor, port, kind="export")

    def guard_of(self, block: Block) -> str:
        return condition_text(self.library.original, block.conditions[-1])

    def result_name(self, value: Output) -> str:
        return f"{name_of(self.library.original, value)}_result".removeprefix("result_")

    def rewire(self, dtypes: list[DType]) -> None:
        graph, me = self.graph, self.node
        ports = {merge.id: me.out(port) for port, merge in enumerate(self.results)}
        exported = {tensor: me.out(port) for port, tensor in enumerate(self.exports, len(self.results))}
        for reader in map(graph.__getitem__, self.readers):
            controls = dict.fromkeys(me.id if src in self.branch_of else src for src in reader.controls)
            graph.update(reader, inputs=(exported.get(s, s) for s in reader.inputs), controls=controls)
        if any(map(self.references.is_reference, self.exports)):
            self.references.demote_readers(me.id)
        for merge in self.merges:
            if variable := self.redeclared.get(merge.id):
                graph.update(merge, inputs=(), **self.library.redeclaration(variable))
                graph.add_controls(merge, [me.id])
            elif merge.id in self.index_of:
                sources = [ports[merge.id], ports[self.index_of[merge.id]]]
                graph.update(merge, **identity(sources, [dtypes[sources[0].port], INT32], merge))
            elif merge.id in self.index_of.values():
                graph.remove(merge)
            else:
                graph.update(merge, **identity([ports[merge.id]], [dtypes[ports[merge.id].port]], merge))
            if merge.op == "RefMerge" and merge.id not in self.redeclared:
                self.references.demote_readers(merge.id)
            if merge.id in graph and merge.id in ports:
                template = "The Merge {} becomes an Identity of result {}, so its name can still be fetched."
                self.ctx.step(template, merge, ports[merge.id].port, kind="merge")
