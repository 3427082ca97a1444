"""Control loops, by which a device that holds part of a loop learns how many iterations to run.

1. A device that receives inside a frame gets a control loop for it, and one for each enclosing frame.
2. So does a device on which something runs on loop invariants alone, unless a loop variable of its own makes
   it iterate. TensorFlow lacks this rule, and hangs; `receivers-only` shows that.
3. A control loop is an Enter, a Merge, a Switch on the frame's LoopCond and a NextIteration. The Enter reads
   the enclosing control loop's Merge, or else an empty constant. There is no Exit.
4. `leaderless` drops the Switch, and with it the message, where a token that the device receives anyway
   tells it as much (see `witness_edges`).

Refuses broken frames, and a frame that needs a control loop but has no LoopCond. Linear time.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Annotated, Any, Literal, NamedTuple

from ....dialects.ports import output_type
from ....dialects.tensorflow import kinds
from ....dialects.tensorflow.conventions import CONVENTIONS
from ....graph import Attrs, Edge, Graph, Node, Output
from ....graph.devices import Device
from ....graph.dtypes import FLOAT32
from ....graph.wording import NodeRef, refs
from ...engine import Context, Refusal, rewrite
from ..frames import Frame, is_loop_merge
from .locations import Locations
from .loop_entries import is_invariant, keep_entries_local
from .survey import EMPTY_FLOAT, OF_FLOAT, SCOPE, Site, Survey, hand_on, survey_of

Encoding = Annotated[
    Literal["leader", "leaderless", "receivers-only", "off"],
    "How devices learn whether a loop goes on. receivers-only is TensorFlow's rule; it and off can hang",
]

_CHANGE_DEADNESS = kinds.CONTROL_FLOW | kinds.RECV | kinds.SEND | {"ControlTrigger"}
_NOT_IN_NAMES = re.compile(r"[^\w./-]", re.ASCII)
_TWO_FLOATS = Attrs({"T": FLOAT32, "N": 2})


class ControlLoop(NamedTuple):
    frame: str
    function: str
    device: Device
    merge: int
    """It fires once in every iteration, so it arms the device's Recvs."""
    nodes: tuple[int, ...]

    def words(self) -> tuple[object, ...]:
        return "{}", NodeRef(self.merge)


@dataclass
class ControlLoops:
    loops: list[ControlLoop] = field(default_factory=list)


@rewrite("add-control-loops", highlight="devices")
def add_control_loops(ctx: Context, control_loops: Encoding = "leader") -> ControlLoops:
    """Give each device that takes part in a loop a small loop of its own, to count the iterations by."""
    survey = survey_of(ctx)
    builder = LoopBuilder(ctx, survey, control_loops)
    builder.add_missing()
    if not builder.loops:
        reason = "they are switched off" if control_loops == "off" else "no loop spans two devices"
        ctx.step("No control loop is added, because {}.", reason, kind="nothing")
    hand_on(ctx.graph, survey)
    return ControlLoops(list(builder.loops.values()))


