"""Turns the nodes of one block into a sequence of statements.

One predicate may steer conditionals all over a model, so each connected piece starts as a statement of its
own. Statements are ranked by how many compound ones must come before them. Those of one rank cannot depend
on each other, so there the pieces on one predicate join into one `if`, and the ordinary nodes into one run.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from ...graph import Node


class Statement(NamedTuple):
    subject: Hashable
    """None for a run of ordinary nodes."""
    nodes: list[Node]


class Part(NamedTuple):
    """What a node is to the block that is being ordered."""

    subject: Hashable
    """The construct that it is part of, if any."""
    whole: Hashable = None
    """Something that must not be cut in two, such as a loop."""
    ends: bool = False
    """Whether its consumers are outside its construct, as a Merge's are."""


def sequence(nodes: list[Node], parts: Mapping[int, Part]) -> list[Statement]:
    subjects = {node_id: part.subject for node_id, part in parts.items()}
    piece_of = _pieces(nodes, parts)
    needs: dict[int, set[int]] = {piece: set() for piece in piece_of.values()}
    for node in nodes:
        needs[piece_of[node.id]].update(piece_of[src] for src in node.producers() if src in piece_of)
    ranks = _ranks(needs, subjects)
    grouped: dict[tuple[int, Hashable], list[Node]] = defaultdict(list)
    for node in nodes:
        grouped[ranks[piece_of[node.id]], subjects[node.id]].append(node)
    keys = sorted(grouped, key=lambda key: (key[0], key[1] is not None))
    return [Statement(subject, grouped[rank, subject]) for rank, subject in keys]


def _pieces(nodes: list[Node], parts: Mapping[int, Part]) -> dict[int, int]:
    """For each node, the first node of its piece."""
    neighbours: dict[int, list[int]] = defaultdict(list)
    firsts: dict[Hashable, int] = {}
    for node in nodes:
        subject, whole, _ = parts[node.id]
        if subject is None:
            continue
        inside = (src for src in node.producers() if src in parts and not parts[src].ends)
        joined = [src for src in inside if parts[src].subject == subject]
        if whole is not None:
            joined.append(firsts.setdefault(whole, node.id))
        for other in joined:
            neighbours[node.id].append(other)
            neighbours[other].append(node.id)
    piece_of: dict[int, int] = {}
    for node in nodes:
        pending = [node.id]
        for member in pending:
            if member not in piece_of:
                piece_of[member] = node.id
                pending += neighbours.get(member, ())
    return piece_of


def _ranks(needs: Mapping[int, set[int]], subjects: Mapping[int, Hashable]) -> dict[int, int]:
    """Longest paths by depth-first search. An edge that closes a cycle counts for nothing."""
    ranks: dict[int, int] = {}
    seen: set[int] = set()
    pending = list(needs)[::-1]
    while pending:
        piece = pending[-1]
        if piece not in seen:
            seen.add(piece)
            pending += [other for other in needs[piece] if other not in seen]
        elif pending.pop() not in ranks:
            before = (
                ranks[other] + (subjects[other] is not None) for other in needs[piece] if other in ranks
            )
            ranks[piece] = max(before, default=0)
    return ranks
