"""What the last two stages need to know of a graph: devices, frames, and the edges between devices."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ....dialects.tensorflow.conventions import CONVENTIONS
from ....graph import CONTROL, Attrs, Edge, Graph, Node, Output
from ....graph.devices import Device
from ....graph.dtypes import FLOAT32
from ....graph.node import make
from ....graph.schema import message
from ....graph.values import Tensor
from ....graph.wording import refs
from ...engine import Context, Refusal
from ..frames import Frame, Frames, frames_of
from .groups import possible_strays
from .locations import Locations, locate

SCOPE = "cloop"
"""That of each control loop. TensorFlow's own is `_cloop`, but its importer refuses names that start so."""

Site = tuple[Frame, Device]
"""One device's share of one frame."""

OF_FLOAT = Attrs({"T": FLOAT32})
_EMPTY = message("TensorProto")(dtype=FLOAT32, tensor_shape={"dim": [{"size": 0}]})
EMPTY_FLOAT = Attrs({"dtype": FLOAT32, "value": Tensor(_EMPTY)})


@dataclass
class Survey:
    """Edits made through `add` and `update` keep it true, so that a stage can hand it to the next."""

    locations: Locations
    frames: Frames
    """Only `of` covers the nodes added since; the lists in each Frame are as they were."""
    crossings: dict[Edge, None]
    tied: dict[str, list[int]]
    """As `possible_strays` gives them."""
    scaffolding: dict[Frame, list[int]]
    """The nodes of control loops."""
    complete_for: str = ""
    """The encoding for which no control loop is missing, if that is known."""

    def copy(self) -> "Survey":
        frames = Frames(self.frames.roots, self.frames.loops, dict(self.frames.of), self.frames.problems)
        scaffolding = {frame: list(ids) for frame, ids in self.scaffolding.items()}
        return Survey(
            dict(self.locations), frames, dict(self.crossings), self.tied, scaffolding, self.complete_for
        )

    def frame_after(self, source: Node) -> Frame:
        """The frame that a node's outgoing edges lie in."""
        return self.frames.output_frame(source) or self.frames.roots[source.function]

    def add(
        self,
        graph: Graph,
        site: Site,
        name: str,
        op: str,
        attrs: Mapping[str, Any],
        inputs: Iterable[Output] = (),
        controls: Iterable[int] = (),
        origins: Iterable[int] = (),
    ) -> Node:
        frame, device = site
        node = graph.add(
            name,
            op,
            inputs,
            controls,
            device=str(device),
            attrs=attrs,
            function=frame.function,
            origins=origins,
        )
        self.locations[node.id], self.frames.of[node.id] = device, frame
        if CONVENTIONS.is_in_control_loop(node.name):
            self.scaffolding.setdefault(frame, []).append(node.id)
        self.note_crossings(node)
        return node

    def update(self, graph: Graph, node: Node | int, **fields: Any) -> None:
        for edge in graph[node].in_edges():
            self.crossings.pop(edge, None)
        self.note_crossings(graph.update(node, **fields))

    def note_crossings(self, node: Node) -> None:
        locations, me = self.locations, node.id
        here = locations[me]
        for slot, source in enumerate(node.inputs):
            if locations[source[0]] != here:
                self.crossings[make(Edge, (*source, me, slot))] = None
        for src in node.controls:
            if locations[src] != here:
                self.crossings[make(Edge, (src, CONTROL, me, CONTROL))] = None


def survey_of(ctx: Context) -> Survey:
    """A survey for the caller to edit. Broken frames are refused, unless there is nothing to cut."""
    known = ctx.graph.cached(_survey)
    for fault in (problem for problem in known.frames.problems if problem.severity == "error"):
        culprits = refs(fault.nodes)
        if known.crossings:
            template = "The frames are broken, so no device could tell which iteration a message is for. {}"
            raise Refusal(template, fault.message, culprits, code=fault.code)
        template = "No edge joins two devices, but the one partition has broken frames. {}"
        ctx.report("warning", fault.code, template, fault.message, culprits)
    return known.copy()


def hand_on(graph: Graph, survey: Survey) -> None:
    """Spare the next stage the work of inferring frames again."""
    graph.remember(_survey, survey)


def _survey(graph: Graph) -> Survey:
    survey = Survey(graph.cached(locate), frames_of(graph), {}, graph.cached(possible_strays), {})
    nodes, scopes = graph.all_nodes(), CONVENTIONS.control_loop_scopes
    for node in nodes:
        survey.note_crossings(node)
    for node in [node for node in nodes if node.name.startswith(scopes)]:
        if frame := survey.frames.of.get(node.id):
            survey.scaffolding.setdefault(frame, []).append(node.id)
    return survey
