"""A set of nodes that is drawn as one box, folded or open."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Kind = Literal[
    "body", "loop", "if", "branch", "scope", "repeat", "part", "aside", "pattern", "layer", "wrapper"
]
"""A layer is an op with its weights. A wrapper is a While or an If with the copies of its results."""
CONTROL_KINDS = frozenset({"loop", "if", "branch"})
_BASE_32 = "abcdefghijklmnopqrstuvwxyz234567"
_PAIRS = [first + second for first in _BASE_32 for second in _BASE_32]
"""A large graph has thousands of keys, and `base64` is slow."""


def short_key(*identity: str) -> str:
    """Eight URL-safe characters that depend on nothing but the words given."""
    digest = hashlib.blake2b("\0".join(identity).encode(errors="replace"), digest_size=5).digest()
    bits = int.from_bytes(digest, "big")
    return _PAIRS[bits >> 30] + _PAIRS[bits >> 20 & 1023] + _PAIRS[bits >> 10 & 1023] + _PAIRS[bits & 1023]


def id_ranges(ids: Iterable[int]) -> list[int]:
    """Start, end, start, end, ... with each end excluded. The nodes of a group are mostly consecutive."""
    ranges: list[int] = []
    for node_id in sorted(ids):
        if ranges and ranges[-1] >= node_id:
            ranges[-1] = node_id + 1
        else:
            ranges += (node_id, node_id + 1)
    return ranges


@dataclass(eq=False)
class Group:
    kind: Kind
    key: str
    title: str
    scope: str = ""
    """The start that most names inside share, with its last slash."""
    contents: "list[Member]" = field(default_factory=list, repr=False)
    """What is directly inside, before it is tidied into scopes, repeats and parts."""
    nodes: list[int] = field(default_factory=list, repr=False)
    """Every node inside, at any depth."""
    loops: int = 0
    ifs: int = 0
    """How many are inside, at any depth, not counting the group itself."""
    skeleton: frozenset[int] = frozenset()
    """The primitives that make it a loop or a conditional. They stay out of name scopes."""
    anchor: int | None = None
    """The Switch or LoopCond that has its test, or the op of a layer or a wrapper."""
    whole: "Group | None" = field(default=None, repr=False)
    """If this is one device's slice of a group, that group."""
    shares_a_loop: bool = False
    """It is a slice, and holds part of a loop that runs on other devices too."""

    @cached_property
    def ranges(self) -> list[int]:
        return id_ranges(self.nodes)

    def fill(self, members: "list[Member]") -> "Group":
        """Give it its contents: nodes, and groups that are complete."""
        self.contents, nodes = members, self.nodes
        for member in members:
            if isinstance(member, int):
                nodes.append(member)
            else:
                nodes += member.nodes
                self.loops += member.loops + (member.kind == "loop")
                self.ifs += member.ifs + (member.kind == "if")
        return self

    def subgroup(self, kind: Kind, identity: str, title: str, members: "list[Member]") -> "Group":
        key = short_key(self.key, kind, identity)
        return Group(kind, key, title, self.scope, skeleton=self.skeleton).fill(members)


Member = int | Group


def nodes_in(member: Member) -> list[int]:
    return [member] if isinstance(member, int) else member.nodes


def size_of(member: Member) -> int:
    return 1 if isinstance(member, int) else len(member.nodes)


def first_node(member: Member) -> int:
    return member if isinstance(member, int) else min(member.nodes)
