"""Edits a graph into another, through the journal, so that a dump gets all that a real pass gets.

Nodes are matched as `diff` matches them, and keep their ids.
"""

from collections.abc import Callable
from dataclasses import replace

from ...dialects import dialect_of
from ...graph import Function, Graph, Node, Output
from ...graph.changes import differing_fields
from ...graph.control import Call
from ...graph.wording import counted
from ..diff import Difference
from ..diff.details import describe
from ..diff.difference import diff_graphs
from ..engine import Context
from ..engine.registry import Pass
from ..engine.specs import PassSpec
from .origins import Origins


def dump_stage(name: str, load: Callable[[], Graph]) -> PassSpec:
    """A pass whose result is the graph that `load` returns."""
    return PassSpec(
        Pass(name, "rewrite", f"Turn the graph into {name}.", lambda ctx: become(ctx, load()), {})
    )


def become(ctx: Context, target: Graph) -> Difference:
    difference = diff_graphs(ctx.graph, target)
    Editor(ctx, difference).take_all()
    return difference


class Editor:
    """Applies a Difference to the graph of `ctx`, which is its old side."""

    def __init__(self, ctx: Context, difference: Difference) -> None:
        self.ctx, self.graph, self.difference = ctx, ctx.graph, difference
        self.target = difference.matching.new
        self.ids = dict(difference.matching.backward)
        """From a node's id in the target to its id here."""

    def take_all(self) -> None:
        graph, target, dialect = self.graph, self.target, dialect_of(self.target)
        self.edit()
        graph.info = replace(target.info, fetches=graph.info.fetches, feeds=graph.info.feeds)
        if self.difference.changed_model and dialect.model_attrs(graph) != dialect.model_attrs(target):
            self.put_in_order([node for node in target.nodes() if dialect.traits(node).input])
            self.put_in_order([node for node in target.nodes() if dialect.traits(node).output])

    def edit(self) -> None:
        ctx, graph, difference = self.ctx, self.graph, self.difference
        self.ids.update((node.id, graph.fresh_id()) for node in difference.added)
        for function in self.target.functions.values():
            if function.name not in graph.functions:
                graph.put_function(function.name, Function(function.name, source=function.source))
                ctx.step("Function {} is new.", function.name, kind="add")
        if difference.added:
            with ctx.phase(
                "Add {} that nothing in the earlier graph matches.", counted(len(difference.added), "node")
            ):
                self.add_nodes()
        with ctx.phase("Bring the nodes that both graphs have up to date."):
            self.update_nodes()
        for function in self.target.functions.values():
            self.put_function(function)
        if difference.removed:
            with ctx.phase(
                "Remove {} that nothing in the later graph matches.", counted(len(difference.removed), "node")
            ):
                for node in reversed(difference.removed):
                    graph.remove(node)
                    ctx.step("{} is gone: no later node has its name or its place.", node, kind="remove")
        for name in [name for name in graph.functions if name not in self.target.functions]:
            graph.put_function(name, None)
            ctx.step("Function {} is gone, or has another name.", name, kind="remove")

    def add_nodes(self) -> None:
        origins, incomplete = Origins(self.difference), []
        for added in self.difference.added:
            node = self.translated(added)._replace(origins=self.known_origins(added) or origins.of(added))
            if all(source in self.graph for source in node.producers()):
                self.graph.put(node.id, node)
            else:
                self.graph.put(node.id, node._replace(inputs=(), controls=()))
                incomplete.append(node)
            if (twin := self.difference.matching.copies.get(added.id)) is not None:
                self.ctx.step("{} is a copy of {}.", node, self.graph[twin], kind="add")
            else:
                template = "{} ({}) is new: no earlier node has its name or its place."
                self.ctx.step(template, node, node.op, kind="add")
        for node in incomplete:
            self.graph.put(node.id, node)
            self.ctx.step("{} gets its inputs, now that they all exist.", node, kind="rewire")

    def put_in_order(self, wanted: list[Node]) -> None:
        """A model's inputs and outputs are in the order of their ids, so one that moves gets a new id."""
        graph, last = self.graph, -1
        for each in wanted:
            node = graph[self.ids[each.id]]
            if node.id > last:
                last = node.id
                continue
            last = self.ids[each.id] = graph.fresh_id()
            graph.remove(node)
            graph.put(last, node._replace(id=last, origins=(node.id,)))
            graph.redirect({node.out(): Output(last)})
            self.ctx.step("{} has another place in the model's signature.", graph[last], kind="change")

    def known_origins(self, added: Node) -> tuple[int, ...]:
        """What it is a copy or the folded value of; or, for a new call, what went into its function."""
        matching, dialect = self.difference.matching, dialect_of(self.target)
        if (twin := matching.copies.get(added.id, matching.folded.get(added.id))) is not None:
            return (twin,)
        call = dialect.control(self.target, added) if dialect.clones_nodes else None
        inside = self.target.nodes(call.function) if isinstance(call, Call) and call.function else []
        earlier = (
            matching.backward.get(n.id, matching.copies.get(n.id)) for n in inside if not n.is_implicit
        )
        return tuple(dict.fromkeys(node for node in earlier if node is not None))[::-1]

    def update_nodes(self) -> None:
        details = {change.new.id: change.details for change in self.difference.changed}
        for done, (theirs, ours) in enumerate(sorted(self.difference.matching.backward.items())):
            self.ctx.progress(done, len(self.ids))
            old, wanted = self.graph.by_id[ours], self.target.by_id[theirs]
            if theirs not in details and _is_plainly_same(old, wanted):
                continue
            new = self.translated(wanted)._replace(origins=old.origins)
            if theirs not in details and set(new.controls) == set(old.controls):
                new = new._replace(controls=old.controls, control_slots=old.control_slots)
            if differing_fields(old, new):
                self.graph.put(ours, new)
                self.narrate(old, new, "; ".join(map(describe, details.get(theirs, ()))))

    def narrate(self, old: Node, new: Node, details: str) -> None:
        if details:
            self.ctx.step("{} changed: {}.", new, details, kind="change")
        elif old.name != new.name:
            self.ctx.step(
                "{} was called {}; its place in the graph shows that it is the same.",
                new,
                old.name,
                kind="rename",
            )
        else:
            self.ctx.step("{} is written differently, but means the same.", new, kind="rename")

    def translated(self, node: Node) -> Node:
        ids = self.ids
        inputs = tuple(Output(ids[src], port) for src, port in node.inputs)
        return node._replace(
            id=ids[node.id], inputs=inputs, controls=tuple(ids[src] for src in node.controls), origins=()
        )

    def put_function(self, function: Function) -> None:
        parts = ("arguments", "results", "control_results")
        entry = function._replace(
            **{part: tuple(self.ids[node] for node in getattr(function, part)) for part in parts}
        )
        # The FunctionDef also holds the body, which is compared node by node.
        has_moved = entry._replace(source=None) != self.graph.functions[function.name]._replace(source=None)
        if has_moved or function.name in self.difference.changed_functions:
            self.graph.put_function(function.name, entry)
            self.ctx.step(
                "Function {} takes the signature that it has in this file.", function.name, kind="change"
            )


def _is_plainly_same(old: Node, new: Node) -> bool:
    """A quick test for a pair in which `diff` found no difference, as it does for most of a dump's nodes."""
    is_same = old.attrs is new.attrs and old.name == new.name and old.op == new.op and old.types == new.types
    is_same = is_same and old.function == new.function and old.output_names == new.output_names
    return is_same and all(was.port == now.port for was, now in zip(old.inputs, new.inputs, strict=True))
