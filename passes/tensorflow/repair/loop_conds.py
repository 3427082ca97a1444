"""A LoopCond only marks a loop's test, so where the test is plain, so is the one LoopCond."""

from ....graph import CONTROL, Output
from ...engine import Context
from ..check.loop_parts import lacks_loop_cond, loop_switches
from ..frames import Frame, frames_of
from ..pivots import beside


def mend_loop_conds(ctx: Context) -> None:
    frames = frames_of(ctx.graph)
    doubled = {frames.of[problem.nodes[0]] for problem in frames.problems if problem.code == "two-loop-conds"}
    for frame in frames.loops:
        if frame in doubled:
            _keep_first(ctx, frame)
        elif lacks_loop_cond(ctx.graph, frame):
            _add_loop_cond(ctx, frame)


def _keep_first(ctx: Context, frame: Frame) -> None:
    graph = ctx.graph
    first, *others = (graph[node_id] for node_id in frame.loop_conds)
    if any(other.producers() != first.producers() or other.inputs != first.inputs for other in others):
        return
    if any(graph.ports_read(other) - {0, CONTROL} for other in others):
        return  # An output that does not exist has nowhere to be redirected to.
    graph.redirect({Output(other.id, port): first.out(port) for other in others for port in (0, CONTROL)})
    for other in others:
        graph.remove(other)
    ctx.step(
        "{} read the same test as {}, so that one now drives all of {}.",
        others,
        first,
        frame,
        kind="loop-cond",
    )


def _add_loop_cond(ctx: Context, frame: Frame) -> None:
    graph = ctx.graph
    switches = loop_switches(graph, frame)
    if len({switch.inputs[1] for switch in switches}) != 1:
        return
    test = switches[0].inputs[1]
    source = graph[test.node]
    loop_cond = graph.add(f"{source.name}/LoopCond", "LoopCond", [test], **beside(source))
    for switch in switches:
        graph.set_input(switch, 1, loop_cond.out())
    template = "Every Switch of {} reads {}, so that is its test, and {} now marks it."
    ctx.step(template, frame, test, loop_cond, switches, kind="loop-cond")
