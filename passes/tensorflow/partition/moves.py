"""The `move` option of `place`: `a@CPU:1,b@GPU:0`, or `a,b@CPU:1` for several nodes at once.

A node in a function is written `function:name`. Odd characters in a name are percent-encoded.
"""

from collections.abc import Iterable
from itertools import groupby
from urllib.parse import quote, unquote

from ....graph import Graph, Node, PasslensError
from ....graph.devices import Device, short_name, typed_device

_ALWAYS_OFFERED = ("CPU:0", "CPU:1", "CPU:2", "GPU:0", "GPU:1")


def read_moves(graph: Graph, entries: Iterable[str]) -> dict[int, Device]:
    """The device for each node named, in the order given."""
    moves: dict[int, Device] = {}
    for spelling, device in _pairs(entries).items():
        function, _, name = spelling.rpartition(":")
        node = graph.find(unquote(name), unquote(function)) or graph.find(spelling)
        if node is None:
            raise PasslensError(
                f"`move` names `{unquote(spelling)}`, which is not in the graph at this stage"
            )
        moves[node.id] = typed_device(device)
    return moves


def with_moves(option: str, graph: Graph, node_ids: Iterable[int], device: str) -> str:
    """The text of the option, with these nodes sent to `device` as well."""
    typed_device(device)
    pairs = _pairs(filter(None, option.split(",")))
    for spelling in (_spell(graph[node_id]) for node_id in node_ids if node_id in graph):
        pairs.pop(spelling, None)
        pairs[spelling] = device
    return ",".join(f"{','.join(names)}@{target}" for target, names in groupby(pairs, pairs.__getitem__))


def device_choices(graph: Graph) -> list[str]:
    """The short names of the devices in use, and of a few more to try."""
    in_use = {short_name(text) for text in {node.device for node in graph.by_id.values()}}
    return sorted(in_use.union(_ALWAYS_OFFERED))


def _pairs(entries: Iterable[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    waiting: list[str] = []
    for entry in entries:
        name, at, device = entry.partition("@")
        waiting.append(name)
        if at:
            for each in waiting:
                pairs.pop(each, None)
                pairs[each] = device
            waiting.clear()
    if waiting:
        raise PasslensError(f"`move` gives no device for `{waiting[-1]}`: write {waiting[-1]}@CPU:1")
    return pairs


def _spell(node: Node) -> str:
    name = quote(node.name, errors="backslashreplace")
    return f"{quote(node.function, errors='backslashreplace')}:{name}" if node.function else name
