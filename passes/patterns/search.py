"""Counts the subgraphs of one size that recur.

A set of nodes counts if it is connected, ignoring direction, and splits no group of inputs (see `ports`).
Sets are induced, and may overlap. Two have the same shape if a one-to-one mapping keeps their ops and links;
names, attributes and devices are ignored. `growth` finds the sets and `signature` groups them.

The budget counts units of work, about one for each set tried, so a cut-off falls alike on every machine.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from ...graph import PasslensError
from ...graph.wording import counted, refs
from ..engine import Context, analysis
from .growth import Growth, Outline
from .network import Network, report_faults
from .signature import Shape, canonical

LARGEST_SIZE = 64
DEFAULT_SIZE = 3
DEFAULT_BUDGET = 2_000_000
_WORK_BETWEEN_REPORTS = 2_000


@dataclass(eq=False)
class Pattern:
    shape: Shape
    occurrences: list[tuple[int, ...]] = field(default_factory=list)
    """Node ids, each in the order of the shape's ranks."""

    @property
    def signature(self) -> str:
        return str(self.shape)

    @property
    def count(self) -> int:
        return len(self.occurrences)

    @cached_property
    def disjoint_occurrences(self) -> list[tuple[int, ...]]:
        """Occurrences that share no node, picked greedily from the start of the file."""
        picked, used = [], set()
        for occurrence in sorted(self.occurrences, key=max):
            if used.isdisjoint(occurrence):
                picked.append(occurrence)
                used.update(occurrence)
        return picked


@dataclass
class Patterns:
    size: int
    patterns: list[Pattern] = field(default_factory=list)
    """The commonest first."""
    unfinished: list[int] = field(default_factory=list)
    """After a cut-off, the busiest nodes. Every set that holds none of them has been counted."""

    @property
    def total(self) -> int:
        return sum(pattern.count for pattern in self.patterns)

    @property
    def complete(self) -> bool:
        return not self.unfinished


@analysis("patterns")
def patterns(
    ctx: Context,
    size: Annotated[int, f"Nodes in a pattern, up to {LARGEST_SIZE}"] = DEFAULT_SIZE,
    budget: Annotated[int, "Units of work, about one for each set tried"] = DEFAULT_BUDGET,
    functions: Annotated[bool, "Search function bodies too"] = False,
) -> Patterns:
    """Find the blocks that a model repeats, and count the connected subgraphs of one size by shape."""
    if size > LARGEST_SIZE:
        raise PasslensError(f"a pattern can have at most {LARGEST_SIZE} nodes, not {size}")
    graph = ctx.graph
    nodes = [node for node in (graph.all_nodes() if functions else graph.nodes()) if not node.is_implicit]
    report_faults(ctx, nodes)
    if not 1 <= size <= len(nodes):
        return Patterns(size)
    found = _PatternCounter(ctx, Network(graph, nodes), size, budget).run()
    if found.unfinished:
        template = "The search was cut off at its budget of {}, so sets that hold {} may be missing."
        ctx.report("note", "cut-off", template, f"{budget:,}", refs(found.unfinished))
    return found


class _OutOfBudget(Exception):
    pass


class _PatternCounter:
    def __init__(self, ctx: Context, network: Network, size: int, budget: int) -> None:
        self.ctx, self.network, self.size, self.budget = ctx, network, size, budget
        self.spent = self.next_report = self.seeds_done = 0
        self.by_shape: dict[Shape, Pattern] = {}
        self.by_outline: dict[Outline, tuple[Pattern, list[int]]] = {}
        self.counts = ctx.table("Occurrences of each pattern", key="value")

    def run(self) -> Patterns:
        growth = Growth(self.network, self.size, self.ctx, self.spend, self.count)
        seeds = growth.seeds()
        try:
            for seed in seeds:
                with self.ctx.phase("Grow the sets in which {} has the most neighbours.", refs([seed])):
                    growth.grow_from(seed)
                self.seeds_done += 1
        except _OutOfBudget:
            growth.members.clear()
        ranked = sorted(self.by_shape.values(), key=lambda pattern: (-pattern.count, pattern.shape))
        return Patterns(self.size, ranked, seeds[self.seeds_done :][::-1])

    def spend(self, work: int) -> None:
        self.spent += work
        if self.spent > self.next_report:
            if self.spent > self.budget:
                raise _OutOfBudget
            self.next_report = min(self.spent + _WORK_BETWEEN_REPORTS, self.budget)
            # The last seeds are the costliest, so the share of seeds done would run ahead.
            by_seeds = self.budget * self.seeds_done // len(self.network.ops) // 2
            self.ctx.progress(max(self.spent, by_seeds), self.budget)

    def count(self, members: list[int], outline: Outline) -> None:
        known = self.by_outline.get(outline)
        if known is None:
            shape, order = canonical(self.network.shape_of(members), self.spend)
            known = self.by_outline[outline] = self.by_shape.setdefault(shape, Pattern(shape)), order
        pattern, order = known
        pattern.occurrences.append(tuple(map(members.__getitem__, order)))
        if self.ctx.recording:
            self.counts[pattern.shape] = pattern.count
            template = "{} make a full set with the shape {} which now has {}."
            self.ctx.step(
                template, refs(members), pattern.shape, counted(pattern.count, "occurrence"), kind="found"
            )
