"""Two files as a pipeline of two stages, whose second shows exactly what `diff` lists."""

from dataclasses import dataclass, field
from functools import cache

from ...graph import Graph, Node
from ...graph.changes import Changes, Detail, differing_fields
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
        _Renamer(ctx, difference()).take_names()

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


class _Renamer(Editor):
    """Takes over from the target all that is no real difference, and leaves the rest."""

    def take_names(self) -> None:
        details = {change.new.id: change.details for change in self.difference.changed}
        for old_name, new_name in self.difference.matching.functions.items():
            if old_name != new_name:
                self.graph.put_function(new_name, self.graph.functions[old_name]._replace(name=new_name))
                for node in self.graph.nodes(old_name):
                    self.graph.update(node, function=new_name)
                self.graph.put_function(old_name, None)
                self.ctx.step("Function {} is called {} there.", old_name, new_name, kind="rename")
        for theirs, ours in sorted(self.ids.items()):
            old, wanted = self.graph[ours], self.target[theirs]
            if theirs in details or self.is_numbered_otherwise(old, wanted):
                self.rename(old, self.respelled(old, wanted, details.get(theirs, [])))
            else:
                self.rename(old, self.translated(wanted))
        for node in map(self.graph.__getitem__, self.difference.removed):
            self.rename(node, self.with_new_callees(node))

    def rename(self, old: Node, new: Node) -> None:
        """Another dtype is left to the second stage, which changes the ops and weights that give it."""
        dtypes = ([getattr(each, "dtype", None) for each in node.types] for node in (old, new))
        if any(a and b and a != b for a, b in zip(*dtypes, strict=False)):
            new = new._replace(types=old.types)
        if differing_fields(old, new):
            self.graph.put(old.id, new)
            self.narrate(old, new, "")

    def respelled(self, old: Node, wanted: Node, details: list[Detail]) -> Node:
        """`old` with the names that `wanted` uses, and with every real difference left."""
        node, real = self.with_new_callees(old), {detail.what for detail in details}
        alike = {name: value for name, value in wanted.attrs.items() if f"attribute {name}" not in real}
        gone = (name for name in node.attrs if name not in wanted.attrs and f"attribute {name}" not in real)
        if self.graph.info.names_values and real.isdisjoint(("outputs", "type")):
            node = node._replace(output_names=wanted.output_names, types=wanted.types)
        return node._replace(name=wanted.name, attrs=node.attrs.without(*gone).updated(**alike))

    def with_new_callees(self, node: Node) -> Node:
        renamed = self.difference.matching.with_new_names
        callees = {name: renamed(value) for name, value in node.attrs.function_valued()}
        attrs = node.attrs.updated(**callees) if callees else node.attrs
        return node._replace(op=self.difference.matching.functions.get(node.op, node.op), attrs=attrs)

    def is_numbered_otherwise(self, old: Node, new: Node) -> bool:
        """Whether it is, or reads, an undefined op whose named outputs have other numbers in the target."""
        if self.graph.info.names_values:
            return False
        sources = zip((old.out(), *old.inputs), (new.out(), *new.inputs), strict=False)
        return any(self.graph[a.node].output_names != self.target[b.node].output_names for a, b in sources)
