"""Frame inference: which `while` each node runs in.

1. Nodes without inputs are in the root frame, and frames spread forward over data and control edges.
2. An Enter is in the frame that it names; its inputs are in that frame's parent.
3. An Exit is in the inner frame; its consumers are in the parent.

Faults are reported and inference carries on. A node with inputs from several frames takes the deepest,
since the usual cause is a missing Enter; the blame then stays on the one edge. Linear time.
"""

from dataclasses import dataclass, field

from ...dialects.tensorflow import kinds
from ...graph import SILENT, Edge, Graph, Narrator, Node, Problem
from ...graph.dialect import Feature
from ...graph.graph import successors_of
from ...graph.node import MISSING
from ...graph.problems import Severity
from ..engine import Context, analysis
from ..engine.context import describe_problem

_ENROLLED = kinds.ENTER | kinds.MERGE | kinds.EXIT | kinds.LOOP_COND


@dataclass(eq=False, slots=True)
class Frame:
    """One loop, or the root of a body. Members are node ids in file order; Enters and Exits are members."""

    name: str
    function: str
    parent: "Frame | None" = field(default=None, repr=False)
    depth: int = 0
    children: "list[Frame]" = field(default_factory=list, repr=False)
    nodes: list[int] = field(default_factory=list, repr=False)
    enters: list[int] = field(default_factory=list, repr=False)
    exits: list[int] = field(default_factory=list, repr=False)
    merges: list[int] = field(default_factory=list, repr=False)
    loop_conds: list[int] = field(default_factory=list, repr=False)
    is_broken: bool = False
    """Whether a fault touches this frame, so that rewrites must leave it alone."""

    def words(self) -> tuple[str, ...]:
        return ("frame ‘{}’", self.name) if self.parent else ("the root frame",)


@dataclass
class Frames:
    roots: dict[str, Frame] = field(default_factory=dict)
    """The root frame of each body."""
    loops: list[Frame] = field(default_factory=list)
    """Every other frame, each after its parent."""
    of: dict[int, Frame] = field(default_factory=dict)
    """A node that nothing input-less leads to has no frame, and neither has a MISSING node."""
    problems: list[Problem] = field(default_factory=list)

    def output_frame(self, node: Node) -> Frame | None:
        """The frame that a node's outgoing edges lie in."""
        frame = self.of.get(node.id)
        return frame.parent or frame if frame and node.op in kinds.EXIT else frame

    def input_frame(self, node: Node) -> Frame | None:
        """The frame that a node's incoming edges should lie in."""
        frame = self.of.get(node.id)
        return frame.parent or frame if frame and node.op in kinds.ENTER else frame


@analysis("frames", needs=(Feature.TOKEN_FLOW,), highlight="frames")
def frames(ctx: Context) -> Frames:
    """Find the frames: one for each `while` as it was written, with all of its variables."""
    found = infer_frames(ctx.graph, ctx) if ctx.recording else frames_of(ctx.graph)
    ctx.report_all(found.problems)
    return found


def frames_of(graph: Graph) -> Frames:
    """The frames of every body, cached until the graph changes. Treat them as read-only."""
    return graph.cached(infer_frames)


def infer_frames(graph: Graph, narrator: Narrator = SILENT, bodies: list[str] | None = None) -> Frames:
    found = Frames()
    for function in graph.bodies() if bodies is None else bodies:
        with narrator.phase("Infer the frames of {}.", function or "the top level"):
            _Inference(graph, narrator, found, function).run()
    return found


