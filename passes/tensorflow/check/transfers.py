"""Sends and Recvs pair up by their two devices and `tensor_name`.

A file may hold just one partition, so a transfer is unpaired only if the other device is in the graph too.
"""

from collections import defaultdict
from collections.abc import Iterator

from ....dialects.tensorflow import channel_of, kinds
from ....graph import TOP, Graph, Node, Problem
from ....graph.dialect import Channel
from ...engine.context import describe_problem


def unpaired_transfers(graph: Graph) -> Iterator[Problem]:
    ends: dict[Channel, list[Node]] = defaultdict(list)
    devices: set[str] = set()
    transfers = [node for node in graph.by_id.values() if node.op in kinds.SEND or node.op in kinds.RECV]
    for node in sorted(transfers):
        # The other end of a client-terminated transfer is a feed or a fetch.
        if not node.attr("client_terminated", False):
            channel = channel_of(node)._replace(function=TOP)  # The ends may lie in two functions.
            ends[channel].append(node)
            devices.add(channel.sender if node.op in kinds.SEND else channel.receiver)
    if ends:
        devices.update(node.device for node in graph.by_id.values())
    elsewhere: list[Node] = []
    for (key, sender, receiver, _), nodes in ends.items():
        sends = [node for node in nodes if node.op in kinds.SEND]
        recvs = [node for node in nodes if node.op in kinds.RECV]
        if len(sends) > 1 or len(recvs) > 1:
            template = "{} all use the key ‘{}’, which must have just one Send and one Recv."
            yield describe_problem(graph, "error", "unpaired-transfer", template, nodes, key)
        elif not sends and sender in devices:
            template = "{} waits for ‘{}’ from {}, where nothing sends it, so the run would never end."
            yield describe_problem(graph, "error", "unpaired-transfer", template, recvs, key, sender)
        elif not recvs and receiver in devices:
            template = "{} sends ‘{}’ to {}, where nothing receives it."
            yield describe_problem(graph, "warning", "unpaired-transfer", template, sends, key, receiver)
        elif not sends or not recvs:
            elsewhere += nodes
    if elsewhere:
        template = (
            "The other end of {} is on a device that is not in this graph, which looks like one partition."
        )
        yield describe_problem(graph, "note", "unpaired-transfer", template, elsewhere)
