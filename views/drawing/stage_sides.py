"""What the pictures of one stage have in common, worked out once."""

from collections.abc import Iterable
from functools import cached_property

from ...dialects import dialect_of
from ...graph import Edge, Graph, Problem
from ...graph.changes import differing_fields
from ...passes.engine.stage import Stage
from ..grouping.groups import Kind
from ..grouping.lanes import device_names, is_partitioned
from ..grouping.outline import MOST_IN_FLAT_LANES
from ..grouping.regions import share_regions
from ..grouping.union import History
from ..options import Grouping, ViewOptions
from .edge_types import retyped_values
from .highlights import Highlight, highlight_of
from .marks import Marks
from .subject import Subject

_NEARLY_ALL = 0.95
_SOUGHT: dict[str, Kind] = {"cycles": "loop", "frames": "loop", "conditions": "if"}
_CONTROL_FIELDS = {"controls", "control_slots"}


class StageSides:
    """It is kept for as long as its stage lives, and so must not refer to the stage."""

    def __init__(self, stage: Stage) -> None:
        self.highlight = stage.spec.definition.highlight
        self.facts, self.problems = stage.facts, stage.problems
        self.before, self.after, self.journal = stage.before, stage.after, stage.journal
        self.changes = changes = stage.changes
        self.has_edits = stage.after is not stage.before or stage.failure is not None
        if not (changes.added or changes.removed) and self.fields == {"device"}:
            share_regions(self.before, self.after)

    @cached_property
    def fields(self) -> set[str]:
        """Those that differ in any changed node."""
        return {field for pair in self.changes.changed.values() for field in differing_fields(*pair)}

    @cached_property
    def history(self) -> History:
        return History(self.before, self.journal, self.after)

    @cached_property
    def highlight_before(self) -> Highlight:
        return highlight_of(self.highlight, self.facts, self.before, is_before=True)

    @cached_property
    def highlight_after(self) -> Highlight:
        return highlight_of(self.highlight, self.facts, self.after, is_before=False)

    @cached_property
    def changed_edges(self) -> set[Edge]:
        return self.changes.added_edges | self.changes.removed_edges

    @cached_property
    def focus(self) -> frozenset[int]:
        """What a rewrite changed or an analysis found, unless that is nearly everything."""
        changes = self.changes
        found = (node for node, entry in self.highlight_after.of.items() if not entry.is_device)
        nodes = frozenset([*changes.added, *changes.removed, *changes.changed])
        nodes = nodes or _without_gradients(self.after, frozenset(found))
        return nodes if len(nodes) < _NEARLY_ALL * len(self.after.by_id) else frozenset()

    @cached_property
    def grouping(self) -> Grouping:
        if self.highlight == "devices":
            devices = {
                name for graph in (self.before, self.after) for name in device_names(graph.by_id).values()
            }
            return "device" if len(devices) > 1 else "control"
        return "device" if self.after.cached(is_partitioned) else "control"

    def share_a_layout(self, options: ViewOptions) -> bool:
        """They can if only control edges moved, or if nodes came and went where no group would count them."""
        changes = self.changes
        if not changes or changes.functions or options.simplify:
            return False
        if not changes.added and not changes.removed:
            # A source's first control input can move it into another loop or branch.
            is_anchored = any(not old.inputs and not old.controls for old, _ in changes.changed.values())
            return self.fields <= _CONTROL_FIELDS and not is_anchored
        is_small = len(self.before.by_id) + len(changes.added) <= MOST_IN_FLAT_LANES
        is_flat = is_small and (options.grouping or self.grouping) == "device" and not self.after.functions
        return is_flat and self.fields <= {"inputs", *_CONTROL_FIELDS}

    def subject(self, graph: Graph, options: ViewOptions) -> Subject:
        if self.share_a_layout(options):
            return self.whole_history(options)
        changes = self.changes
        is_reshaped = graph is not self.before and (
            changes.added or changes.removed or "inputs" in self.fields
        )
        guide = Subject(self.before, options) if is_reshaped else None
        return Subject(
            graph,
            options,
            focus=self.focus,
            sought=_SOUGHT.get(self.highlight),
            is_survey=bool(self.changes.functions),
            guide=guide,
        )

    def whole_history(self, options: ViewOptions) -> Subject:
        if not self.has_edits:
            return Subject(self.before, options, focus=self.focus, sought=_SOUGHT.get(self.highlight))
        guide = None if self.share_a_layout(options) else Subject(self.before, options)
        return Subject(self.before, options, self.history, self.focus, guide=guide)

    def marks(self, is_before: bool, options: ViewOptions, problems: Iterable[Problem]) -> Marks:
        marks, graph = Marks(), self.before if is_before else self.after
        marks.add_changes(self.changes, is_before)
        if self.changes and not is_before:
            marks.add_retyped(retyped_values(self.before, self.after, self.changes))
        marks.add_problems([*problems, *(() if is_before else self.problems)])
        if self.share_a_layout(options):
            marks.absent_nodes = {*self.history.versions, *self.changes.removed}.difference(graph.by_id)
            marks.absent_edges = self.history.edges_missing_from(graph)
            if not self.changes.added:  # There is room to keep the old edges, faintly, beside the new.
                marks.edges["removed"] = self.changes.removed_edges
        return marks


def _without_gradients(graph: Graph, nodes: frozenset[int]) -> frozenset[int]:
    """A gradient mirrors the loops and branches of the model, which are the ones to show."""
    scope, by_id = dialect_of(graph).conventions.gradient_scope, graph.by_id
    gradients = [node_id for node_id in nodes if scope in by_id[node_id].name] if scope else ()
    return nodes.difference(gradients) or nodes
