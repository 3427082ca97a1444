"""Leaves the conditionals that would part a TemporaryVariable from one of its users.

A reference to one can neither cross the border of a function nor be declared again. Where the borders fall is
known only after planning, which edits the graph, so a body with such references is first planned on a copy.
"""

from ....dialects.tensorflow import kinds
from ....graph import Node, Output
from ..cond_states import ALWAYS
from .planning import plan_ifs
from .references import FORWARDERS
from .selection import Selection

Use = tuple[Output, Node]
"""A reference, and a node that reads it."""


def leave_shared_temporaries(selection: Selection) -> None:
    uses = _uses_in_branches(selection)
    clause = "{} refers to a temporary variable, and could not reach {} across the border of a function"
    while uses:  # Leaving one conditional can move the borders of others.
        left = [selection.refuse(use[1], (clause, *use)) for use in _parted(selection, uses)]
        if not any(left):
            return


def _uses_in_branches(selection: Selection) -> list[Use]:
    nodes, references = selection.flow.order, selection.library.references
    if "TemporaryVariable" not in {node.op for node in nodes}:
        return []
    readers = (n for n in nodes if selection.states.of[n.id] is not ALWAYS and n.op not in kinds.MERGE)
    return [(tensor, node) for node in readers for tensor in node.inputs if references.is_temporary(tensor)]


def _parted(selection: Selection, uses: list[Use]) -> list[Use]:
    """The uses that the plan puts in another function than their reference, and that no value can serve."""
    plan = plan_ifs(selection.on_a_copy(), selection.inside())
    block_of = {node: block for each in plan.ifs for block in each.branches for node in block.members}
    parted = []
    for tensor, reader in uses:
        if reader.id not in plan.graph:
            continue
        is_set_aside = plan.graph[reader.id].function != reader.function
        is_apart = is_set_aside or block_of.get(tensor.node) is not block_of.get(reader.id)
        is_written = reader.op in FORWARDERS or tensor in selection.library.references.needed_by(reader)
        # A value that is passed out of a branch could be taken before an update that its reader waits for.
        if is_apart and (is_written or tensor.node in block_of):
            parted.append((tensor, reader))
    return parted
