"""Routes control edges around constants, after GraphEngine, where a constant is no task and cannot wait.

Each control input of a constant becomes a control input of each of its consumers, by data or by control.
The constant keeps its outgoing edges. A chain hands its edges all the way on, whatever the order of the file.

In TensorFlow a control input also gives a constant its frame and its deadness, so the guard leaves one that:

1. is in a loop, or has no sound frame (with `partial`, all but one of its edges still move);
2. feeds a Merge, which ignores dead control inputs, or a Send, which does not transmit them;
3. is fetched or fed, is a function's result, or has no consumer to take the edges.

A GraphEngine graph has no Switch, Merge or frame left by this stage, and gets the rule without the guard.
Each node is edited once, so the time is linear in the edges removed and added.
"""

from dataclasses import dataclass, field
from typing import Annotated

from ...dialects.tensorflow import kinds
from ...graph import CONTROL, Edge, Graph, Node, limits
from ...graph.node import MISSING, RESULT
from ...graph.wording import refs
from ..engine import Context, rewrite
from .cond_states.flow import fed_nodes
from .frames import frames_of

_Sources = dict[int, tuple[int, ...]]
"""Some of the control inputs of each of some nodes."""

_GRAPHENGINE_CONST = frozenset({"Const", "Constant"})
_IN_LOOP = "it would fall out of its loop, and its consumers would have inputs from two frames"


@dataclass
class EdgeTransfer:
    moved: list[int] = field(default_factory=list)
    kept: dict[int, str] = field(default_factory=dict)
    """The constants that the guard left, with what would have happened."""


@rewrite("transfer-control-edges", dialects=("tensorflow", "graphengine"), highlight="constants")
def transfer_control_edges(
    ctx: Context,
    guard: Annotated[bool, "Leave the constants for which the move would change the results"] = True,
    partial: Annotated[bool, "Let a constant in a loop keep one control input, and move the rest"] = False,
) -> EdgeTransfer:
    """Move each constant's control inputs on to its consumers, where that keeps the results."""
    found = EdgeTransfer()
    with ctx.phase("Judge each constant that has control inputs."):
        leaving = _judge(ctx, found, guard, partial)
    with ctx.phase("Move the edges."):
        _move(ctx, found, leaving)
    return found


def _judge(ctx: Context, found: EdgeTransfer, guard: bool, partial: bool) -> _Sources:
    """The control inputs that each constant is to give up."""
    graph, leaving = ctx.graph, {}
    is_tensorflow = graph.info.dialect == "tensorflow"
    ops = kinds.CONST if is_tensorflow else _GRAPHENGINE_CONST
    named = graph.nodes_named(graph.info.wanted()) | fed_nodes(graph)
    verdicts = ctx.table("Verdict on each constant", badge="verdict")
    for const in (node for node in graph.all_nodes() if node.op in ops and node.controls):
        sources = tuple(dict.fromkeys(const.controls))
        hazard = _hazard(graph, const, named) if is_tensorflow else None
        if hazard is None:
            verdicts[const.id], leaving[const.id] = "move", sources
            why = "its consumers can wait for {} just as well" if is_tensorflow else "it cannot wait for {}"
            ctx.step(
                "{} can give up its control inputs, because " + why + ".",
                const,
                refs(sources),
                kind="verdict",
            )
        elif not guard and not _is_result(graph, const):
            verdicts[const.id], leaving[const.id] = "move, unsafely", sources
            template = "The guard is off, so {} gives up its control inputs, although without them "
            ctx.report("note", "unsafe-transfer", template + hazard[0] + ".", const, *hazard[1:])
        elif partial and hazard[0] == _IN_LOOP and len(sources) > 1:
            verdicts[const.id], leaving[const.id] = "keep one", sources[1:]
            template = "{} keeps its control input from {}, to stay in its loop, and gives up the rest."
            ctx.report("note", "constant-kept", template, const, refs(sources[:1]))
        else:
            verdicts[const.id] = "keep"
            template = "{} keeps its control inputs, because without them " + hazard[0] + "."
            ctx.report("note", "constant-kept", template, const, *hazard[1:])
            found.kept[const.id] = ctx.problems[-1].message
    return leaving


