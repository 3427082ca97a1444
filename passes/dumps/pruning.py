"""Outputs that a dump lacks. A dump does not say which were wanted, so dropping one need not be a fault."""

from typing import NamedTuple

from ...dialects import dialect_of
from ...graph import Graph, Node
from ...graph.dialect import Feature
from ...graph.graph import split_tensor_name
from ...graph.wording import plain, spell


class Pruning(NamedTuple):
    dropped: tuple[Node, ...]
    fetches: tuple[str, ...]
    """What can still be compared."""
    doubt: str
    """What to say if those agree."""


def pruning_between(before: Graph, after: Graph) -> Pruning | None:
    """None if no output is gone, or if the graph or the user has said which are wanted."""
    from ...runtime.pruning import is_instantiated, sinks  # Imported lazily, to start without NumPy.
    from ...runtime.verification.scope import is_output

    is_known = before.info.wanted() or before.info.names_values or is_instantiated(before)
    if is_known or Feature.EXECUTION not in dialect_of(before).features:
        return None
    dropped = tuple(node for node in sinks(before) if not after.find(node.name) and is_output(before, node))
    if not dropped:
        return None
    doubt = (
        f"It removes {plain(spell(dropped, lambda node: before[node].name))}, which nothing reads. A dump"
        " does not say which outputs were wanted, so this may be right: name them with `bisect --fetch`."
    )
    # If no sink is left, inner nodes were fetched, and they are the sinks now.
    return Pruning(dropped, _sinks_also_in(before, after) or _sinks_also_in(after, before), doubt)


def _sinks_also_in(graph: Graph, other: Graph) -> tuple[str, ...]:
    from ...runtime.pruning import default_fetches

    return tuple(fetch for fetch in default_fetches(graph) if other.find(split_tensor_name(fetch)[0]))
