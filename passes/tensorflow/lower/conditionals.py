"""If and Case to Switch and Merge."""

from functools import cache

from ....dialects.tensorflow import kinds
from ....graph import Node, Output
from ....graph.dtypes import BOOL, INT32
from ....graph.wording import NodeRef
from .inlining import Copy, Expansion
from .obstacles import functions_of


def lower_conditional(cond: Expansion) -> None:
    ctx, node = cond.ctx, cond.node
    branches = functions_of(ctx.graph, node)
    is_if = node.op in kinds.IF
    labels = ["else", "then"] if is_if else [f"case{port}" for port in range(len(branches))]
    selector, *arguments = node.inputs
    if is_if:
        selector = cond.as_boolean(selector)
    if awaited := cond.awaited(arguments):
        selector = cond.forward("start", selector, awaited).out()
        template = "{} holds back the choice, because no branch may begin before all the inputs of {} are in."
        ctx.step(template, selector, node, kind="wait")

    @cache
    def switch(value: Output) -> Node:
        op, attrs = ("Switch", {}) if is_if else ("_SwitchN", {"num_outs": len(branches)})
        added = cond.add("Switch", op, [value, selector], (), T=cond.type_of(value), **attrs)
        ctx.step(
            "{} sends {} to the branch that {} chooses, and no other.", added, value, selector, kind="switch"
        )
        return added

    def copy_branch(port: int) -> tuple[Node, Copy]:
        pivot = cond.forward(f"pivot_{labels[port]}", switch(selector).out(port))
        template = "{} is live only in the {} branch, so that branch's constants can hang on it."
        ctx.step(template, pivot, labels[port], kind="pivot")

        def argument(index: int) -> Output:
            """Grappler loses the port of a Switch that some ops read directly, as in `x + x`."""
            name = ctx.graph[ctx.graph.functions[branches[port].name].arguments[index]].name
            return cond.forward(f"{labels[port]}/{name}", switch(arguments[index]).out(port)).out()

        return pivot, cond.copy(branches[port], f"{labels[port]}/", argument, pivot.id)

    ports = (kinds.TRUE_PORT, kinds.FALSE_PORT) if is_if else range(len(branches))
    copies = [copy_branch(port) for port in ports]
    results = []
    for values in zip(*(copy.results for _, copy in copies), strict=True):
        merge = cond.add("Merge", "Merge", values, T=cond.type_of(values[0]), N=len(values))
        ctx.step("{} takes whichever of {} is live.", merge, values, kind="merge")
        results.append(merge.out())
    if results and not any(copy.effects for _, copy in copies):
        cond.finish(results, ())
        return
    # A Merge ignores dead control inputs, so each branch reports by a value that it has finished.
    ends = [cond.forward("finished", p.out(), copy.effects) if copy.effects else p for p, copy in copies]
    dtype = BOOL if is_if else INT32
    done = cond.add("branch_executed", "Merge", [end.out() for end in ends], T=dtype, N=len(ends))
    template = "{} fires once the branch taken has had its side effects, which reach no result."
    ctx.step(template, done, [NodeRef(effect) for _, copy in copies for effect in copy.effects], kind="merge")
    cond.finish(results, [done.id])
