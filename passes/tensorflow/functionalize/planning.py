"""Decides which If each node goes to, in one sweep from the last node to the first.

A Merge belongs to the If whose key is its AncestorState. Any other node follows its readers; if they are in
different Ifs, it goes to the one keyed by the ancestors that they share, and is passed on from there.
Keys only grow along edges, and grow strictly on any way out of an If, so no If can come to feed itself.
Side effects count as ancestors, so an If runs no effect that one of its results did not need before.
So does not being needed by the fetches, so that they run no result that is not theirs.
"""

from collections import defaultdict
from functools import cache

from ....dialects.tensorflow import kinds
from ....graph import TOP, Node, Output
from ....graph.dialect import EffectLevel
from ....graph.dtypes import INT32, UNKNOWN
from ....graph.wording import NodeRef
from ..cond_states import DEAD
from ..cond_states.ancestors import Ancestry
from ..cond_states.facts import control_port
from ..cond_states.inference import IGNORES_DEADNESS
from ..cond_states.merges import Path
from .blocks import Block, Blocks, PlannedIf
from .dissolve import Dissolver
from .new_nodes import constant, identity
from .selection import Selection
from .stand_ins import StandIns
from .unreachable import set_aside


def landmarks(selection: Selection) -> set[int]:
    """The nodes that count as ancestors here: side effects, and every way out of an If."""
    states, flow = selection.states, selection.flow
    is_nested = cache(lambda outer, inner: outer.conditions == inner.conditions[: len(outer.conditions)])
    found = {node.id for node in selection.library.effects(flow.order)}
    for node in flow.order:
        node_id, op = node.id, node.op
        if op in kinds.EXIT or op in kinds.MERGE or (op in kinds.SWITCH and node_id not in states.switches):
            if node.controls or not states.is_redundant(node_id) or states.merges[node_id].is_deduced:
                found.add(node_id)
        elif op in IGNORES_DEADNESS:
            found.add(node_id)
        elif len((state := states.of[node_id]).conditions) > 1:  # A lone condition has no order to differ in.
            for source in (*node.inputs, *map(control_port, node.controls)):
                outer = states.on(source)
                if outer is not state and not is_nested(outer, state):
                    found.add(node_id)
    return found


class _Keys(Ancestry):
    """Each node's ancestors, with a bit more for each set of fetches that does not need the node."""

    def __init__(self, selection: Selection) -> None:
        super().__init__(selection.states, selection.flow, landmarks(selection))
        self._unneeded: dict[int, int] = defaultdict(int)
        self.trace()
        for label, needed in selection.library.needed.items() if self.flow.function == TOP else ():
            bit = self.bit(f"what {label} needs")
            for node in (node.id for node in self.flow.order if node.id not in needed):
                self._unneeded[node] |= bit
                self.after[node] |= bit

    def before(self, node_id: int) -> int:
        return super().before(node_id) | self._unneeded.get(node_id, 0)


def plan_ifs(selection: Selection, inside: set[int]) -> "Plan":
    """Take out the Switches, and assign what they guarded to Ifs that are still to be built."""
    stand_ins = StandIns(selection)
    ancestry = _Keys(selection)
    dissolver = Dissolver(selection, inside, stand_ins.choose(inside))
    dissolver.run()
    with selection.ctx.phase("Cluster the Merges, and assign each node in a branch to an If."):
        return Plan(dissolver, ancestry, stand_ins).run()


