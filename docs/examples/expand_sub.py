"""passlens model.pb --plugin expand_sub.py -p expand-sub"""

import passlens

SIGNED = ("float16", "float32", "float64", "int32", "int64")


@passlens.rewrite("expand-sub")
def expand_sub(ctx: passlens.Context, scope: str = "") -> None:
    """Rewrite `a - b` as `a + -b`, for the nodes whose names start with `scope`."""
    graph = ctx.graph
    negations = ctx.table("Negation made for each Sub", value="node")
    for sub in graph.nodes():
        if sub.op != "Sub" or not sub.name.startswith(scope):
            continue
        if str(sub.attrs["T"]) not in SIGNED:
            ctx.report("warning", "unsigned", "{} stays, because its type has no negation.", sub)
            continue
        a, b = sub.inputs
        neg = graph.add(f"{sub.name}/neg", "Neg", [b], attrs={"T": sub.attrs["T"]}, origins=[sub.id])
        graph.update(sub, op="AddV2", inputs=[a, neg.out()])
        negations[sub.id] = neg.id
        ctx.step("{} subtracted {}, so now it adds {}.", sub, b, neg, kind="expand")