def _hazard(graph: Graph, const: Node, named: set[int]) -> tuple[str] | tuple[str, Node] | None:
    """What would go wrong if `const` lost its control inputs, as a template and its arguments."""
    users = graph.consumers(const)
    if const.id in named:
        return ("a run that fetches or feeds it would not do the same work",)
    if not users:
        return ("nothing would wait for them, since it has no consumer to take them",)
    for user in users:
        if user.op in kinds.MERGE:
            return "it would always be live, and {} could take the wrong branch's value", user
        if user.op in kinds.SEND and const.out() in user.inputs:
            return "{} would send a live value from a branch that is not taken", user
        if user.op == RESULT:
            return "they would be lost, since the result {} cannot have control inputs", user
    frame = frames_of(graph).of.get(const.id)
    if frame is None or any(graph[src].op == MISSING for src in const.controls):
        return ("a fault would spread: one of them is missing, or no frame reaches it",)
    return (_IN_LOOP,) if frame.parent else None


def _is_result(graph: Graph, const: Node) -> bool:
    """No file could hold the outcome of moving its edges, guard or no guard."""
    return any(user.op == RESULT for user in graph.consumers(const))


def _move(ctx: Context, found: EdgeTransfer, leaving: _Sources) -> None:
    graph = ctx.graph
    given_up = ctx.table("Control inputs given up", value="nodes")
    taken_on = ctx.table("Control inputs taken on", value="nodes")
    served: set[int] = set()
    added = 0

    def release(const_id: int) -> None:
        sources = leaving[const_id]
        gone = set(sources)
        const = graph.update(const_id, controls=[src for src in graph[const_id].controls if src not in gone])
        given_up[const_id] = sources
        found.moved.append(const_id)
        template = "{} no longer waits for {}, since that is now up to its consumers."
        ctx.step(template, const, refs(sources), kind="release")

    # An edge from one constant to another, which gives it up, leads on to the consumers of the second.
    chained = {(src, const) for const, sources in leaving.items() for src in sources if src in leaving}
    upstream = {src for src, _ in chained}
    for const_id, users in [(const_id, graph.consumer_ids(const_id)) for const_id in leaving]:
        for user in users:
            if user not in served and (const_id, user) not in chained:
                served.add(user)
                added += _inherit(ctx, graph[user], leaving, taken_on)
                limits.NODES.check(added, "the number of new control edges")
        if const_id not in upstream:
            release(const_id)
    for const_id in sorted(upstream):
        release(const_id)


def _inherit(ctx: Context, user: Node, leaving: _Sources, taken_on: _Sources) -> int:
    """Give `user` all that it waited for by way of constants, in one edit. Returns how many edges are new."""
    own = set(leaving.get(user.id, ()))
    direct = [src for src in dict.fromkeys(user.producers()) if src in leaving and src not in own]
    consts, inherited = list(direct), {}
    for const in consts:
        for source in leaving[const]:
            if source not in inherited:
                inherited[source] = None
                consts += [source] * (source in leaving)
    present = set(user.controls)
    edges = [Edge(src, CONTROL, user.id, CONTROL) for src in inherited if src not in present]
    ctx.graph.add_controls(user, inherited)
    if edges:
        taken_on[user.id] = tuple(edge.src for edge in edges)
        template = "{} now waits for {} itself, as it did by way of {}."
        ctx.step(template, user, refs(taken_on[user.id]), refs(direct), edges, kind="transfer")
    else:
        ctx.step("{} already waits for {}, so it needs no new edge.", user, refs(inherited), kind="transfer")
    return len(edges)
