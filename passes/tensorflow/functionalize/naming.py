"""Names for new functions and their parameters.

A TensorFlow graph has one function library, and an import prefix does not apply to it. So each name
ends in a digest of the graph that it was made from, and two converted models can be imported side by side.
"""

import hashlib
import re
from array import array
from functools import lru_cache
from itertools import chain
from operator import attrgetter

from ....dialects.tensorflow import kinds
from ....graph import Graph, Node
from ....graph.node import ARGUMENT
from ....graph.schema import message

_NOT_IN_NAMES = re.compile(r"[^a-z0-9]+")
_PARAMETER_PREFIX = re.compile(r"(while\d*|if|case)_")
_WIRING = re.compile(
    r"(Ref)?(Merge|Enter|Exit|Switch|Identity|LoopCond|NextIteration|read|while_context)(_\d+)?"
)
_FORWARDERS = kinds.IDENTITY | kinds.ENTER | kinds.ANY_SWITCH
_LONGEST_CHAIN = 16


def digest_of(graph: Graph, settings: object) -> str:
    """Eight hex digits that depend on the file, on what earlier passes changed, and on `settings`."""
    nodes, source = graph.all_nodes(), graph.info.graph_def
    digest = hashlib.sha256(repr((settings, graph.info.wanted())).encode())
    digest.update(b"" if source is None else source.SerializeToString(deterministic=True))
    for field in ("name", "op", "device"):
        digest.update("\0".join(map(attrgetter(field), nodes)).encode(errors="backslashreplace"))
    digest.update(array("q", chain.from_iterable(chain.from_iterable(map(attrgetter("inputs"), nodes)))))
    digest.update(array("q", chain.from_iterable(map(attrgetter("controls"), nodes))))
    holder = message("NodeDef")()
    changes = holder.attr
    for node in nodes:
        if not node.is_implicit:
            node.attrs.write_changes(changes)
            if changes:
                digest.update(b"%d" % node.id + holder.SerializeToString(deterministic=True))
                changes.clear()
    return digest.hexdigest()[:8]


@lru_cache(maxsize=1024)  # The functions of one If or While name their parameters after the same nodes.
def short_name(name: str, parts: int = 1) -> str:
    """The last `parts` of a node's name that are not just the names of wiring ops, as an identifier."""
    scopes = name.split("/")
    while len(scopes) > 1 and _WIRING.fullmatch(scopes[-1]):
        scopes.pop()
    return (
        _NOT_IN_NAMES.sub("_", "_".join(scopes[-parts:]).lower()).lstrip("_0123456789").rstrip("_") or "value"
    )


def name_of_value(graph: Graph, node: Node) -> str:
    """The short name of the node that computed a value, not of one that passed it on."""
    for _ in range(_LONGEST_CHAIN):
        is_named = node.op in kinds.IDENTITY and not _WIRING.fullmatch(node.name.rpartition("/")[2])
        if is_named or node.op not in _FORWARDERS or not node.inputs or node.inputs[0].node not in graph:
            break
        node = graph[node.inputs[0].node]
    if node.op == ARGUMENT and (prefix := _PARAMETER_PREFIX.match(node.name)):
        return node.name[prefix.end() :]
    is_generic = node.name.rpartition("/")[2].lower().startswith((node.op.lower()[:3], "kernel", "bias"))
    return short_name(node.name, 2 if is_generic else 1)


def name_of_variable(graph: Graph, merge: Node, frame: str, start: Node) -> str:
    """The name that a loop variable's Merge gives it, or else that of its first value."""
    own = short_name(merge.name)
    is_anonymous = _WIRING.fullmatch(merge.name.rpartition("/")[2]) and own in (short_name(frame), "merge")
    return name_of_value(graph, start) if is_anonymous or _WIRING.fullmatch(own.title()) else own
