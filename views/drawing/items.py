"""The boxes of one picture, as a tree. A function that is called twice has its boxes twice."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...graph import Graph, Node
from ...graph.control import Branch, Control, Loop
from ...graph.devices import short_name
from ...passes.control import control_structures
from ...passes.control.nesting import has_token_flow
from ..grouping.groups import Group, Member, short_key
from ..grouping.outline import Outline
from ..labels import role_title
from ..options import LARGE, Grouping
from .library import Library
from .subject import Subject


class Tally(NamedTuple):
    nodes: int
    loops: int
    ifs: int


def _conditional_anchors(graph: Graph) -> set[int]:
    return {each.anchor for each in control_structures(graph) if each.kind == "if"}


@dataclass(eq=False)
class Item:
    """A group, a node, or a node that calls functions and so can be opened like a group."""

    outline: Outline
    parent: "Item | None" = field(default=None, repr=False)
    group: Group | None = None
    node: Node | None = None
    key: str = ""
    """Empty if it cannot be folded."""
    shared_key: str = ""
    """The key of what it was before the stage, if that is another. The two fold together."""
    caller: str = ""
    """The key of the innermost function body around it, which sets its keys apart from other calls'."""
    title: str = ""
    depth: int = 0
    lane: int = 0
    tie: int = 0
    """Among lanes, the slices of one group share this number."""
    children: "list[Item]" = field(default_factory=list, repr=False)
    """Empty unless it is open."""

    @property
    def nodes(self) -> list[int]:
        return [self.node.id] if self.node else self.group.nodes if self.group else []

    @property
    def kind(self) -> str:
        return self.group.kind if self.group else "call" if self.key else "node"

    @property
    def calls(self) -> list[tuple[str, str]]:
        return self.outline.body.calls.get(self.node.id, []) if self.node else []

    @property
    def control(self) -> Control | None:
        """A folded wrapper stands for its While or If."""
        is_wrapper = self.kind == "wrapper" and not self.children
        return self.outline.body.controls.get(self.nodes[0]) if self.node or is_wrapper else None

    @cached_property
    def is_gradient(self) -> bool:
        return self.group is not None and self.outline.body.is_gradient(self.group)

    @property
    def has_lanes(self) -> bool:
        return self.group is self.outline.root and self.outline.lanes is not None

    @property
    def is_recursive(self) -> bool:
        called, around = {name for _, name in self.calls}, self
        while called and around:
            if around.outline.body.function in called:
                return True
            around = around.parent
        return False

    @property
    def _library(self) -> Library:
        return self.outline.body.graph.cached(Library)

    @cached_property
    def _callers(self) -> list[int]:
        calls = self.outline.body.calls
        return [node_id for node_id in self.nodes if node_id in calls] if calls else []

    @cached_property
    def _functions_behind(self) -> list[str]:
        calls = self.outline.body.calls
        return self._library.reach(name for caller in self._callers for _, name in calls[caller])

    @property
    def nodes_behind(self) -> list[int]:
        """Those of the functions that it reaches."""
        members = self._library.members
        return [node for function in self._functions_behind for node in members.get(function, ())]

    @property
    def devices(self) -> list[str]:
        own, asked = self.outline.devices_in(self.group) if self.group else (), self._library.devices
        return sorted(set(own).union(*(asked.get(function, ()) for function in self._functions_behind)))

    @cached_property
    def tally(self) -> Tally:
        """What it holds and calls. It is not counted itself, if it is a loop or a conditional."""
        library, functions, group = self._library, self._functions_behind, self.group
        nodes = sum(len(library.members.get(function, ())) for function in functions)
        loops = sum(library.loops.get(function, 0) for function in functions)
        ifs = sum(max(library.ifs.get(function, 0), 0) for function in functions)
        if group is None:
            return Tally(nodes, loops, ifs)
        controls = [type(self.outline.body.controls[n]) for n in self._callers if n != group.anchor]
        loops, ifs = loops + controls.count(Loop), ifs + controls.count(Branch)
        return Tally(nodes + len(group.nodes), loops + group.loops, ifs + group.ifs)

    @cached_property
    def counts(self) -> tuple[int, int, int | None]:
        """The tally in the user's terms, so that it agrees with the Model tab and with `analyze`.

        Arguments and results are no nodes, and a conditional that is drawn in pieces is one. In a large graph
        that would take too long to find, so the number of conditionals is None.
        """
        body, (nodes, loops, ifs) = self.outline.body, self.tally
        implicit = sum(self._library.implicit.get(function, 0) for function in self._functions_behind)
        implicit += len(body.implicit.intersection(self.nodes)) if self.group and body.implicit else 0
        nodes = nodes - implicit or nodes
        if not ifs or not has_token_flow(body.graph):
            return nodes, loops, ifs
        if len(body.graph.by_id) > LARGE:
            return nodes, loops, None
        own = (
            [self.group.anchor, *(self.group.skeleton if self.kind == "if" else ())]
            if self.group
            else self.nodes
        )
        inside = body.graph.cached(_conditional_anchors).intersection([*self.nodes, *self.nodes_behind])
        return nodes, loops, len(inside.difference(own))

    def walk(self) -> "Iterator[Item]":
        """This item and all that shows inside it, parents first."""
        pending: list[Item] = [self]
        while pending:
            item = pending.pop()
            yield item
            pending += reversed(item.children)

    def inside(self, subject: Subject) -> "list[Item]":
        """The children that it would have if it were opened, all folded."""
        outline = self.outline
        if self.group is None:
            return self._bodies(subject)
        if self.group is outline.root and outline.lanes:
            return [
                self._child(piece, lane, tie)
                for tie, member in enumerate(outline.children(self.group), 1)
                for lane, piece in outline.lanes.slices(member).items()
            ]
        return [self._child(member) for member in outline.children(self.group)]

    def _child(self, member: Member, lane: int = 0, tie: int = 0) -> "Item":
        child = Item(self.outline, self, caller=self.caller, lane=lane, tie=tie, depth=self.depth + 1)
        if isinstance(member, Group):
            child.group, child.title = member, self.outline.body.title_of(member)
            child.key = short_key(self.caller, member.key) if self.caller else member.key
        else:
            child.node = self.outline.body.nodes[member]
            child.key = short_key(self.caller, "call", child.node.name) if child.calls else ""
        return child

    def _bodies(self, subject: Subject) -> "list[Item]":
        assert self.node
        bodies = []
        for role, function in self.calls:
            outline = subject.outline(function, self._grouping_for(function))
            key = short_key(self.key, role)
            title = role_title(role, function, self.control)
            bodies.append(
                Item(outline, self, outline.root, key=key, caller=key, title=title, depth=self.depth + 1)
            )
        if len(bodies) == 1:  # It needs no box of its own.
            bodies[0].key, bodies[0].children = "", bodies[0].inside(subject)
        return bodies

    def _grouping_for(self, function: str) -> Grouping:
        """Among lanes, a function that runs on other devices than its caller has lanes of its own."""
        assert self.node
        top = self
        while top.parent:
            top = top.parent
        if top.outline.grouping != "device":
            return "scope" if top.outline.grouping == "scope" else "control"
        devices = self._library.devices.get(function, set())
        return "device" if devices - {short_name(self.node.device)} else "control"
