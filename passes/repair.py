"""Repairs the faults that have only one possible fix. Each dialect's folder has its own rules."""

from collections.abc import Callable

from ..graph.wording import refs
from .check import problems_of
from .engine import Context, rewrite
from .engine.by_dialect import ByDialect

REPAIRS: ByDialect[Callable[[Context], None]] = ByDialect(lambda ctx: None)


@rewrite("repair", dialects=("tensorflow", "onnx"), is_fix=True, works_unaided=lambda graph: True)
def repair(ctx: Context) -> None:
    """Repair the faults that have only one possible fix, such as those that freezing and hand edits leave."""
    REPAIRS.of(ctx.graph)(ctx)
    for problem in problems_of(ctx.graph):
        if problem.severity == "error":
            template = "Not repaired, because no one fix is clearly right: {}"
            ctx.report("warning", problem.code, template, problem.message, refs(problem.nodes), problem.path)
