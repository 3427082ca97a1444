"""Edges that cannot be cut, because they carry a token in only some of a loop's iterations.

A Recv waits in every iteration, but a non-constant Enter delivers only to the first, and a NextIteration to
all but the first. `colocate` puts each beside one consumer. If others are elsewhere, each of their devices
gets a copy, and the edge into the copy is cut instead.
"""

from ....dialects.tensorflow import kinds
from ....graph import Edge, Node, Output
from ....graph.devices import Device
from ....graph.wording import NodeRef
from ...engine import Context, Refusal
from .survey import Survey


def is_invariant(node: Node) -> bool:
    return node.op in kinds.ENTER and node.attr("is_constant", False)


def keep_entries_local(ctx: Context, survey: Survey) -> None:
    graph = ctx.graph
    copies: dict[tuple[int, Device], Node] = {}
    pending = list(survey.crossings)
    for edge in pending:
        source = graph[edge.src]
        if not _skips_iterations(source) or source.id not in survey.frames.of or edge not in survey.crossings:
            continue
        device = survey.locations[edge.dst]
        if source.op.startswith("Ref"):
            template = (
                "{} hands a reference to {} on {}, and references cannot cross devices; run `place` first."
            )
            raise Refusal(template, source, NodeRef(edge.dst), device, code="reference-crosses-devices")
        if (source.id, device) not in copies:
            site = survey.frames.of[source.id], device
            wiring = source.inputs, source.controls, [source.id]
            copy = survey.add(graph, site, source.name, source.op, source.attrs.without("_class"), *wiring)
            copies[source.id, device] = copy
            pending += copy.in_edges()
        _read_from(ctx, survey, edge, copies[source.id, device])


def _skips_iterations(node: Node) -> bool:
    return node.op in kinds.NEXT_ITERATION or (node.op in kinds.ENTER and not is_invariant(node))


def _read_from(ctx: Context, survey: Survey, edge: Edge, copy: Node) -> None:
    user = ctx.graph[edge.dst]
    inputs = [Output(copy.id, port) if src == edge.src else Output(src, port) for src, port in user.inputs]
    controls = [copy.id if src == edge.src else src for src in user.controls]
    survey.update(ctx.graph, user, inputs=inputs, controls=controls)
    template = (
        "{} reads the copy {} on its own device, because {} skips iterations in which a Recv would wait."
    )
    ctx.step(template, user, copy, NodeRef(edge.src), kind="copy")