class _Inference:
    def __init__(self, graph: Graph, narrator: Narrator, found: Frames, function: str) -> None:
        self.graph, self.narrator, self.found = graph, narrator, found
        self.nodes = graph.nodes(function)
        self.root = found.roots[function] = Frame("", function)
        self.named: dict[str, Frame] = {}
        self.shown = narrator.table("Frame of each node")
        self.worklist = narrator.table("Worklist, with the frame offered")
        self.contested: set[int] = set()
        """The only nodes whose inputs can be in different frames."""

    def run(self) -> None:
        self.spread()
        frame_of, unreached = self.found.of, []
        for node in self.nodes:
            if frame := frame_of.get(node.id):
                frame.nodes.append(node.id)
                if node.op in _ENROLLED:
                    self.enrol(node, frame)
                if node.id in self.contested:
                    self.check_inputs(node)
            elif node.op != MISSING:
                unreached.append(node)
        self.check_loop_conds()
        if unreached:
            template = "No path from a node without inputs reaches {}, so no frame does either."
            self.fault("warning", "no-frame", [], template, unreached)

    def spread(self) -> None:
        """Visit a node once all its forward inputs have been, so that it sees every frame on offer."""
        nodes, worklist, frame_of = self.graph.by_id, self.worklist, self.found.of
        successors, watched = successors_of(self.graph), self.narrator.recording
        forward_inputs = self.graph.cached(_count_forward_inputs)
        waiting: dict[int, int] = {}
        ready = self.sources()[::-1]
        worklist.update(dict.fromkeys(ready, self.root))
        while worklist:
            # Only an illegal cycle leaves nothing ready; break it at the node that has waited longest.
            node_id = ready.pop() if ready else next(iter(worklist))
            node = nodes[node_id]
            op, offered = node.op, worklist.pop(node_id)
            frame = frame_of[node_id] = self.enter(node, offered) if op in kinds.ENTER else offered
            onward = frame.parent or frame if op in kinds.EXIT else frame
            for consumer in successors[node_id]:
                if consumer in frame_of:
                    if frame_of[consumer] is not onward or nodes[consumer].op in kinds.ENTER:
                        self.contested.add(consumer)
                    continue
                earlier = worklist.setdefault(consumer, onward)
                if earlier is not onward:
                    self.contested.add(consumer)
                    worklist[consumer] = onward if onward.depth > earlier.depth else earlier
                if op not in kinds.NEXT_ITERATION or nodes[consumer].op not in kinds.MERGE:
                    awaited = waiting.pop(consumer, 0) or forward_inputs[consumer]
                    if awaited == 1:
                        ready.append(consumer)
                    else:
                        waiting[consumer] = awaited - 1
            if watched:
                self.shown[node_id] = frame
                self.narrate(node, frame, onward)

    def sources(self) -> list[int]:
        """The nodes with no input that is in the graph."""
        if missing := {node.id for node in self.nodes if node.op == MISSING}:
            return [n.id for n in self.nodes if n.id not in missing and missing.issuperset(n.producers())]
        return [node.id for node in self.nodes if not (node.inputs or node.controls)]

    def enter(self, enter: Node, outside: Frame) -> Frame:
        name = enter.attr("frame_name", "")
        if not name:
            self.fault("error", "enter-without-frame", [outside], "{} names no frame to enter.", enter)
            return outside
        frame = self.named.get(name)
        if frame is None:
            frame = self.named[name] = Frame(name, outside.function, outside, outside.depth + 1)
            outside.children.append(frame)
            self.found.loops.append(frame)
        elif frame.parent is not outside:
            template = "{} enters {} from {}, but another Enter does so from {}."
            args = (enter, frame, outside, frame.parent)
            self.fault("error", "frame-with-two-parents", [frame, outside], template, *args)
        return frame

    def narrate(self, node: Node, frame: Frame, onward: Frame) -> None:
        step = self.narrator.step
        if node.op in kinds.ENTER and frame.parent:
            step(
                "{} is an Enter, so it takes its value from {} into {}.",
                node,
                frame.parent,
                frame,
                kind="enter",
            )
        elif onward is not frame:
            step("{} is an Exit: it is in {}, but its consumers are in {}.", node, frame, onward, kind="exit")
        elif not node.producers():
            step("{} has no inputs, so it starts in {}.", node, frame, kind="visit")
        else:
            step("{} is in {}, because its inputs arrive there.", node, frame, node.in_edges(), kind="visit")

    def enrol(self, node: Node, frame: Frame) -> None:
        if node.op in kinds.ENTER:
            frame.enters.append(node.id)
        elif node.op in kinds.MERGE:
            frame.merges.append(node.id)
        elif node.op in kinds.LOOP_COND:
            frame.loop_conds.append(node.id)
        elif node.op in kinds.EXIT:
            frame.exits.append(node.id)
            if frame is self.root:
                self.fault("error", "exit-outside-loop", [frame], "{} is an Exit, but is in no loop.", node)

    def check_inputs(self, node: Node) -> None:
        producers = node.producers()
        graph, output_frame = self.graph, self.found.output_frame
        frames = [output_frame(graph[src]) for src in producers]
        if frames.count(frames[0]) == len(frames):
            return
        edges: dict[Frame, Edge] = {}
        for edge, frame in zip(node.in_edges(), frames, strict=True):
            if frame:
                edges.setdefault(frame, edge)
        if len(edges) > 1:
            expected = self.found.input_frame(node)
            usual, stray, *_ = sorted(edges, key=lambda frame: frame is not expected)
            template = "{} has inputs from different frames: {} is in {}, but {} is in {}."
            args = (node, edges[stray].source, stray, edges[usual].source, usual, edges[stray])
            self.fault("error", "inputs-from-different-frames", list(edges), template, *args)

    def check_loop_conds(self) -> None:
        for frame in self.named.values():
            conds = [self.graph[node_id] for node_id in frame.loop_conds]
            # A gradient loop adds a counter of its own, which TensorFlow tolerates by its name.
            if sum("LoopCounter" not in cond.name for cond in conds) > 1:
                template = "{} are all LoopConds of {}, which can have only one."
                self.fault("error", "two-loop-conds", [frame], template, conds, frame)

    def fault(self, severity: Severity, code: str, frames: list[Frame], template: str, *args: object) -> None:
        for frame in frames:
            frame.is_broken = True
        self.found.problems.append(describe_problem(self.graph, severity, code, template, *args))
        self.narrator.step(template, *args, kind="problem")


def _count_forward_inputs(graph: Graph) -> list[int]:
    """By id, how many nodes feed each node, other than by a back edge."""
    nodes, successors = graph.by_id, successors_of(graph)
    counts = [0] * len(successors)
    for node_id, node in nodes.items():
        if (op := node.op) != MISSING:
            for consumer in successors[node_id]:
                if op not in kinds.NEXT_ITERATION or nodes[consumer].op not in kinds.MERGE:
                    counts[consumer] += 1
    return counts


def is_loop_merge(graph: Graph, node: Node) -> bool:
    return node.op in kinds.MERGE and any(graph[src].op in kinds.NEXT_ITERATION for src, _ in node.inputs)
