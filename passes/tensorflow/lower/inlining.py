"""Copies a function's body in place of the node that runs it.

A functional node starts when all its inputs have come, and does nothing if one is dead. Its copy would
start piecemeal, so wherever that could show, the copy is made to wait.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple

from ....dialects.effects import is_stateful
from ....dialects.ports import known_shape, output_ports, output_type
from ....dialects.tensorflow import kinds
from ....graph import Attrs, Function, Graph, Node, Output
from ....graph.dtypes import BOOL, UNKNOWN, DType
from ....graph.naming import unused_name
from ....graph.values import AttrPlaceholder, FunctionRef, decode
from ....graph.wording import counted, refs
from ...engine import Context
from ..colocation_names import retarget
from ..pivots import beside, signal_of
from .obstacles import Obstacles, functions_of

_LONGEST_SCOPE = 256
_STILL_TRUE_OF_THE_OUTPUTS = ("_output_shapes", "_class")


class Scope(NamedTuple):
    """Where a node stands."""

    anchor: int | None = None
    """A node that fires live just when the function that it was copied from would have run."""
    is_mixed: bool = False
    """Whether some of its inputs may be dead while others are live. Then only they say where it stands."""


class Copy(NamedTuple):
    results: list[Output]
    effects: list[int]
    """The nodes that must run even if no result needs them."""


@dataclass
class Expansion:
    """One functional node, being replaced."""

    ctx: Context
    node: Node
    scope: Scope
    obstacles: Obstacles
    frame_names: dict[str, int]
    copies: list[tuple[Node, Scope]] = field(default_factory=list)

    @cached_property
    def scope_name(self) -> str:
        """The node's name, cut short where nesting has made it long, or names would take quadratic space."""
        name = self.node.name
        if len(name) <= _LONGEST_SCOPE:
            return name
        return f"{name[: _LONGEST_SCOPE // 2].rsplit('/', 1)[0]}/nested_{self.node.id}"

    def add(
        self, name: str, op: str, inputs: Iterable[Output] = (), controls: Iterable[int] = (), **attrs: Any
    ) -> Node:
        node = self.node
        return self.ctx.graph.add(
            f"{self.scope_name}/{name}", op, inputs, dict.fromkeys(controls), attrs=attrs, **beside(node)
        )

    def forward(self, name: str, value: Output, controls: Iterable[int] = ()) -> Node:
        return self.add(name, "Identity", [value], controls, T=self.type_of(value))

    def type_of(self, value: Output) -> DType:
        graph = self.ctx.graph
        producer = graph[value.node]
        if producer.op in kinds.SWITCH_N:  # Spares listing all of its outputs for each branch.
            return producer.attr("T", UNKNOWN).base
        return output_type(graph, value).base

    def as_boolean(self, value: Output) -> Output:
        """If and While take any tensor as a test, but a Switch only a boolean scalar."""
        dtype, shape = self.type_of(value), known_shape(self.ctx.graph, value)
        is_plain = dtype == UNKNOWN or (dtype == BOOL and shape.allows(()))
        return value if is_plain else self.add("test", "ToBool", [value], T=dtype).out()

    def signal(self, value: Output) -> int:
        return signal_of(self.ctx.graph, value).id

    def join(self, name: str, controls: Iterable[int]) -> list[int]:
        """At most one node that waits for all of these."""
        distinct = list(dict.fromkeys(controls))
        return [self.add(name, "NoOp", controls=distinct).id] if len(distinct) > 1 else distinct

    def awaited(self, arguments: Iterable[Output]) -> list[int]:
        """What the copy must wait for, beyond the values that each of its nodes reads."""
        graph, node = self.ctx.graph, self.node
        if self.obstacles.starts_early(node):
            return list(node.controls)
        read = set().union(*(self.obstacles.arguments_read(ref.name) for ref in functions_of(graph, node)))
        has_effects = self.has_effects()

        def is_awaited(position: int, producer: Node) -> bool:
            if not producer.producers() and producer.op not in kinds.RECV:
                return False
            if self.scope.is_mixed:
                return True
            # An argument that nothing reads was still computed, with any side effect that this had.
            if position not in read and node.op not in kinds.WHILE:
                return True
            # Here any Switch is that of an enclosing copy, which has waited already.
            return has_effects and not _is_switched(graph, producer)

        late = (value for position, value in enumerate(arguments) if is_awaited(position, graph[value.node]))
        return [*node.controls, *map(self.signal, dict.fromkeys(late))]

    def has_effects(self) -> bool:
        graph = self.ctx.graph
        functions = (graph.functions[ref.name] for ref in functions_of(graph, self.node))
        return any(
            function.control_results or any(is_stateful(graph, node) for node in graph.nodes(function.name))
            for function in functions
        )

    def new_frame(self, stem: str) -> str:
        return unused_name(stem, self.frame_names)

    def nodes_to_copy(self, function: str) -> list[Node]:
        """A side effect that never ran is left out, since its copy could run."""
        idle = self.obstacles.never_run(self.node, function)
        if idle:
            template = "{} never ran {} of ‘{}’, which no result waits for, so that is not copied."
            self.ctx.report("note", "never-run", template, self.node, refs(sorted(idle)), function)
        nodes = [node for node in self.ctx.graph.nodes(function) if not (node.is_implicit or node.id in idle)]
        run = self.obstacles.nodes_run(self.node, function)
        if unread := [node for node in nodes if node.id not in run]:
            template = "No result or side effect of ‘{}’ needs {}, so that never ran and is not copied."
            self.ctx.step(template, function, unread, kind="remove")
        return [node for node in nodes if node.id in run]

    def copy(
        self, ref: FunctionRef, label: str, argument: Callable[[int], Output], anchor: int | None
    ) -> Copy:
        """Copy a body. `argument(i)` is asked only for those in use. Nodes with no input get `anchor`."""
        graph, caller = self.ctx.graph, self.node
        function = graph.functions[ref.name]
        prefix = f"{self.scope_name}/{label}"
        body = self.nodes_to_copy(ref.name)
        position = {node_id: index for index, node_id in enumerate(function.arguments)}
        twin = {node.id: graph.fresh_id() for node in body}
        argument, frame_name = cache(argument), cache(lambda name: self.new_frame(prefix + name))
        anchors = () if anchor is None else (anchor,)

        def value(source: Output) -> Output:
            return (
                argument(position[source.node])
                if source.node in position
                else Output(twin[source.node], source.port)
            )

        def signals(source: int) -> tuple[int, ...]:
            """A ControlTrigger is live even where the function would not have run."""
            if source not in twin:
                return anchors
            return (twin[source], *(anchors if graph[source].op == "ControlTrigger" else ()))

        def controls(node: Node) -> tuple[int, ...]:
            sources = (new for src in node.controls for new in signals(src))
            return tuple(dict.fromkeys(sources)) if node.producers() else anchors

        bindings = _bindings(function, ref)
        inputs = {node.id: tuple(map(value, node.inputs)) for node in body}
        for node in body:
            attrs = _bound(node.attrs, bindings)
            if node.op in kinds.ENTER:
                attrs = attrs.updated(frame_name=frame_name(node.attr("frame_name", "")))
            name, device = (
                graph.unique_name(prefix + node.name, caller.function),
                node.device or caller.device,
            )
            edges = (inputs[node.id], controls(node))
            made = Node(
                twin[node.id], name, node.op, *edges, device, attrs, caller.function, (node.id, caller.id)
            )
            if node.output_names and caller.function:  # Only the file can name an unknown op's outputs.
                made = made._replace(output_names=node.output_names)
            graph.put(made.id, made)
        names = {node.name: graph[twin[node.id]].name for node in body}
        made = [retarget(graph, graph[twin[node.id]], names.get) for node in body]
        scope = Scope(is_mixed=True) if self.obstacles.has_switches(ref.name) else Scope(anchor)
        self.copies += [(node, scope) for node in made]
        results = [value(graph[result].inputs[0]) for result in function.results]
        effects = [new for r in function.control_results for src in graph[r].controls for new in signals(src)]
        effects += [twin[effect] for effect in self.obstacles.loose_effects(caller, ref.name)]
        template = "{} would have run ‘{}’, so its body of {} is copied in."
        self.ctx.step(template, caller, ref.name, counted(len(body), "node"), made, kind="inline")
        return Copy(results, effects)

    def finish(self, results: list[Output], controls: Iterable[int]) -> None:
        """The node keeps its name and its readers, and only hands on the results."""
        graph, node = self.ctx.graph, self.node
        dtypes = tuple(port.dtype for port in output_ports(graph, node) or ())
        op = "IdentityN" if len(results) > 1 else "Identity" if results else "NoOp"
        attrs = {name: node.attrs[name] for name in _STILL_TRUE_OF_THE_OUTPUTS if name in node.attrs}
        if results:
            attrs["T"] = dtypes if len(results) > 1 else dtypes[0]
        edges = {"inputs": results, "controls": dict.fromkeys(controls), "control_slots": ()}
        done = graph.update(node, op=op, attrs=attrs, output_names=(), **edges)
        template = "{} stays as {} that waits for the copy, so its readers and its name need not change."
        self.ctx.step(template, done, f"an {op}" if results else "a NoOp", done.in_edges(), kind="replace")