class Plan:
    def __init__(self, dissolver: Dissolver, ancestry: Ancestry, stand_ins: StandIns) -> None:
        self.dissolver, self.ancestry, self.stand_ins = dissolver, ancestry, stand_ins
        self.selection, self.states, self.library = dissolver.selection, dissolver.states, dissolver.library
        self.ctx, self.graph = dissolver.ctx, dissolver.graph
        self.blocks = Blocks()
        self.ifs: list[PlannedIf] = []
        self.wishes: dict[int, Block] = {}
        """For each node still to be placed, the block that suits all of its readers so far."""
        self.scattered: set[int] = set()
        """Free constants that are read in several blocks, each of which gets a copy."""
        self.leftover = ancestry.bit("being left over")
        self.clusters = self.ctx.table("Merge clusters, by If", value="nodes")

    def run(self) -> "Plan":
        states, inside, unused = self.states, self.dissolver.inside, []
        for node in reversed(self.selection.remaining()):
            if node.id not in inside:
                is_dead = states.of[node.id] is DEAD
                block = self.blocks.root(DEAD if is_dead else self.selection.base_of(node.id))
            elif node.id in self.scattered:
                continue
            elif (block := self.place(node)) is None:
                unused.append(node.id)
                continue
            self.pass_wish_upstream(node, block)
        set_aside(self.library, unused[::-1], "it is in a branch, where nothing reads it")
        return self

    def place(self, node: Node) -> Block | None:
        is_unread_effect = node.id not in self.wishes and self.library.levels.of(node) == EffectLevel.EFFECT
        is_named = node.id in self.dissolver.named or (
            is_unread_effect and self.stand_ins.can_be_fetched(node.id)
        )
        if is_named or is_unread_effect:
            key = self.ancestry.after[node.id]
            if self.stand_ins.is_in_tf_cond(node.id):  # Nobody who fetches the results asked for this too.
                key |= self.leftover
            self.wish(node.id, self.blocks.root(self.selection.base_of(node.id)), key)
        block = self.wishes.pop(node.id, None)
        if block:
            self.join(block, node.id)
            if is_named:
                self.stand_ins.add(node, block)
        return block

    def join(self, block: Block, node_id: int) -> None:
        """Make a node a member of a block, and give the Ifs around it their nodes."""
        block.members.append(node_id)
        if block.owner:
            self.open(block.owner, node_id)

    def open(self, planned: PlannedIf | None, first: int) -> None:
        while planned and planned.node is None:
            tested = self.dissolver.resolve(planned.predicate.tensor)
            op, like = "If" if planned.predicate.kind == "bool" else "Case", self.graph[first]
            node = self.graph.add(f"{like.name}_{op.lower()}", op, [tested], function=like.function)
            planned.node = node.id
            planned.parent.members.append(node.id)
            self.ifs.append(planned)
            self.wish(tested.node, planned.parent)
            template = "{} gets a new If, {}, because no If on {} has the same ancestors: {}."
            self.ctx.step(template, like, node, tested, self.ancestry.state(planned.key), kind="cluster")
            planned = planned.parent.owner

    def wish(self, node_id: int, reader: Block, key: int | None = None) -> None:
        """A node is read in the block `reader`. Ifs that it needs and the reader is not in get `key`."""
        if node_id not in self.dissolver.inside:
            return
        earlier = self.wishes.get(node_id)
        if node_id in self.dissolver.free_constants:
            if self.wishes.setdefault(node_id, reader) is not reader:
                self.scattered.add(node_id)
            return
        state, base = self.states.of[node_id], self.selection.base_of(node_id)
        block = self.blocks.nearest(reader, state, base, self.ancestry.after[node_id] if key is None else key)
        self.wishes[node_id] = self.blocks.meet(earlier, block) if earlier else block

    def pass_wish_upstream(self, node: Node, block: Block) -> None:
        ignores_deadness = node.op in kinds.MERGE or node.op in IGNORES_DEADNESS
        for src in node.controls:
            self.wish(src, block, self.ancestry.before(node.id) if ignores_deadness else None)
        if node.id in self.states.merges and node.id not in self.selection.left:
            self.plan_merge(node, block)
        else:
            for src, _ in node.inputs:
                self.wish(src, block)

    def plan_merge(self, merge: Node, block: Block) -> None:
        """A Merge that makes several tests in turn becomes one Merge for each test."""
        paths = self.states.merges[merge.id].paths
        wants_index = self.stand_ins.is_read(merge.out(1))
        leaves = [
            (path, source, slot) for (slot, path), source in zip(paths.items(), merge.inputs, strict=True)
        ]
        if len(leaves) == 1:
            self.wish(merge.inputs[0].node, block)
            index = [self.index(merge, leaves[0][2], block, merge.inputs[0].node)] if wants_index else []
            dtypes = [merge.attr("T", UNKNOWN), INT32][: 1 + wants_index]
            fields = identity([*merge.inputs, *index], dtypes, merge)
            self.graph.update(
                merge, **fields | ({"op": "RefIdentity"} if merge.op == "RefMerge" and not index else {})
            )
            self.ctx.step(
                "Only one input of {} can be live, so it just passes that on.", merge, kind="redundant"
            )
            return
        pending = [
            (merge, self.helper(merge, "index", block.root, INT32) if wants_index else None, block, leaves)
        ]
        while pending:
            value, index, block, leaves = pending.pop()
            planned = self.blocks.planned_if(block, leaves[0][0][0].predicate, self.ancestry.before(merge.id))
            self.open(planned, merge.id)
            sides: dict[int, list[tuple[Path, Output, int]]] = defaultdict(list)
            for path, source, slot in leaves:
                sides[path[0].branch].append((path[1:], source, slot))
            values, indexes = [], []
            for number, branch in enumerate(planned.branches):
                (path, source, slot), *_ = sides[number]
                if path:
                    inner = self.helper(merge, "inner", branch)
                    inner_index = index and self.helper(merge, "index", block.root, INT32)
                    pending.append((inner, inner_index, branch, sides[number]))
                    values.append(inner.out())
                    indexes.append(inner.out(1))
                else:
                    self.wish(source.node, branch)
                    values.append(source)
                    indexes.append(self.index(merge, slot, branch) if index else source)
            self.graph.update(value, inputs=values)
            if index:
                self.graph.update(index, inputs=indexes)
            planned.merges.append((value.id, index and index.id))
            self.clusters[planned.node] = (
                tuple(each for each, _ in planned.merges) if self.ctx.recording else ()
            )
            template = "{} chooses by {}, so it becomes a result of {}."
            self.ctx.step(template, value, planned.predicate, NodeRef(planned.node or 0), kind="cluster")

    def helper(self, merge: Node, role: str, block: Block, dtype: object = None) -> Node:
        attrs = {"T": dtype or merge.attr("T", UNKNOWN)}
        where = {"device": merge.device, "function": merge.function, "origins": [merge.id]}
        node = self.graph.add(f"{merge.name}/{role}", "Merge" if dtype else merge.op, attrs=attrs, **where)
        block.members.append(node.id)
        return node

    def index(self, merge: Node, slot: int, block: Block, *anchors: int) -> Output:
        """The value of a Merge's second output when input `slot` is the live one."""
        where = {"function": merge.function, "origins": [merge.id], "controls": anchors}
        node = self.graph.add(f"{merge.name}/index_{slot}", **constant(slot, INT32), **where)
        block.members.append(node.id)
        return node.out()
