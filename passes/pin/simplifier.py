"""The edits that `pin` and `prune` share. These serve any dialect with structured control flow.

A dialect whose control flow or files ask for more registers a subclass in SIMPLIFIERS.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from ...dialects import dialect_of
from ...dialects.effects import EffectLevels
from ...dialects.ports import existing_output, known_shape, output_type
from ...dialects.sources import sources_of
from ...graph import TOP, Graph, Node, Output
from ...graph.control import Branch
from ...graph.dialect import EffectLevel
from ...graph.node import RESULT
from ...graph.reach import reach
from ...graph.types import TensorType
from ...graph.wording import counted
from ..engine import Context
from ..engine.by_dialect import ByDialect
from ..inlining import caller_counts, inline, obstacle_to_inlining
from ..unused_functions import called_functions, remove_unused_functions

ROUNDING_NOTE = "{} depends only on constants, but on how a runtime rounds them too, so {} is not folded."


class Simplifier:
    def __init__(self, ctx: Context) -> None:
        self.ctx, self.graph = ctx, ctx.graph

    def type_of(self, value: Output) -> TensorType:
        return TensorType.of(output_type(self.graph, value), known_shape(self.graph, value))

    def make_constant(self, tensor: Output, value: Any, text: str) -> Node:
        """Have the readers of `tensor` take `value`, which the user spelled as `text`."""
        graph, node = self.graph, self.graph[tensor.node]
        dialect = dialect_of(graph)
        op, attrs = dialect.constant_op(value, self.type_of(tensor).dtype)
        if node.function == TOP and (dialect.traits(node).input or dialect.traits(node).constant):
            constant = graph.update(node, op=op, inputs=(), attrs=attrs)
        else:
            constant = graph.add(
                f"{node.name}/pinned", op, attrs=attrs, function=node.function, origins=[node.id]
            )
            graph.redirect({tensor: constant.out()})
        self.ctx.step("{} is pinned, so its readers now take {} from {}.", tensor, text, constant, kind="pin")
        return constant

    def fold(self, fetches: Iterable[str], keep_effects: bool = True) -> bool:
        """Replace each conditional whose selector is a constant by its arm. Returns whether there was any."""
        called, folded, left = called_functions(self.graph), False, set()
        while self._fold_round(left):
            folded = True
            remove_unused_functions(self.ctx, called)
        return folded

    def roots(self, wanted: Sequence[str]) -> list[int]:
        """The nodes to keep. In a graph that marks its outputs, each wanted value becomes one."""
        graph, results = self.graph, {node.attr("name", ""): node for node in result_nodes(self.graph)}
        roots = []
        for name in dict.fromkeys(wanted):
            value = existing_output(graph, name)
            if name in results:
                value = results[name].out()
            elif (results or graph.info.names_values) and graph[value.node].op != RESULT:
                result = graph.add(
                    f"{name}_result", RESULT, [value], attrs={"name": name}, origins=[value.node]
                )
                self.ctx.step("{} is wanted, so it becomes an output.", value, result, kind="add")
                value = result.out()
            roots.append(value.node)
        return roots

    def needed_nodes(self, roots: Sequence[int]) -> set[int]:
        """The top-level nodes that running `roots` takes."""
        return reach(roots, lambda node: self.graph[node].producers())

    def prune_functions(self) -> None:
        """Remove the nodes of each function that neither a result nor a side effect needs."""
        graph, levels = self.graph, EffectLevels(self.graph)
        for name, function in list(graph.functions.items()):
            nodes = graph.nodes(name)
            effects = [node.id for node in nodes if levels.of(node) is EffectLevel.EFFECT]
            needed = self.needed_nodes(
                [*function.arguments, *function.results, *function.control_results, *effects]
            )
            if unneeded := [node for node in nodes if node.id not in needed]:
                for node in unneeded:
                    graph.remove(node)
                template = "No result of ‘{}’ depends on {}, so they are removed."
                self.ctx.step(template, name, counted(len(unneeded), "node"), unneeded, kind="remove")

    def finish(self) -> None:
        """Called last, to mend what names the nodes that have gone."""
        graph, traits = self.graph, dialect_of(self.graph).traits
        outputs = {node.attr("name", node.name): node.name for node in result_nodes(graph)}
        signatures = tuple(
            each._replace(
                inputs={
                    k: v
                    for k, v in each.inputs.items()
                    if (n := graph.find(v)) and (n.is_implicit or traits(n).input)
                },
                outputs=outputs or each.outputs,
            )
            for each in graph.info.signatures
        )
        graph.info = replace(graph.info, signatures=signatures)

    def trim(self) -> bool:
        """Take from loops and conditionals the values that nothing needs. Returns whether there were any."""
        return False

    def selector_values(self) -> Callable[[Node, Output], Any]:
        """A function that gives a conditional's selector in the present graph: a number, ROUNDED or None."""
        from .propagation import Constants

        constants = Constants(self.graph)

        def value_of(node: Node, selector: Output) -> Any:
            value = constants.value_of(selector)
            if not hasattr(value, "dtype"):
                return value
            return value.item() if value.size == 1 and value.dtype.kind in "biu" else None

        return value_of

    def _fold_round(self, left: set[int]) -> bool:
        """Arms that are inlined may hold more to decide, which the next round does."""
        from ...runtime.constants import ROUNDED

        graph, decided = self.graph, []
        branches = sources_of(graph).controls.items()
        selectors = {
            n: each.selector
            for n, each in branches
            if isinstance(each, Branch) and each.selector and each.arms
        }
        if selectors.keys() <= left:
            return False
        value_of = self.selector_values()
        for node_id, selector in selectors.items():
            value = None if node_id in left else value_of(graph[node_id], selector)
            if value is ROUNDED:
                left.add(node_id)
                self.ctx.report("note", "depends-on-rounding", ROUNDING_NOTE, selector, graph[node_id])
            elif value is not None:
                decided.append((node_id, value))
        callers = caller_counts(graph)
        taken = [self._take_arm(graph[node], value, callers, left) for node, value in decided]
        return any(taken)

    def _take_arm(self, node: Node, value: int, callers: Counter[str], left: set[int]) -> bool:
        branch = dialect_of(self.graph).control(self.graph, node)
        assert isinstance(branch, Branch)
        index = int(value) if branch.is_indexed else int(bool(value))
        arm = branch.arms[index if 0 <= index < len(branch.arms) else -1]
        if obstacle := obstacle_to_inlining(self.graph, node, arm):
            left.add(node.id)
            template = "{} always takes its branch ‘{}’, but stays, because {}."
            self.ctx.report("warning", "conditional-left", template, node, arm.role, obstacle)
            return False
        inline(self.ctx, node, arm, callers)
        template = "{} is always {}, so {} is replaced by its branch ‘{}’."
        self.ctx.step(template, branch.selector, str(value).lower(), node, arm.role, kind="decide")
        return True


SIMPLIFIERS: ByDialect[type[Simplifier]] = ByDialect(Simplifier)


def simplifier_for(ctx: Context) -> Simplifier:
    return SIMPLIFIERS.of(ctx.graph)(ctx)


def result_nodes(graph: Graph) -> list[Node]:
    """The nodes that a graph itself marks as its outputs."""
    traits = dialect_of(graph).traits
    return [node for node in graph.nodes(TOP) if node.is_implicit and traits(node).output]
