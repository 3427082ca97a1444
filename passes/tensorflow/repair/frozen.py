"""Freezing replaces a variable with a Const, and leaves its readers expecting a reference or a resource.

The value's type is carried forward through the ops that only hand it on, and each read becomes the same
op on a value. A write to a frozen variable has no meaning. One under a predicate is left for `pin`,
which takes the rest of the training branch with it. One that always runs is dropped, unless the same run
reads what it wrote.
"""

from ....dialects.ports import input_ports, output_ports
from ....dialects.tensorflow import constant_attrs, kinds
from ....dialects.tensorflow.effects import UPDATE_PREFIXES
from ....graph import TOP, Graph, Node, Output
from ....graph.dtypes import INT32, RESOURCE, DType
from ....graph.reach import reach
from ...engine import Context
from ..check.ports import HAND_ON, comes_from_constant
from ..cond_states import cond_states_of
from ..freeze.updates import drop_update, observers
from ..pivots import beside, signal_of
from ..training_flags import is_update

READS_ON_VALUES = {
    "ReadVariableOp": "Identity",
    "VariableShape": "Shape",
    "ResourceGather": "GatherV2",
    "ResourceGatherNd": "GatherNd",
}


def read_frozen_variables_by_value(ctx: Context) -> None:
    graph = ctx.graph
    pending = [
        node.id for node in reversed(graph.all_nodes()) if node.op in HAND_ON or node.op in READS_ON_VALUES
    ]
    while pending:
        node = graph[pending.pop()]
        if not node.inputs:
            continue
        if node.op in READS_ON_VALUES:
            _read_by_value(ctx, node)
        elif node.op in HAND_ON and _hand_on_by_value(ctx, node):
            pending += [consumer.id for consumer in graph.consumers(node)]


def drop_frozen_updates(ctx: Context) -> None:
    graph = ctx.graph
    targets = {node.id: written for node in graph.nodes(TOP) if (written := _constants_written(graph, node))}
    if not targets:
        return
    states, fetched = cond_states_of(graph), graph.nodes_named(graph.info.wanted())
    reads = {
        update: _readers(graph, written) - targets.keys()
        for update, written in targets.items()
        if graph.has_consumers(update) and update not in fetched and not states.of[update].conditions
    }
    for update in sorted(reads.keys() - observers(graph, reads).keys()):
        template = (
            "{} wrote to {}, which is frozen. No output of the same run depends on that, so the update "
            "is dropped, and every run is like the first."
        )
        ctx.report("note", "update-dropped", template, drop_update(graph, graph[update]), targets[update])


def _constants_written(graph: Graph, node: Node) -> list[Output]:
    """What an update writes to, if all of that is frozen. A write to a real variable must not be lost."""
    if not (node.op.startswith(UPDATE_PREFIXES) and is_update(graph, node)):
        return []
    ports = zip(input_ports(graph, node) or (), node.inputs, strict=False)
    written = [value for port, value in ports if port.dtype.is_ref or port.dtype == RESOURCE]
    return written if all(comes_from_constant(graph, value) for value in written) else []


def _readers(graph: Graph, values: list[Output]) -> set[int]:
    """The nodes that read the constants behind these values, or any copy of them."""

    def neighbours(node_id: int) -> list[int]:
        node = graph[node_id]
        sources = [source.node for source in node.inputs[:1] if node.op in HAND_ON]
        return sources + [e.dst for e in graph.uses(node_id) if not e.dst_port and graph[e.dst].op in HAND_ON]

    copies = reach((value.node for value in values), neighbours)
    return {use.dst for copy in copies for use in graph.uses(copy) if not use.is_control}


def _frozen_type(ctx: Context, node: Node) -> DType | None:
    """The type of a plain value that reaches the node where its variable should."""
    for source in node.inputs if node.op in kinds.MERGE else node.inputs[:1]:
        # Not `output_type`, which would go by the other readers of an unknown op.
        ports = output_ports(ctx.graph, ctx.graph[source.node]) or ()
        dtype = ports[source.port].dtype if source.port < len(ports) else None
        if dtype and not dtype.is_ref and dtype != RESOURCE:
            return dtype
    return None


def _hand_on_by_value(ctx: Context, node: Node) -> bool:
    takes_resource = node.attrs.get("T") == RESOURCE
    if not (takes_resource or node.op.startswith("Ref")) or not (dtype := _frozen_type(ctx, node)):
        return False
    if takes_resource:
        changed = ctx.graph.update(
            node, attrs=node.attrs.updated(T=dtype).without("_output_shapes", "_handle_data")
        )
        template = "{} gets a {} value where there was a resource, so it hands on that type."
        ctx.step(template, changed, dtype, node.in_edges()[0], kind="frozen")
    else:
        changed = ctx.graph.update(node, op=node.op.removeprefix("Ref"))
        template = "{} gets a value where there was a reference, so the {} becomes a plain {}."
        ctx.step(template, changed, node.op, changed.op, node.in_edges()[0], kind="frozen")
    return True


def _read_by_value(ctx: Context, read: Node) -> None:
    graph = ctx.graph
    if not (dtype := _frozen_type(ctx, read)):
        return
    op, inputs = READS_ON_VALUES[read.op], list(read.inputs)
    type_attr = "Tparams" if op.startswith("Gather") else "T"
    attrs = read.attrs.without("dtype", "validate_indices").updated(**{type_attr: dtype})
    if op == "GatherV2":
        if len(inputs) != 2:
            return
        # The axis has to be in the reader's frame and branch, where converters look for it.
        anchor = signal_of(graph, inputs[1]).id
        axis_attrs = constant_attrs(read.attr("batch_dims", 0), INT32)
        axis = graph.add(f"{read.name}/axis", "Const", (), [anchor], attrs=axis_attrs, **beside(read))
        inputs, attrs = [*inputs, axis.out()], attrs.updated(Taxis=INT32)
    changed = graph.update(read, op=op, inputs=inputs, attrs=attrs)
    template = "{} gets the variable's value, not its handle, so the {} becomes {}."
    ctx.step(template, changed, read.op, op, changed.in_edges()[0], kind="frozen")
