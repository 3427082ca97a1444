"""Names for new functions and their parameters.

A TensorFlow graph has one function library, and an import prefix does not apply to it. So each name
ends in a digest of the graph that it was made from, and two converted models can be imported side by side.
"""

import hashlib
import re
from functools import lru_cache
from operator import attrgetter

from ....dialects.names import chosen_name, function_name, variable_name
from ....dialects.tensorflow import kinds
from ....graph import Graph, Node, Output
from ....graph.node import ARGUMENT, IMPLICIT_OPS
from ....graph.schema import message

_NOT_IN_NAMES = re.compile(r"[^a-z0-9]+")
_FORWARDERS = kinds.IDENTITY | kinds.ENTER | kinds.EXIT | kinds.ANY_SWITCH
_NONDESCRIPT = kinds.CONST | kinds.MERGE | kinds.FUNCTIONAL | {ARGUMENT}
_WITH_DERIVED_ATTRS = _FORWARDERS | kinds.MERGE | kinds.WHILE | IMPLICIT_OPS
_LONGEST_CHAIN = 8


def digest_of(graph: Graph, settings: object) -> str:
    """Eight hex digits that depend on the file, on what earlier passes changed, and on `settings`."""
    nodes = graph.all_nodes()
    digest = hashlib.sha256(repr((settings, graph.info.wanted(), sorted(graph.functions))).encode())
    digest.update(graph.info.graph_def_digest)
    for field in ("name", "op", "device"):
        digest.update("\0".join(map(attrgetter(field), nodes)).encode(errors="backslashreplace"))
    for field in ("inputs", "controls"):  # Unlike a string's, the hash of numbers is the same in every run.
        digest.update(b"%d," % hash(tuple(map(attrgetter(field), nodes))))
    encoded: dict[int, bytes] = {}  # By identity, since new constants share their attributes.
    for node in [node for node in nodes if node.op not in _WITH_DERIVED_ATTRS and node.attrs.has_changes]:
        if id(node.attrs) not in encoded:
            holder = message("NodeDef")()
            node.attrs.write_changes(holder.attr)
            encoded[id(node.attrs)] = holder.SerializeToString(deterministic=True)
        if changes := encoded[id(node.attrs)]:
            digest.update(b"%d" % node.id + changes)
    return digest.hexdigest()[:8]


def scope_name(name: str) -> str:
    """The last two parts of the name of a node or a frame, as part of a function's name or a parameter's."""
    return _spelled("_".join(name.removesuffix("/while_context").split("/")[-2:]))


def name_of(graph: Graph, value: Output) -> str:
    """What a value holds: the first name that a person gave to it or to a copy of it, or else its op."""
    nodes, name = graph.by_id, ""
    if (node := nodes.get(value.node)) is None:
        return "value"
    for _ in range(_LONGEST_CHAIN):
        name = chosen_name(graph, node) or name
        if not (node.op in _FORWARDERS and node.inputs):
            break
        node = nodes[node.inputs[0].node]
    return _spelled(name or ("value" if node.op in _NONDESCRIPT else function_name(node.op)))


def name_of_variable(graph: Graph, merge: Node) -> str:
    """As in the loop's test, so that the test reads the same before and after."""
    return _spelled(variable_name(graph, graph[merge.id]))


@lru_cache(maxsize=4096)
def _spelled(name: str) -> str:
    """TensorFlow wants a lower-case letter first, and then only those, digits and `_`."""
    return _NOT_IN_NAMES.sub("_", name.lower()).lstrip("_0123456789").rstrip("_") or "value"
