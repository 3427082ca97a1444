"""The tree of Ifs that is to be built."""

from ..cond_states import Condition, CondState, Predicate


class Block:
    """A branch of a planned If or, with no owner, the outside of them all."""

    __slots__ = ("conditions", "members", "owner", "root")

    def __init__(self, conditions: tuple[Condition, ...], owner: "PlannedIf | None" = None) -> None:
        self.conditions, self.owner = conditions, owner
        self.root: Block = owner.parent.root if owner else self
        self.members: list[int] = []


class PlannedIf:
    """`key` is a set of ancestors. It includes those of every member, and no two sibling Ifs share it."""

    __slots__ = ("branches", "key", "merges", "node", "parent", "predicate")

    def __init__(self, parent: Block, predicate: Predicate, key: int) -> None:
        self.parent, self.predicate, self.key = parent, predicate, key
        conditions = (Condition(predicate, branch) for branch in range(predicate.ways))
        self.branches = [Block((*parent.conditions, condition), self) for condition in conditions]
        self.merges: list[tuple[int, int | None]] = []
        """Each has one input for each branch, in order. With it, the Merge that gives its second output."""
        self.node: int | None = None


class Blocks:
    """Makes each block once."""

    def __init__(self) -> None:
        self._roots: dict[CondState, Block] = {}
        self._ifs: dict[tuple[Block, Predicate, int], PlannedIf] = {}
        self._prefixes: dict[tuple[Block, CondState], Block] = {}
        self._meets: dict[tuple[Block, Block], Block] = {}

    def root(self, base: CondState) -> Block:
        if base not in self._roots:
            self._roots[base] = Block(base.conditions)
        return self._roots[base]

    def planned_if(self, parent: Block, predicate: Predicate, key: int) -> PlannedIf:
        found = self._ifs.get((parent, predicate, key))
        if found is None:
            found = self._ifs[parent, predicate, key] = PlannedIf(parent, predicate, key)
        return found

    def nearest(self, reader: Block, state: CondState, base: CondState, key: int) -> Block:
        """The block in `state` that shares most Ifs with `reader`. Those that it cannot share get `key`."""
        block = self._prefixes.get((reader, state))
        if block is None or block.root is not self._roots.get(base):
            block = reader if reader.root is self.root(base) else self.root(base)
            depth = len(state.conditions)
            while block.owner and (
                len(block.conditions) > depth or block.conditions != state.conditions[: len(block.conditions)]
            ):
                block = block.owner.parent
            self._prefixes[reader, state] = block
        for predicate, branch in state.conditions[len(block.conditions) :]:
            block = self.planned_if(block, predicate, key).branches[branch]
        return block

    def meet(self, left: Block, right: Block) -> Block:
        """A block in the same state as both, whose Ifs need only what both of theirs need."""
        if left is right:
            return left
        if (left, right) not in self._meets:
            block, other, levels = left, right, []
            while block is not other and block.owner and other.owner:
                levels.append((block.conditions[-1], block.owner.key & other.owner.key))
                block, other = block.owner.parent, other.owner.parent
            for (predicate, branch), key in reversed(levels):
                block = self.planned_if(block, predicate, key).branches[branch]
            self._meets[left, right] = block
        return self._meets[left, right]
