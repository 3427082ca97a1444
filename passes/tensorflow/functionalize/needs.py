"""Keeps a conversion from making a fetch need more than it did.

A Session runs only what its fetches need, but an If or a While computes all of its results. So:

1. Merges that different fetches need go to different Ifs (`planning`).
2. A loop variable that no fetch needs is taken out, with all that reads it, unless it cannot fail.
3. A loop is left if one signature would come to need an input, an effect or a check of another's.
4. If the fetches are not known, a note says which results now need more.
"""

from collections.abc import Callable, Iterable
from heapq import heappop, heappush

from ....dialects.tensorflow import kinds
from ....graph import TOP, Graph, Node
from ....graph.dialect import EffectLevel
from ....graph.reach import reach
from ....graph.values import Tensor
from ....graph.wording import counted, refs
from ..cond_states.flow import flow_of
from ..frames import Frame, frames_of
from .library import Library
from .obstacles import Reason
from .unreachable import set_aside

_INPUTS = frozenset({"Placeholder", "PlaceholderV2"})
_CHECKING = frozenset({"Gather", "GatherV2", "GatherNd", "ResourceGather", "CheckNumerics", "EnsureShape"})
"""Ops that are often right only for some inputs."""
_NEVER_FAILING = frozenset(
    {
        *(*kinds.CONTROL_FLOW, *kinds.IDENTITY, *kinds.CONST, *kinds.VARIABLE, "NoOp", "ControlTrigger"),
        *("Shape", "ShapeN", "Size", "Rank", "ZerosLike", "Stack", "StackV2", "StackPush", "StackPushV2"),
    }
)


def drop_unneeded_variables(library: Library, loops: list[Frame]) -> None:
    graph, groups = library.graph, library.needed
    if not groups:
        return
    needed = set[int]().union(*groups.values())
    ends = [end for frame in loops for end in _unneeded_ends(graph, frame, needed)]
    culprits = _culprits(graph, ends, needed, lambda node: _may_fail(graph, node))
    if not (ends := [end for end in ends if end in culprits]):
        return
    frames = frames_of(graph)

    def lost_with(node_id: int) -> list[int]:
        frame = frames.of.get(node_id) if graph[node_id].op in kinds.LOOP_COND else None
        return [*graph.consumer_ids(node_id), *(frame.enters if frame else ())]

    lost = sorted(reach(ends, lost_with))
    exits = [graph[node] for node in lost if graph[node].op in kinds.EXIT]
    template = (
        "No fetch needs {}, which a While would compute anyway, so {} that depend on that are taken out."
    )
    first = refs(dict.fromkeys(culprits[end] for end in ends))
    library.ctx.report("note", "unneeded-removed", template, first, counted(len(lost), "node"), exits)
    listed = len(library.removed)
    set_aside(library, lost, "no fetch needs it")
    del library.removed[listed:]  # The note above covers them.


def conflicts_of_signatures(library: Library, loops: list[Frame]) -> dict[Frame, Reason]:
    graph, groups = library.graph, library.needed
    found: dict[Frame, Reason] = {}

    def is_noticed(node: Node) -> bool:
        return node.op in _INPUTS or node.op in _CHECKING or library.levels.of(node) is EffectLevel.EFFECT

    for label, needed in groups.items() if len(groups) > 1 else ():
        ends = {end: frame for frame in loops for end in _unneeded_ends(graph, frame, needed)}
        culprits = _culprits(graph, ends, needed, is_noticed)
        for end in filter(culprits.__contains__, ends):
            clause = "{} would then need {} too; say which outputs you want with --fetch"
            found[ends[end]] = (clause, label, graph[culprits[end]])
    return found


def _unneeded_ends(graph: Graph, frame: Frame, needed: set[int]) -> list[int]:
    """The NextIterations and Exits that are not needed, in a loop that is."""
    if needed.isdisjoint(frame.loop_conds):
        return []
    others = (graph[node] for node in frame.nodes if node not in needed)
    return [node.id for node in others if node.op in kinds.NEXT_ITERATION or node.op in kinds.EXIT]


def _culprits(
    graph: Graph, ends: Iterable[int], needed: set[int], matters: Callable[[Node], bool]
) -> dict[int, int]:
    """For each unneeded node before `ends` that depends on an unneeded node that `matters`, one such node."""
    extra = reach(ends, lambda node: (src for src in graph[node].producers() if src not in needed))
    culprits = {node: node for node in sorted(extra) if matters(graph[node])}
    found = list(culprits)
    for node in found:
        for reader in graph.consumer_ids(node):
            if reader in extra and reader not in culprits:
                culprits[reader] = culprits[node]
                found.append(reader)
    return culprits


def _may_fail(graph: Graph, node: Node) -> bool:
    """The counters and stacks that a gradient adds to a loop cannot, so a training graph keeps them."""
    if node.op in ("Add", "AddV2"):
        values = (graph[src].attrs.get("value") for src, _ in node.inputs)
        return not any(isinstance(value, Tensor) and value.shape.dims == () for value in values)
    return node.op not in _NEVER_FAILING


def note_new_needs(library: Library) -> None:
    """Name the inputs and checks that a result needs only because it shares an If or a While."""
    graph = library.original
    if graph.info.wanted() or not library.joined:
        return
    order = flow_of(graph, TOP).order
    sources = [node.id for node in order if node.op in _INPUTS or node.op in _CHECKING]
    if len(sources) < 2:
        return
    masks = _masks(graph, order, sources)
    results, gained = [], 0
    for members in library.joined:
        together = 0
        for member in members:
            together |= masks.get(member, 0)
        for member in members:
            more = together & ~masks.get(member, together)
            if (
                more
                and graph[member].op not in kinds.NEXT_ITERATION
                and _is_read_at_top(library.graph, member)
            ):
                results.append(member)
                gained |= more
    if results:
        needs = [source for source, digit in zip(sources, bin(gained)[:1:-1], strict=False) if digit == "1"]
        needs.sort(key=lambda node: graph[node].op not in _INPUTS)
        template = "An If or While computes all of its results, so fetching {} may now also need {}."
        library.ctx.report("note", "needs-more", template, refs(results), refs(needs))


def _is_read_at_top(graph: Graph, node_id: int) -> bool:
    return node_id in graph and graph[node_id].function == TOP and graph.has_consumers(node_id)


def _masks(graph: Graph, order: list[Node], sources: list[int]) -> dict[int, int]:
    """For each node, a bit for each of `sources` that it depends on."""
    masks = dict.fromkeys([node.id for node in order], 0) | {src: 1 << bit for bit, src in enumerate(sources)}
    everything = (1 << len(sources)) - 1
    for node in order:
        if node.inputs and masks[node.inputs[0].node] == everything:  # True of most nodes of most graphs.
            masks[node.id] = everything
            continue
        mask = masks[node.id]
        for src in node.producers():
            if (other := masks[src]) is not mask:
                mask = mask | other if mask else other
        masks[node.id] = mask
    # What comes round a back edge is passed on in the same order, so that a loop settles before its readers.
    pending = [at for at, node in enumerate(order) if node.op in kinds.NEXT_ITERATION]
    position = {node.id: at for at, node in enumerate(order)} if pending else {}
    while pending:
        node_id = order[heappop(pending)].id
        for edge in graph.uses(node_id):
            if masks[node_id] & ~masks[edge.dst]:
                masks[edge.dst] |= masks[node_id]
                heappush(pending, position[edge.dst])
    return masks
