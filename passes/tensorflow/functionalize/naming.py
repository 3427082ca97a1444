"""Names for new functions and their parameters.

A TensorFlow graph has one function library, and an import prefix does not apply to it. So each name
ends in a digest of the graph that it was made from, and two converted models can be imported side by side.
"""

import hashlib
import re
from array import array
from itertools import chain
from operator import attrgetter

from ....dialects.names import value_name
from ....graph import Graph, Output
from ....graph.schema import message

_NOT_IN_NAMES = re.compile(r"[^a-z0-9]+")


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


def scope_name(name: str) -> str:
    """The last two parts of the name of a node or a frame, as part of a function's name or a parameter's."""
    return _spelled("_".join(name.removesuffix("/while_context").split("/")[-2:]))


def name_of(graph: Graph, value: Output) -> str:
    """What a value holds, if `graph` has it."""
    return _spelled(value_name(graph, value)) if value.node in graph else "value"


def _spelled(name: str) -> str:
    """TensorFlow wants a lower-case letter first, and then only those, digits and `_`."""
    return _NOT_IN_NAMES.sub("_", name.lower()).lstrip("_0123456789").rstrip("_") or "value"
