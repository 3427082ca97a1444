"""Variables to constants, with the values in the checkpoint beside the file.

1. What the outputs do not need is removed, as by `keep-outputs`: the saver, initializers, training steps.
2. Each variable becomes a Const of the same name. All that handed on its reference or its handle, through
   branches, loops and functions, hands on the value, and each read becomes the same op on a value.
3. An update that the outputs only wait for, such as a moving average, is dropped if a training flag guards
   it or if `drop_updates` is set. Each drop is reported.

A variable stays, with a warning, if the checkpoint lacks it, if the same run reads what an update wrote, or
if an op needs the variable itself. Linear, for each update.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

from ....dialects.ports import input_ports, output_type
from ....dialects.tensorflow import constant_attrs, kinds
from ....dialects.tensorflow.storage import ANONYMOUS
from ....graph import TOP, Edge, Graph, Node, Output
from ....graph.dtypes import BOOL, RESOURCE, UNKNOWN, DType
from ....graph.node import RESULT
from ....graph.reach import reach
from ....graph.values import Shape
from ...engine import Assumptions, Context, Refusal, rewrite
from ..colocation_names import mend_colocation
from ..forwarding import Forwarding, retype
from ..keep_outputs import Outputs, keep_outputs
from ..pivots import signal_of
from ..repair.frozen import READS_ON_VALUES, read_frozen_variables_by_value
from ..training_flags import TrainingFlag, is_update, training_flags
from .updates import drop_update, observers

if TYPE_CHECKING:
    import numpy as np

_ASKS_IF_INITIALIZED = ("VarIsInitializedOp", "IsVariableInitialized")
_Storage = tuple[str, str]


@dataclass
class _Group:
    """Variables that are frozen together or not at all, since they share storage or a path."""

    variables: list[Node]
    aliases: set[Output]
    """The references or handles to them."""
    uses: list[Edge]
    updates: list[Node] = field(default_factory=list)


@rewrite("freeze", assumes=lambda outputs=(), **_: Assumptions(fetches=outputs), is_fix=True)
def freeze(
    ctx: Context,
    outputs: Outputs = (),
    drop_updates: Annotated[bool, "also freeze the variables that every run updates"] = False,
) -> None:
    """Turn each variable into a constant, with its value from the checkpoint."""
    graph = ctx.graph
    if not _variables(graph):
        ctx.step("The graph has no variable, so there is nothing to freeze.")
        return
    keep_outputs(ctx, outputs)
    if _variables(graph):
        _Freezing(ctx, _stored_values(ctx), drop_updates).run()
    mend_colocation(ctx)


def _variables(graph: Graph) -> list[Node]:
    return [node for node in graph.all_nodes() if node.op in kinds.VARIABLE]


def _storage(variable: Node) -> _Storage:
    """Equal for nodes that declare the same variable, as one in a function may."""
    shared = variable.attr("shared_name", "")
    return variable.attr("container", ""), variable.name if shared in ("", ANONYMOUS) else shared


def _stored_values(ctx: Context) -> "Mapping[_Storage, np.ndarray]":
    from ....runtime.frameworks.checkpoints import variable_values

    graph = ctx.before
    if graph.info.checkpoint is None:
        template = (
            "No checkpoint came with this graph, so there are no values for {}. Open the SavedModel's "
            "folder, or the .meta that lies beside its .index and .data files."
        )
        raise Refusal(template, _variables(ctx.graph), code="no-checkpoint")
    values = variable_values(graph, lambda: ctx.progress(0, 1))
    return {_storage(node): values[node.name] for node in graph.nodes(TOP) if node.name in values}


class _Freezing:
    def __init__(self, ctx: Context, values: "Mapping[_Storage, np.ndarray]", drop_updates: bool) -> None:
        self.ctx, self.graph, self.values, self.drop_updates = ctx, ctx.graph, values, drop_updates
        self.forwarding = Forwarding(self.graph)
        self.flags = training_flags(self.graph)
        self.flag_of = {node.id: flag for flag in self.flags for node in flag.guarded}

    def run(self) -> None:
        ctx, groups, frozen = self.ctx, list(self.groups()), list[_Group]()
        observer_of = observers(self.graph, self.reads_by_update(groups))
        for group in groups:
            if obstacle := next(self.obstacles(group, observer_of), None):
                clause, *args = obstacle
                template = f"{{}} stays a variable, because {clause}."
                ctx.report("warning", "variable-left", template, group.variables, *args)
            else:
                frozen.append(group)
        for group in frozen:
            self.make_constant(group)
        self.drop([update for group in frozen for update in group.updates])
        with ctx.phase("Make the readers take values."):
            read_frozen_variables_by_value(ctx)

    def groups(self) -> Iterator[_Group]:
        graph, namesakes, grouped = self.graph, defaultdict(list), set[Output]()
        for variable in _variables(graph):
            namesakes[_storage(variable)].append(variable.out())

        def aliases(value: Output) -> Iterator[Output]:
            if (node := graph[value.node]).op in kinds.VARIABLE:
                yield from namesakes[_storage(node)]
            for other in self.forwarding.neighbours(value):
                is_result = graph[other.node].op == RESULT
                dtype = graph[other.node].attr("T", UNKNOWN) if is_result else output_type(graph, other)
                if dtype.is_ref or dtype == RESOURCE:
                    yield other

        for variable in _variables(graph):
            if variable.out() not in grouped:
                found = reach([variable.out()], aliases)
                grouped |= found
                variables = [graph[v.node] for v in sorted(found) if graph[v.node].op in kinds.VARIABLE]
                uses = self.forwarding.uses(found)
                users = [graph[user] for user in dict.fromkeys(e.dst for e in uses if self.needs_variable(e))]
                yield _Group(variables, found, uses, [user for user in users if is_update(graph, user)])

    def needs_variable(self, use: Edge) -> bool:
        ports = input_ports(self.graph, self.graph[use.dst]) or ()
        takes_reference = use.dst_port < len(ports) and ports[use.dst_port].dtype.is_ref
        return takes_reference or output_type(self.graph, use.source) == RESOURCE

    def obstacles(self, group: _Group, observer_of: Mapping[int, Node]) -> Iterator[tuple[Any, ...]]:
        graph, updates = self.graph, {update.id for update in group.updates}
        for variable in group.variables:
            value, shape = self.values.get(_storage(variable)), variable.attr("shape", Shape(None))
            if value is None:
                yield ("the checkpoint has no value for {}", variable)
            elif shape.dims and not shape.allows(value.shape):
                clause = "{} has the shape {}, and its value in the checkpoint {}"
                yield clause, variable, shape, Shape(value.shape)
        if len({_dtype(variable) for variable in group.variables}) > 1:
            yield ("they have different types, and go the same way",)
        for origin in self.forwarding.origins(group.aliases):
            if graph[origin.node].op not in kinds.VARIABLE:
                yield ("{} can take its place", origin)
        for user in (graph[use.dst] for use in group.uses if self.needs_variable(use)):
            if user.id not in updates and user.op not in (*READS_ON_VALUES, *_ASKS_IF_INITIALIZED):
                yield ("{} needs the variable itself", user)
        for update in group.updates:
            if reader := observer_of.get(update.id):
                yield ("{} writes to it, and the outputs depend on that through {}", update, reader)
            if not (self.drop_updates or update.id in self.flag_of):
                yield ("{} writes to it for the next run; drop_updates=true freezes it all the same", update)

    def reads_by_update(self, groups: list[_Group]) -> dict[int, set[int]]:
        """An update such as ApplyAdam writes to several groups."""
        found: dict[int, set[int]] = defaultdict(set)
        for group in (group for group in groups if group.updates):
            reads = self.reads(group) - {update.id for update in group.updates}
            for update in group.updates:
                found[update.id] |= reads
        return found

    def reads(self, group: _Group) -> set[int]:
        """A reference that was handed on as a value still shares its memory with the variable."""
        copies = reach(group.aliases, self.forwarding.onward)
        identities = {each.node for each in copies - group.aliases if self.graph[each.node].op == "Identity"}
        return identities | {use.dst for use in self.forwarding.uses(copies)}

    def make_constant(self, group: _Group) -> None:
        graph, dtype = self.graph, _dtype(group.variables[0])
        retype(graph, group.aliases, dtype)
        for variable in group.variables:
            value = self.values[_storage(variable)]
            constant = graph.update(variable, op="Const", attrs=constant_attrs(value, dtype))
            template = "{} becomes a constant, with its {}{} value from the checkpoint."
            self.ctx.step(template, constant, dtype, Shape(value.shape), kind="freeze")
        for test in (graph[use.dst] for use in group.uses if graph[use.dst].op in _ASKS_IF_INITIALIZED):
            controls = dict.fromkeys((*test.controls, signal_of(graph, test.inputs[0]).id))
            graph.update(test, op="Const", inputs=(), controls=controls, attrs=constant_attrs(True, BOOL))
            self.ctx.step("A constant is always initialised, so {} is true.", test, kind="freeze")

    def drop(self, updates: list[Node]) -> None:
        by_flag: dict[int | None, list[Node]] = defaultdict(list)
        guarded: dict[int | None, TrainingFlag] = {flag.node.id: flag for flag in self.flags}
        for update in {update.id: update for update in updates}.values():
            flag = self.flag_of.get(update.id)
            by_flag[flag and flag.node.id].append(drop_update(self.graph, update))
        for key, dropped in by_flag.items():
            if flag := guarded.get(key):
                template = (
                    "A constant cannot be written, so {} no longer update anything when {} is {}. "
                    "To remove that branch, put {} before this pass."
                )
                args = (dropped, flag.node, str(flag.trains_when).lower(), flag.command)
                self.ctx.report("note" if self.drop_updates else "warning", "update-dropped", template, *args)
            else:
                template = "As asked, {} no longer update anything, so every run is like the first."
                self.ctx.report("note", "update-dropped", template, dropped)


def _dtype(variable: Node) -> DType:
    return variable.attr("dtype", UNKNOWN).base
