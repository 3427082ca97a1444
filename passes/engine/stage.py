"""Runs one pass on a copy of a graph."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...dialects import dialect_of
from ...graph import Graph, LimitError, Narrator, PasslensError, Problem
from ...graph.changes import Changes
from ...graph.collector import collector_paused
from ...graph.errors import ReadOnlyError
from ...graph.journal import FUNCTIONS, NODES, Journal
from ...graph.wording import NodeRef
from .context import Context, RecordingContext, Refusal, describe_problem
from .specs import PassSpec


@dataclass(eq=False)
class Stage:
    """One pass, run. If it failed, `after` is `before`, and the journal shows how far it came."""

    spec: PassSpec
    before: Graph
    after: Graph
    journal: Journal
    facts: Any = None
    """What the pass returned. If that is a Changes, it stands in for the journal's."""
    problems: list[Problem] = field(default_factory=list)
    failure: Problem | None = None
    traceback: str = ""
    """Set if the failure was an exception in the pass's own code."""
    seconds: float = 0.0
    """Processor time, so that other work on the server does not count."""

    @property
    def name(self) -> str:
        return self.spec.name

    @cached_property
    def changes(self) -> Changes:
        if self.failure:
            return Changes()
        return self.facts if isinstance(self.facts, Changes) else Changes.of(self.journal.edits)

    @property
    def falls_short(self) -> bool:
        """An error was found, or a rewrite left a region unconverted."""
        serious = ("error", "warning") if self.spec.definition.kind == "rewrite" else ("error",)
        return any(problem.severity in serious for problem in self.problems)

    def __repr__(self) -> str:
        return f"<Stage {self.spec}{': failed' if self.failure else ''}>"


def run_stage(
    graph: Graph, spec: PassSpec, *, record: bool = False, watch: Callable[[Narrator], None] | None = None
) -> Stage:
    """`graph` is left as it is. `watch` receives the narrator first, to follow progress or to cancel."""
    working = graph.view() if spec.definition.kind == "analysis" else graph.fork()
    ctx = (RecordingContext if record else Context)(working, graph)
    stage = Stage(spec, graph, working, working.journal, problems=ctx.problems)
    if watch:
        watch(ctx)
    started = time.thread_time()
    try:
        if not spec.definition.applies_to(graph):
            _pass_over(ctx, spec)
        else:
            with collector_paused():
                stage.facts = spec.definition.function(ctx, **spec.arguments())
                _check_edits(working)
    except LimitError:
        raise
    except Refusal as refusal:
        _fail(stage, ctx, refusal)
    except ReadOnlyError:
        _fail(
            stage, ctx, Refusal("{} is an analysis, but it edited the graph.", spec.name, code="invalid-edit")
        )
    except PasslensError as error:
        _fail(stage, ctx, Refusal("{}", str(error), code="unusable-input"))
    except (Exception, SystemExit) as error:
        _fail(stage, ctx, Refusal("The pass raised {}: {}", type(error).__name__, str(error), code="crashed"))
        own_frames = error.__traceback__ and error.__traceback__.tb_next
        stage.traceback = "".join(traceback.format_exception(type(error), error, own_frames))
    stage.seconds = time.thread_time() - started
    is_edited = any(edit.store in (NODES, FUNCTIONS) for edit in working.journal.edits)
    is_edited = is_edited or (isinstance(stage.facts, Changes) and bool(stage.changes))
    if not is_edited and working.info.opsets == graph.info.opsets:
        stage.after = graph  # The same object, so that analyses and layouts cached for it serve again.
    return stage


def _fail(stage: Stage, ctx: Context, refusal: Refusal) -> None:
    stage.failure = describe_problem(ctx.graph, "error", refusal.code, refusal.template, *refusal.values)
    stage.problems.append(stage.failure)
    stage.after = stage.before
    ctx.step(refusal.template, *refusal.values, kind="failure")


def _pass_over(ctx: Context, spec: PassSpec) -> None:
    """Later stages can do without an analysis, but not without a rewrite."""
    dialect = dialect_of(ctx.graph)
    lacking = [feature.value for feature in spec.definition.needs if feature not in dialect.features]
    template = "{} does not apply to {} graphs" + (": it needs {}." if lacking else ".")
    if spec.definition.kind == "rewrite":
        raise Refusal(template, spec.name, dialect.title, *lacking[:1])
    ctx.report("note", "does-not-apply", template, spec.name, dialect.title, *lacking[:1])


def _check_edits(graph: Graph) -> None:
    """Every edge must still have both ends, in one body, and every function its implicit nodes."""
    nodes, functions = graph.by_id, graph.functions
    touched, moved = set(), set()
    for store, key, old, new in graph.journal.edits:
        if store == NODES:
            if old is None:
                touched.add(key)
            elif new is None or new.function != old.function:
                moved.add(key)
            elif old.inputs is not new.inputs or old.controls is not new.controls:
                touched.add(key)
    for node in filter(None, map(nodes.get, sorted(touched.union(moved, graph.readers_of(moved))))):
        function = node.function
        if function and function not in functions:
            raise Refusal("{} is in {}, which is not a function.", node, function, code="invalid-edit")
        for src in node.producers() if node.inputs or node.controls else ():
            if (producer := nodes.get(src)) is None or producer.function != function:
                template = "{} still reads {}, which is no longer in its graph."
                raise Refusal(template, node, NodeRef(src), code="invalid-edit")
    for function in functions.values() if moved else ():
        for node_id in (*function.arguments, *function.results, *function.control_results):
            if node_id not in nodes:
                template = "Function {} still lists {}, which was removed."
                raise Refusal(template, function.name, NodeRef(node_id), code="invalid-edit")
