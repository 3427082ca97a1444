"""Two files as a pipeline of two stages, whose second shows exactly what `diff` lists."""

from dataclasses import dataclass, field
from functools import cache

from ...graph import Graph
from ...graph.changes import Changes
from ..diff import Difference, diff
from ..engine import Context
from ..engine.registry import Pass
from ..engine.specs import PassSpec
from .become import Editor


@dataclass
class Compared(Changes):
    """A Difference in terms of a stage's own nodes."""

    difference: Difference = field(kw_only=True, repr=False)


def compare(old: Graph, new: Graph) -> tuple[PassSpec, PassSpec]:
    """Two passes that lead from `old` to `new`. The first takes over what is no real difference."""
    difference = cache(lambda: diff(old, new))

    def align(ctx: Context) -> None:
        Editor(ctx, difference()).take_names()

    def finish(ctx: Context) -> Compared:
        for what in difference().not_compared:
            ctx.report("note", "not-compared", "Not compared: {}.", what)
        editor = Editor(ctx, difference())
        editor.take_all()
        return _compared(ctx, difference(), editor.ids)

    names = "What is no real difference: names, default attributes, and the order of control inputs."
    return (
        PassSpec(Pass("match names", "rewrite", names, align, {})),
        PassSpec(Pass(new.info.name, "rewrite", "What really differs in this file.", finish, {})),
    )


def _compared(ctx: Context, difference: Difference, ids: dict[int, int]) -> Compared:
    """The journal will not do: it has inferred types too, and no weights that lie in a checkpoint."""
    before, after = ctx.before, ctx.graph
    if not difference:
        return Compared(difference=difference)
    return Compared(
        added={ids[node.id]: after[ids[node.id]] for node in difference.added},
        removed={node.id: before[node.id] for node in difference.removed},
        changed={ids[new.id]: (before[old.id], after[ids[new.id]]) for old, new, _ in difference.changed},
        functions=Changes.of(after.journal.edits).functions,
        details={ids[new.id]: details for _, new, details in difference.changed},
        function_details=difference.changed_functions,
        model_details=difference.changed_model,
        difference=difference,
    )
