"""Placement: every node gets the full name of one device.

1. A colocation group (see `groups`) shares a device. Its requests are combined part by part, less those
   of Switches and the like, which `colocate` would override anyway.
2. Where they conflict, the node that the others are tied to prevails, with a note; `strict` refuses instead.
3. `move` overrides all requests, and takes the node's group along. The last move in a group decides.
4. With `follow`, a node that asks for nothing and has no group may join its neighbours.
5. Whatever is still open comes from the default device, or in a function from its caller.

A function body that ends up wholly on its caller's device is not edited. Linear time.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated

from ....dialects.ports import output_ports
from ....dialects.tensorflow import kinds
from ....graph import TOP, Node
from ....graph.devices import ANY_DEVICE, LOCAL_CPU, Device, typed_device
from ....graph.wording import NodeRef, refs
from ...engine import Context, Refusal, rewrite
from ..colocation_names import tied_nodes
from .colocate import MOVABLE
from .groups import Group, colocation_groups
from .locations import Locations, as_requested, body_name, locate, request_of
from .moves import read_moves

_SHAPE_ONLY = frozenset({"Shape", "Size", "Rank"})


@dataclass
class Placement:
    devices: dict[Device, int] = field(default_factory=dict)
    """How many top-level nodes each device has."""
    groups: list[list[int]] = field(default_factory=list)
    moved: Locations = field(default_factory=dict)
    """The nodes that `move` named, and those that went along."""


@rewrite("place", highlight="devices")
def place(
    ctx: Context,
    move: Annotated[tuple[str, ...], "Nodes to send elsewhere: a@CPU:1,b@GPU:0, or a,b@CPU:1"] = (),
    default: Annotated[str, "The device that supplies whatever a request leaves open"] = "CPU:0",
    follow: Annotated[bool, "Let unplaced constants, shape ops and Identities join their neighbours"] = False,
    strict: Annotated[bool, "Refuse a colocation group whose members ask for different devices"] = False,
) -> Placement:
    """Give every node one device, from its own request and those of the nodes that it is tied to."""
    fallback = typed_device(default).completed(LOCAL_CPU)
    moves = {node: device.completed(fallback) for node, device in read_moves(ctx.graph, move).items()}
    placer = _Placer(ctx, moves, follow, strict)
    locations = locate(ctx.graph, placer.place_body, fallback)
    ctx.graph.remember(tied_nodes, placer.tied)
    if fallback == LOCAL_CPU:  # Otherwise a function that nothing calls may have another home from now on.
        ctx.graph.remember(locate, locations)
    if helpers := [node for node in moves if ctx.graph[node].op in MOVABLE]:
        template = "`colocate` keeps the control-flow nodes beside their data, so it may move {} again."
        ctx.report("note", "move-may-not-last", template, refs(helpers))
    return placer.found


class _Placer:
    def __init__(self, ctx: Context, moves: Locations, follow: bool, strict: bool) -> None:
        self.ctx, self.graph, self.moves, self.follow, self.strict = ctx, ctx.graph, moves, follow, strict
        self.found = Placement(moved=dict(moves))
        self.tied = ctx.graph.cached(tied_nodes)
        self.recency = {node: position for position, node in enumerate(moves)}

    def place_body(self, nodes: list[Node], home: Device) -> Locations:
        if not nodes:
            return {}
        function = nodes[0].function
        locations = as_requested(nodes, home)
        reasons: dict[int, object] = {}
        for node in nodes if self.moves else ():
            if node.id in self.moves:
                locations[node.id], reasons[node.id] = self.moves[node.id], "`move` sends it there"
        if function != TOP and set(locations.values()) == {home} and not reasons:
            return locations
        with self.ctx.phase("Place the nodes of {}.", body_name(function)):
            for group in colocation_groups(self.graph, nodes, self.tied.get(function, [])):
                device = self.settle(group, home)
                self.found.groups.append(group.members)
                for member in group.members:
                    locations[member] = device
                    reasons.setdefault(member, "its colocation group goes there")
            if self.follow:
                self.follow_neighbours(nodes, locations, reasons)
            self.write(nodes, locations, reasons)
        if function == TOP:
            self.found.devices = dict(Counter(locations.values()))
        return locations

    def settle(self, group: Group, home: Device) -> Device:
        if moved := [member for member in group.members if member in self.moves]:
            return self.take_along(group, max(moved, key=self.recency.__getitem__))
        agreed, first, overruled = ANY_DEVICE, None, []
        deciding = [member for member in group.members if self.graph[member].op not in MOVABLE]
        for member in deciding or group.members:
            request = request_of(self.graph[member])
            if request in (agreed, ANY_DEVICE):
                continue
            if agreed.conflicts_with(request):
                overruled.append(member)
            else:
                agreed, first = agreed.merged(request), first or NodeRef(member)
        if overruled:
            asked = {request_of(self.graph[member]) for member in overruled}
            template = "{} asked for {}, but must share a device with {}, which is on {}"
            args = (refs(overruled), asked, first, agreed)
            if self.strict:
                raise Refusal(template + ".", *args, code="colocation-conflict")
            self.ctx.report("note", "colocation-conflict", template + " and prevails.", *args)
        device = agreed.completed(home)
        if self.ctx.recording:
            template = "{} go on {} together, because {}."
            self.ctx.step(template, refs(group.members), device, group.ties, kind="group")
        return device

    def take_along(self, group: Group, mover: int) -> Device:
        device = self.moves[mover]
        self.found.moved.update(dict.fromkeys(group.members, device))
        if others := [member for member in group.members if self.moves.get(member) != device]:
            ties = [tie for tie in group.ties if mover in (tie.follower, tie.anchor)] or group.ties
            template = "Moving {} to {} takes {} along, because {}."
            self.ctx.report("note", "moved-together", template, NodeRef(mover), device, refs(others), ties[0])
        return device

    def follow_neighbours(self, nodes: list[Node], locations: Locations, reasons: dict[int, object]) -> None:
        """TensorFlow's three preferences. Sources go last, when their consumers are settled."""
        free = [node for node in nodes if node.id not in reasons and request_of(node) == ANY_DEVICE]
        for node in sorted(free, key=lambda node: not node.inputs):
            users = self.graph.consumers(node)
            if node.inputs and node.op in _SHAPE_ONLY:
                near, why = (
                    {locations[node.inputs[0].node]},
                    "it needs only the shape of a tensor that is there",
                )
            elif node.op in kinds.IDENTITY and len(node.producers()) == len(users) == 1:
                near, why = {locations[node.producers()[0]], locations[users[0].id]}, "both its neighbours do"
            elif not node.inputs and self.makes_one_value(node):
                near, why = {locations[user.id] for user in users}, "all of its consumers do"
            else:
                continue
            if len(near) == 1:
                locations[node.id], reasons[node.id] = near.pop(), why

    def makes_one_value(self, node: Node) -> bool:
        ports = output_ports(self.graph, node) or []
        return len(ports) == 1 and not ports[0].dtype.is_ref

    def write(self, nodes: list[Node], locations: Locations, reasons: dict[int, object]) -> None:
        ctx, put, full_name = self.ctx, self.graph.put, cache(str)
        for node in nodes:
            name = full_name(locations[node.id])
            if name != node.device:
                put(node.id, node.on_device(name))
                if ctx.recording:
                    plain = (
                        f"it asks for {node.device}" if node.device else "it asks for no device in particular"
                    )
                    reason = reasons.get(node.id, plain)
                    ctx.step("{} goes on {}, because {}.", node, locations[node.id], reason, kind="place")
