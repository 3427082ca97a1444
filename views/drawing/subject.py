"""What a picture is of: a graph, or the whole history of a stage, seen with some options."""

from dataclasses import dataclass

from ...graph import TOP, Graph
from ..grouping.body import body_of
from ..grouping.endpoints import default_function
from ..grouping.filters import isolated, simplified
from ..grouping.groups import Kind
from ..grouping.outline import Outline, outline_cache
from ..grouping.regions import control_regions
from ..grouping.union import History
from ..layout import ROW_WIDTH
from ..options import Grouping, ViewOptions
from .library import Library


@dataclass(frozen=True, eq=False)
class Subject:
    graph: Graph
    options: ViewOptions
    history: History | None = None
    focus: frozenset[int] = frozenset()
    """The nodes that the stage is about."""
    is_survey: bool = False
    """The stage rewrote whole loops or branches, so the whole graph must stay in view."""
    sought: Kind | None = None
    """The focus is a highlight of loops or of conditionals, and at least one of them must be open."""
    guide: "Subject | None" = None
    """The graph before the stage, whose grouping this one keeps to."""
    row_width: int = ROW_WIDTH

    def outline(self, function: str, grouping: Grouping) -> Outline:
        options = self.options
        key = (function, grouping, options.simplify, options.only, options.folds)
        cache = self.history.outlines if self.history else self.graph.cached(outline_cache)
        outline = cache.get(key, lambda: self._build(function, grouping))
        if self.guide and (function == TOP or function in self.guide.graph.functions):
            return outline.following(self.guide.outline(function, grouping))
        return outline

    def _build(self, function: str, grouping: Grouping) -> Outline:
        body = self.history.body(function) if self.history else body_of(self.graph, function)
        library = self.graph.cached(Library)
        body.sizes = {caller: library.size_behind(calls) for caller, calls in body.calls.items()}
        if self.options.only is not None:
            body = isolated(body, self.options.only)
        if self.options.simplify:
            body = simplified(body)
        regions = {} if grouping == "scope" else control_regions(self.graph, function)
        return Outline(body, regions, grouping, self.options.folds)

    def function_of(self, node_id: int) -> str | None:
        if self.history and node_id in self.history.versions:
            return self.history.function_of(node_id)
        return self.graph[node_id].function if node_id in self.graph else None

    def shown_function(self) -> str:
        """The one asked for, if the graph has it; else the default, unless wanted nodes lie beyond it."""
        options = self.options
        if options.function == TOP or options.function in self.graph.functions:
            return options.function or TOP
        default, wanted = default_function(self.graph), tuple(sorted(options.only or ()))
        if not wanted and default not in map(self.function_of, options.reveal):
            wanted = () if self.callers_of(options.reveal, default) else options.reveal
        return next((function for function in map(self.function_of, wanted) if function is not None), default)

    def callers_of(self, nodes: tuple[int, ...], shown: str) -> set[int]:
        """The calling nodes on a shortest way from the body that is shown to each of these nodes."""
        wanted = {self.function_of(node_id) for node_id in nodes} - {None, shown}
        reached: dict[str | None, tuple[str, int] | None] = {shown: None}
        pending = [shown]
        for function in pending:
            if wanted <= reached.keys():
                break
            for caller, calls in self.outline(function, "control").body.calls.items():
                for _, callee in calls:
                    if callee not in reached:
                        reached[callee] = (function, caller)
                        pending.append(callee)
        callers: set[int] = set()
        for function in wanted:
            while step := reached.get(function):
                function = step[0]
                callers.add(step[1])
        return callers