class LoopBuilder:
    def __init__(self, ctx: Context, survey: Survey, encoding: str) -> None:
        self.ctx, self.graph, self.survey, self.encoding = ctx, ctx.graph, survey, encoding
        self.loops: dict[Site, ControlLoop] = ctx.table("Control loop of each frame and device", key="value")
        self.received: dict[Site, list[Edge]] = {}
        self.witnesses = cache(partial(witness_edges, self.graph))
        self.own_merges = cache(partial(_own_merges, self.graph, survey.locations))
        self._find_existing()

    def add_missing(self) -> None:
        graph, survey = self.graph, self.survey
        if survey.complete_for == self.encoding:
            return
        survey.complete_for = self.encoding
        keep_entries_local(self.ctx, survey)
        if self.encoding == "off":
            return
        for edge in survey.crossings:
            if (frame := survey.frame_after(graph[edge.src])).parent:
                self.received.setdefault((frame, survey.locations[edge.dst]), []).append(edge)
        for site, edges in self.received.items():
            if site not in self.loops:
                self.add_nest(site, "{} receives {} inside {}", site[1], edges[0].source, site[0], edges[0])
        if self.encoding != "receivers-only":
            for site, node in list(self._undriven()):
                self.drive(site, node)

    def add_nest(self, site: Site, reason: str, *args: Any) -> None:
        """Add the control loop of `site`, after those of the enclosing frames."""
        frame, device = site
        missing = []
        while frame.parent and (frame, device) not in self.loops:
            missing.append(frame)
            frame = frame.parent
        with self.ctx.phase(reason + ", so it needs a control loop.", *args):
            for frame in reversed(missing):
                if frame is not site[0]:
                    template = "Since {} starts afresh in each iteration of {}, {} has to follow that too."
                    self.ctx.step(template, site[0], frame, device, kind="enclosing-frame")
                self.add_loop((frame, device))

    def add_loop(self, site: Site) -> None:
        (frame, device), survey = site, self.survey
        loop_cond, scope, nodes = self._loop_cond(site), f"{SCOPE}/{site_name(site)}", []

        def add(name: str, op: str, attrs: Attrs, *wiring: Any, at: Frame = frame) -> Node:
            name = f"{scope}/{name}"
            nodes.append(survey.add(self.graph, (at, device), name, op, attrs, *wiring, origins=[loop_cond]))
            return nodes[-1]

        outside = frame.parent or frame
        outer = self.loops.get((outside, device))
        seed = Output(outer.merge) if outer else add("Const", "Const", EMPTY_FLOAT, at=outside).out()
        enter = add("Enter", "Enter", self.enter_attrs(frame), [seed])
        merge = add("Merge", "Merge", _TWO_FLOATS, [enter.out()])
        self.ctx.step(
            "{} starts {} on {}, and {} will fire in every iteration.",
            enter,
            frame,
            device,
            merge,
            kind="start",
        )
        witness = self._witness(site, loop_cond) if self.encoding == "leaderless" else None
        if witness is None:
            switch = add("Switch", "Switch", OF_FLOAT, [merge.out(), Output(loop_cond)])
            repeat = add("NextIteration", "NextIteration", OF_FLOAT, [switch.out(kinds.TRUE_PORT)])
            rule = "{} is true", NodeRef(loop_cond)
        else:
            signal = witness.src
            if not witness.is_control:
                attrs = Attrs({"T": output_type(self.graph, witness.source)})
                signal = add("Witness", "Identity", attrs, [witness.source]).id
            repeat = add("NextIteration", "NextIteration", OF_FLOAT, [merge.out()], [signal])
            rule = "{}, which it receives anyway, is live", witness.source
        survey.update(self.graph, merge, inputs=[enter.out(), repeat.out()])
        ids = tuple(node.id for node in nodes)
        self.loops[site] = ControlLoop(frame.name, frame.function, device, merge.id, ids)
        template = "{} closes the control loop: {} goes round again for as long as " + rule[0] + "."
        self.ctx.step(template, repeat, device, rule[1], nodes, kind="control-loop")

    def drive(self, site: Site, node: Node) -> None:
        if site not in self.loops:
            reason = "{} has nothing to make it iterate, though {} is due in each iteration of {}"
            self.add_nest(site, reason, site[1], node, site[0])
        if not is_invariant(node) or self.survey.frames.of[node.id] is not site[0]:
            merge = self.loops[site].merge
            self.survey.update(self.graph, node, controls=(*self.graph[node].controls, merge))
            template = "{} reads only loop invariants, so it waits for {}, which pruning then cannot drop."
            self.ctx.step(template, node, NodeRef(merge), kind="anchor")

    def enter_attrs(self, frame: Frame) -> Attrs:
        width = self.graph[frame.enters[0]].attr("parallel_iterations", kinds.DEFAULT_PARALLEL_ITERATIONS)
        return Attrs(
            {"T": FLOAT32, "frame_name": frame.name, "is_constant": False, "parallel_iterations": width}
        )

    def _undriven(self) -> Iterator[tuple[Site, Node]]:
        """Each node that runs on invariants alone, or Enter that is sent, where no loop variable lives."""
        graph, locations = self.graph, self.survey.locations
        for frame in self.survey.frames.loops:
            driven = self.own_merges(frame)
            invariants = {e for e in frame.enters if locations[e] not in driven and is_invariant(graph[e])}
            if not driven:
                continue  # With no loop variable anywhere, the frame has just one iteration.
            for user in sorted({user for enter in invariants for user in graph.consumer_ids(enter)}):
                device, sources = locations[user], graph[user].producers()
                sent = [src for src in sources if src in invariants and locations[src] != device]
                for enter in sent:
                    yield (frame, locations[enter]), graph[enter]
                if not sent and invariants.issuperset(sources):
                    yield (frame, device), graph[user]

    def _loop_cond(self, site: Site) -> int:
        frame, device = site
        if not frame.loop_conds:
            template = "{} takes part in {}, which has no LoopCond to tell it when to stop."
            raise Refusal(template, device, frame, refs(frame.enters), code="no-loop-cond")
        return min(frame.loop_conds, key=lambda node: "LoopCounter" in self.graph[node].name)

    def _witness(self, site: Site, loop_cond: int) -> Edge | None:
        received = self.received.get(site, [])
        if self.survey.locations[loop_cond] == site[1] or any(edge.src == loop_cond for edge in received):
            self.ctx.step(
                "{} has {} anyway, so following it costs nothing.", site[1], NodeRef(loop_cond), kind="leader"
            )
            return None
        for edge in received:
            if edge in self.witnesses(loop_cond) and not output_type(self.graph, edge.source).is_ref:
                return edge
        template = "{} still needs {}: nothing that it receives in {} is dead only in the last iteration."
        self.ctx.report("note", "leader-still-needed", template, site[1], NodeRef(loop_cond), site[0])
        return None

    def _find_existing(self) -> None:
        graph, locations = self.graph, self.survey.locations
        for frame in self.survey.frames.loops:
            marked = [graph[node] for node in self.survey.scaffolding.get(frame, ())]
            for merge in (node for node in marked if is_loop_merge(graph, node) and can_arm(node)):
                device = locations[merge.id]
                own = [node for node in marked if locations[node.id] == device and node.op not in kinds.CONST]
                seeds = [src for node in own for src, _ in node.inputs if graph[src].op in kinds.CONST]
                ids = (
                    *(src for src in seeds if CONVENTIONS.is_in_control_loop(graph[src].name)),
                    *(node.id for node in own),
                )
                self.loops[frame, device] = ControlLoop(frame.name, frame.function, device, merge.id, ids)


