"""Touches everything that docs/writing-a-pass.md offered a plug-in."""

from typing import Annotated, Literal

import passlens


@passlens.analysis("count-ops")
def count_ops(ctx: passlens.Context, ops: tuple[str, ...] = ("Switch",)) -> dict:
    """Count some ops in every body."""
    graph = ctx.graph
    counts = ctx.table("Count", key="value", value="value")
    seen = ctx.stack("Seen", value="node")
    for function in graph.bodies():
        for node in graph.nodes(function=function):
            assert node.function == function and isinstance(node.device, str)
            if node.op in ops and not node.is_implicit:
                counts[node.op] = counts.get(node.op, 0) + 1
                seen.append(node.id)
                assert graph[node] == graph[node.id] == graph.find(node.name) or function
                for edge in (*node.in_edges(), *graph.out_edges(node)):
                    src, src_port, dst, _ = edge
                    assert node.id in (src, dst) and edge.is_control == (src_port < 0)
    return dict(counts)


@passlens.rewrite("tap")
def tap(
    ctx: passlens.Context,
    tensor: Annotated[str, "The tensor to put a node after."],
    op: Literal["Identity", "Neg"] = "Identity",
    times: int = 1,
    weight: float = 0.5,
    loud: bool = False,
) -> None:
    """Put nodes between a tensor and its readers."""
    graph = ctx.graph
    if times < 1:
        raise passlens.Refusal("{} is too few.", times)
    source = graph.tensor(tensor)
    assert source == passlens.Output(source.node, source.port)
    producer, made = graph[source.node], ctx.table("Made for", value="node", badge="tap")
    assert graph.consumers(producer)
    with ctx.phase("Tap {}.", source):
        for done in range(times):
            ctx.progress(done, times)
            attrs = {"T": producer.attrs["dtype"]}
            new = graph.add("tap", op, [], [], device="", attrs=attrs, function="", origins=[producer.id])
            graph.redirect({source: new.out(port=0)})
            graph.update(new, inputs=[new.out()], attrs=new.attrs.updated(_weight=weight))
            graph.set_input(new, 0, source)
            graph.add_controls(new, [producer.id])
            assert graph[new].controls == (producer.id,) and graph[new].inputs == (source,)
            graph.remove(graph.add("spare", "NoOp"))
            made[producer.id] = new.id
            ctx.step("{} now comes through {}.", source, new, kind="tap")
    if loud:
        ctx.report("note", "tapped", "{} is tapped.", producer)


@passlens.register_kernel("Cube")
def cube(attrs, x):
    return x**3
