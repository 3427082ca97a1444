"""passlens model.pb --plugin drop_identities.py -p drop-identities"""

import passlens


@passlens.rewrite("drop-identities")
def drop_identities(ctx: passlens.Context, keep: str = "out") -> None:
    """Remove each Identity that only passes a value on, unless its name starts with `keep`."""
    graph = ctx.graph
    for node in graph.nodes():
        node = graph[node]  # An earlier turn may have changed its input.
        if node.op != "Identity" or node.name.startswith(keep):
            continue
        [source] = node.inputs
        edges = node.in_edges() + graph.out_edges(node)
        if any(edge.is_control for edge in edges) or len(edges) == 1 or "Variable" in graph[source.node].op:
            ctx.step("{} stays, because it is a result, a read, or part of an ordering.", node, kind="keep")
            continue
        graph.redirect({node.out(): source})
        graph.remove(node)
        ctx.step("{} only passes on {}, so its readers now read that.", node, source, kind="remove")