def _is_switched(graph: Graph, node: Node) -> bool:
    """Whether a node is a Switch, or the Identity by which a branch reads one."""
    source = (
        graph[node.inputs[0].node] if node.op == "Identity" and node.inputs and not node.controls else node
    )
    return source.op in kinds.ANY_SWITCH


def frame_names_in(graph: Graph, function: str) -> dict[str, int]:
    return {node.attr("frame_name", ""): 0 for node in graph.nodes(function) if node.op in kinds.ENTER}


def inline_call(call: Expansion) -> None:
    graph, node = call.ctx.graph, call.node
    [ref] = functions_of(graph, node)
    awaited = call.awaited(node.inputs)
    outer = [] if call.scope.anchor is None else [call.scope.anchor]
    start = call.join("start", [*awaited, *outer])

    def argument(index: int) -> Output:
        value = node.inputs[index]
        if not awaited and not output_type(graph, value).is_ref:
            return value
        return call.forward(graph[graph.functions[ref.name].arguments[index]].name, value, start).out()

    copy = call.copy(ref, "", argument, start[0] if start else None)
    call.finish(copy.results, copy.effects if copy.effects or copy.results else start)


def _bindings(function: Function, ref: FunctionRef) -> dict[str, Any]:
    """The value of each attribute of a generic function: the caller's, or else its default."""
    declared = () if function.source is None else function.source.signature.attr
    defaults = {attr.name: decode(attr.default_value) for attr in declared if attr.HasField("default_value")}
    return defaults | dict(ref.attrs)


def _bound(attrs: Attrs, bindings: dict[str, Any]) -> Attrs:
    """With each attribute of a generic function replaced by the caller's value for it."""

    def bind(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(bind, value))
        if isinstance(value, FunctionRef):
            return FunctionRef(value.name, tuple((key, bind(item)) for key, item in value.attrs))
        return bindings.get(value.name, value) if isinstance(value, AttrPlaceholder) else value

    if not bindings:
        return attrs
    return attrs.updated(**{name: new for name, old in attrs.items() if (new := bind(old)) != old})