def _own_merges(graph: Graph, locations: Locations, frame: Frame) -> dict[Device, int]:
    """The Merge of one of the program's own loop variables, for each device that has any."""
    merges = (graph[node] for node in reversed(frame.merges))
    return {
        locations[m.id]: m.id
        for m in merges
        if not CONVENTIONS.is_in_control_loop(m.name) and is_loop_merge(graph, m)
    }


def can_arm(merge: Node) -> bool:
    """A Merge with a control input might be waiting for the very Recv that would wait for it."""
    return not merge.controls


def site_name(site: Site) -> str:
    """`while/CPU_1`, fit to be part of a node's name."""
    frame, device = site
    return _NOT_IN_NAMES.sub("_", f"{frame.name.removesuffix('/while_context')}/{device.short}")


def witness_edges(graph: Graph, loop_cond: int) -> set[Edge]:
    """The edges whose tokens are live in each iteration that runs the body, and dead in the last.

    The true output of a Switch on the LoopCond is one, and so is the output of any op that has only such
    inputs. Nothing counts that has passed through a conditional or an inner loop, or that reads a loop
    invariant, since those can be dead for reasons of their own.
    """
    switches = {
        edge.dst
        for edge in graph.out_edges(loop_cond)
        if edge.dst_port == 1 and graph[edge.dst].op in kinds.SWITCH and _is_of_variable(graph, edge.dst)
    }
    edges = [e for switch in switches for e in graph.out_edges(switch) if e.src_port == kinds.TRUE_PORT]
    arrived: Counter[int] = Counter()
    for edge in edges:
        user = graph[edge.dst]
        arrived[user.id] += 1
        if user.op not in _CHANGE_DEADNESS and arrived[user.id] == len(user.inputs) + len(set(user.controls)):
            edges += graph.out_edges(user)
    return set(edges)


def _is_of_variable(graph: Graph, switch: int) -> bool:
    node = graph[switch]
    data = graph[node.inputs[0].node]
    return not node.controls and is_loop_merge(graph, data)
