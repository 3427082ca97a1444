"""The device that each node runs on.

At the top level, what a node's request leaves open comes from the default device. In a function it comes
from the device of the first caller, so a body that asks for nothing runs wherever it is called.
"""

from collections.abc import Callable

from ....dialects.tensorflow import kinds
from ....graph import TOP, Graph, Node
from ....graph.devices import LOCAL_CPU, Device, parse_device
from ....graph.functions import callees
from ...engine import Refusal

Locations = dict[int, Device]

_OWN_END = dict.fromkeys(kinds.SEND, "send_device") | dict.fromkeys(kinds.RECV, "recv_device")


def request_of(node: Node) -> Device:
    text = node.device or (node.attr(_OWN_END[node.op], "") if node.op in _OWN_END else "")
    request = parse_device(text)
    if request is None:
        template = "{} asks for ‘{}’, which is not a device name such as /job:worker/task:1/device:GPU:0."
        raise Refusal(template, node, text, code="malformed-device")
    return request


def as_requested(nodes: list[Node], home: Device) -> Locations:
    by_text: dict[str, Device] = {}
    locations: Locations = {}
    for node in nodes:
        device = by_text.get(node.device) if node.op not in _OWN_END else request_of(node).completed(home)
        if device is None:
            device = by_text[node.device] = request_of(node).completed(home)
        locations[node.id] = device
    return locations


def locate(
    graph: Graph,
    choose: Callable[[list[Node], Device], Locations] = as_requested,
    default: Device = LOCAL_CPU,
) -> Locations:
    """Let `choose` find devices for the nodes of each body, callers before the functions that they call."""
    locations: Locations = {}
    seen: set[str] = set()
    for start in graph.bodies():
        pending = [] if start in seen else [(start, default)]
        seen.add(start)
        for function, home in pending:
            nodes = graph.nodes(function)
            locations.update(choose(nodes, home))
            for node in nodes if len(seen) <= len(graph.functions) else ():
                for _, callee in callees(graph, node):
                    if callee in graph.functions and callee not in seen:
                        seen.add(callee)
                        pending.append((callee, locations[node.id]))
    return locations


def locations_of(graph: Graph) -> Locations:
    """Where each node asks to run, as a table for the caller to edit."""
    return dict(graph.cached(locate))


def body_name(function: str) -> str:
    return "the top level" if function == TOP else f"function {function}"
