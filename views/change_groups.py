"""Groups a stage's changes by what happened, in any dialect and for anyone's pass.

Only the two graphs and the net changes are read. Each touched node ends in exactly one group, by the first
of these rules that takes it:

1. A loop, conditional or call that appeared or vanished takes its functions' nodes, and the wiring around it.
2. A function that appeared or vanished takes its nodes.
3. Old and new nodes that touch each other are one replacement. Those that made the same ops are grouped.
4. A node that only reads something else now follows what it read, or what it reads.
5. The other changed nodes are grouped by which of their fields changed, and how.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar
from weakref import WeakKeyDictionary

from ..dialects import dialect_of
from ..graph import Graph, Node
from ..graph.changes import Changes, Detail, differing_fields
from ..graph.control import Branch, Control, Loop
from ..graph.reach import reach
from ..graph.wording import counted
from ..passes.control import Structure, control_structures
from ..passes.engine.stage import Stage
from .edit_words import detail_words, edit_words
from .labels import op_title

T = TypeVar("T")

_MOST_OPS_NAMED = 3
_FEW_NODES = 20
_EDGE_FIELDS = {"inputs", "controls", "control_slots"}


@dataclass(frozen=True)
class ChangeGroup:
    title: str
    """With names in backticks."""
    nodes: tuple[int, ...]
    """Those of its parts included. The most telling come first."""
    parts: tuple["ChangeGroup", ...] = ()
    subject: int | None = None
    """The loop, conditional or call that it is about."""
    details: tuple[Detail, ...] = ()
    """For a change that belongs to no node."""


_groups: WeakKeyDictionary[Stage, list[ChangeGroup]] = WeakKeyDictionary()


def change_groups(stage: Stage) -> list[ChangeGroup]:
    """The largest first."""
    if stage not in _groups:
        _groups[stage] = group_changes(stage.before, stage.after, stage.changes)
    return _groups[stage]


def group_changes(before: Graph, after: Graph, changes: Changes) -> list[ChangeGroup]:
    return _Grouper(before, after, changes).groups()


class _Grouper:
    def __init__(self, before: Graph, after: Graph, changes: Changes) -> None:
        self.before, self.after, self.changes = before, after, changes
        self.dialect = dialect_of(after)
        # A node that became another op is both.
        recast = [(old, new) for old, new in changes.changed.values() if old.op != new.op]
        self.old = changes.removed | {old.id: old for old, _ in recast}
        self.new = changes.added | {new.id: new for _, new in recast}
        self.owner: dict[int, Hashable] = {}
        """The key of the group that has taken each node."""
        self.structures: dict[int, Control] = {}
        self.readers: dict[int, Hashable] = {}

    def groups(self) -> list[ChangeGroup]:
        self._take_structures()
        self._take_functions()
        self._take_replacements()
        self._take_readers()
        members: dict[Hashable, list[int]] = defaultdict(list)
        for node_id, key in self.owner.items():
            members[key].append(node_id)
        return _largest_first(
            [
                *self._structure_groups(members),
                *self._function_groups(members),
                *self._replacement_groups(members),
                *self._edit_groups(),
                *self._groups_without_nodes(),
            ]
        )

    # Rule 1

    def _take_structures(self) -> None:
        caller_of: dict[str, Hashable] = {}
        for graph, nodes in ((self.after, self.new), (self.before, self.old)):
            for node in nodes.values() if graph.functions else ():
                if node.id not in self.owner and (control := self.dialect.control(graph, node)):
                    self.structures[node.id] = control
                    self.owner[node.id] = key = ("structure", node.id)
                    for function in control.functions:
                        caller_of.setdefault(function, key)
        if not self.structures:
            return
        moved = [new for old, new in self.changes.changed.values() if old.function != new.function]
        for node in (*self.new.values(), *moved, *self.old.values()):
            if node.function in caller_of:
                self.owner.setdefault(node.id, caller_of[node.function])
        vanished = {
            (n.function, n.name): self.owner[n.id] for n in self.old.values() if n.id in self.structures
        }
        for node in self.new.values():
            if node.id not in self.owner and (key := self._inlined_from(node, vanished, caller_of)):
                self.owner[node.id] = key
        # A structure's own origins go first, since an argument's may be a node of the structure around it.
        for node in sorted(self.new.values(), key=lambda node: node.id not in self.structures):
            for origin in node.origins if node.id in self.owner else ():
                if origin in self.old:
                    self.owner.setdefault(origin, self.owner[node.id])
        self._take_wiring()

    def _inlined_from(
        self, node: Node, vanished: dict[tuple[str, str], Hashable], caller_of: dict[str, Hashable]
    ) -> Hashable:
        scope = node.name
        while vanished and scope:
            if key := vanished.get((node.function, scope)):
                return key
            scope = scope.rpartition("/")[0]
        origins = (self.before[origin] for origin in node.origins if origin in self.before)
        return next(filter(None, (self.owner.get(n.id) or caller_of.get(n.function) for n in origins)), None)

    def _is_wiring(self, node: Node) -> bool:
        traits = self.dialect.traits(node)
        return traits.steers or traits.forwards or traits.no_op or traits.constant

    def _take_wiring(self) -> None:
        """Old and new wiring joins the nearest neighbour that has a group."""
        pending = list(self.owner)
        for node_id in pending:
            for graph, touched in ((self.before, self.old), (self.after, self.new)):
                for other in _neighbours(graph, node_id) if node_id in graph else ():
                    if other in touched and other not in self.owner and self._is_wiring(touched[other]):
                        self.owner[other] = self.owner[node_id]
                        pending.append(other)

    def _structure_groups(self, members: dict[Hashable, list[int]]) -> Iterator[ChangeGroup]:
        by_event: dict[tuple[str, str], list[ChangeGroup]] = defaultdict(list)
        for node_id, control in self.structures.items():
            ids = members["structure", node_id]
            noun = (
                "loop"
                if isinstance(control, Loop)
                else "conditional"
                if isinstance(control, Branch)
                else "call"
            )
            name, one, many = self._event(node_id, ids, noun)
            group = ChangeGroup(f"{noun.capitalize()} `{name}` {one}", self._ordered(ids), subject=node_id)
            by_event[noun, many].append(group)
        for noun, kind in (("loop", "loop"), ("conditional", "if")):
            events = [event for event in by_event if event[0] == noun and event[1].endswith(" nodes")]
            if len(events) == 1 and (group := self._conversion(kind, events[0], by_event)):
                yield group
        for (noun, many), groups in by_event.items():
            yield _parent(f"{counted(len(groups), noun)} {many}", groups)

    def _conversion(
        self, kind: str, event: tuple[str, str], by_event: dict[tuple[str, str], list[ChangeGroup]]
    ) -> ChangeGroup | None:
        """Takes an event whose counts differ: conditionals can share one If, and one can need several."""
        noun, many = event
        old = sum(each.kind == kind and each.anchor in self.old for each in self._old_structures.values())
        groups = [*by_event[event], *by_event.get((noun, "were added"), ())]
        op = many.removeprefix("became ").removesuffix(" nodes")
        ops = {self.dialect.conventions.op_title(self.new[each.subject or 0].op) for each in groups}
        if not old or ops != {op} or old == len(groups) == len(by_event[event]):
            return None
        del by_event[event]
        by_event.pop((noun, "were added"), None)
        title = f"{counted(old, noun)} became {counted(len(groups), f'{op} node')}"
        return replace(_parent(title, groups), title=title)

    @cached_property
    def _old_structures(self) -> dict[int, Structure]:
        return {structure.anchor: structure for structure in control_structures(self.before)}

    def _event(self, node_id: int, ids: list[int], noun: str) -> tuple[str, str, str]:
        """A structure's name, and what happened to it in the singular and the plural."""
        node = self.new.get(node_id)
        if node and self.dialect.control(self.after, node):
            op = self.dialect.conventions.op_title(node.op)
            became = f"became {'an' if op.startswith(tuple('AEIOU')) else 'a'} {op}", f"became {op} nodes"
            if node_id in self.old:
                return node.name, *became
            if known := [self._old_structures[i] for i in ids if i in self.old and i in self._old_structures]:
                return min(known, key=lambda each: each.depth).name, *became
            wiring = [self.old[i] for i in ids if i in self.old and self.dialect.traits(self.old[i]).steers]
            if not wiring:
                return node.name, "was added", "were added"
            outermost = min(wiring, key=lambda n: (not self.dialect.traits(n).loop_cond, n.name.count("/")))
            return outermost.name.rpartition("/")[0] or node.name, *became
        made = [self.new[i] for i in ids if i in self.new and i != node_id]
        name = self.old[node_id].name
        if any(self.dialect.traits(node).switch for node in made) and noun != "call":
            return name, "became Switches and Merges", "became Switches and Merges"
        if made or any(i in self.changes.changed and i != node_id for i in ids if i not in self.readers):
            return name, "was inlined", "were inlined"
        return name, "was removed", "were removed"

    # Rule 2

    def _take_functions(self) -> None:
        whole = {name for name, versions in self.changes.functions.items() if None in versions}
        moved = (new for old, new in self.changes.changed.values() if old.function != new.function)
        for node in (*self.changes.added.values(), *self.changes.removed.values(), *moved) if whole else ():
            if node.function in whole:
                self.owner.setdefault(node.id, ("function", node.function))

    def _function_groups(self, members: dict[Hashable, list[int]]) -> Iterator[ChangeGroup]:
        called = {function for control in self.structures.values() for function in control.functions}
        by_verb: dict[str, list[ChangeGroup]] = defaultdict(list)
        for name, (old, new) in self.changes.functions.items():
            ids = members.get(("function", name), [])
            is_listed_by_detail = name in self.changes.function_details or self.changes.details is not None
            if ids or not (name in called or is_listed_by_detail):
                verb = "added" if old is None else "removed" if new is None else "given a new signature"
                by_verb[verb].append(ChangeGroup(f"Function `{name}` was {verb}", self._ordered(ids)))
        for verb, groups in by_verb.items():
            yield _parent(f"{counted(len(groups), 'function')} were {verb}", groups)

    # Rule 3

    def _take_replacements(self) -> None:
        """A constant links nothing, since one may serve many places."""
        free = {i: node for i, node in (self.old | self.new).items() if i not in self.owner}
        has_both = not (free.keys().isdisjoint(self.old) or free.keys().isdisjoint(self.new))
        links = self._links(free) if has_both else {}
        for node_id in links:
            if node_id not in self.owner:
                place = sorted(reach([node_id], links.__getitem__))
                if any(i in self.old for i in place) and any(i in self.new for i in place):
                    self.owner |= dict.fromkeys(place, ("replacement", node_id))
                else:
                    self.owner |= {i: "added" if i in self.new else "removed" for i in place}
        for node_id in free:
            if node_id not in self.owner:
                graph, alone = (self.after, "added") if node_id in self.new else (self.before, "removed")
                near = (self.owner.get(other) for other in graph.consumer_ids(node_id)) if has_both else ()
                self.owner[node_id] = next((key for key in near if isinstance(key, tuple)), alone)

    def _links(self, free: dict[int, Node]) -> dict[int, list[int]]:
        links: dict[int, list[int]] = defaultdict(list)

        def link(one: int, other: int) -> None:
            if one in free and other in free:
                links[one].append(other)
                links[other].append(one)

        for graph, nodes in ((self.before, self.old), (self.after, self.new)):
            for node in (node for node in nodes.values() if node.id in free):
                if node.id in self.changes.changed or not self._is_data(node):
                    link(node.id, node.id)
                for source, _ in node.inputs:
                    if source in nodes and not self._is_data(graph[source]):
                        link(node.id, source)
        for node in self.changes.added.values():
            for origin in node.origins:
                if origin in self.old:
                    link(node.id, origin)
        for old, new in self.changes.changed.values():
            for was, now in zip(old.inputs, new.inputs, strict=False):
                if was.node in self.old and now.node in self.new:
                    link(was.node, now.node)
        return links

    def _is_data(self, node: Node) -> bool:
        traits = self.dialect.traits(node)
        return traits.constant or traits.weight

    def _replacement_groups(self, members: dict[Hashable, list[int]]) -> Iterator[ChangeGroup]:
        for verb, nodes in (("added", self.new), ("removed", self.old)):
            if ids := members.get(verb):
                yield self._by_op(verb, [nodes[i] for i in ids if i in nodes], ids)
        alike: dict[Hashable, list[list[int]]] = defaultdict(list)
        for key, ids in members.items():
            if isinstance(key, tuple) and key[0] == "replacement":
                alike[frozenset(node.op for node in self._sides(ids)[1])].append(ids)
        for places in alike.values():
            every = [node_id for ids in places for node_id in ids]
            parts = [
                ChangeGroup(f"At `{self._sides(ids)[1][-1].name}`", self._ordered(ids)) for ids in places
            ]
            was, now = self._sides(every)
            old, new = self._tally(was), self._tally(now)
            title = f"{old} became {new}" if old != new else f"{old} {_was(was)} replaced"
            yield _parent(title, parts) if len(parts) > 1 else ChangeGroup(title, parts[0].nodes)

    def _sides(self, ids: list[int]) -> tuple[list[Node], list[Node]]:
        """The old and the new nodes, less their constants unless there is nothing else."""
        was, now = ([nodes[i] for i in ids if i in nodes] for nodes in (self.old, self.new))
        return [n for n in was if not self._is_data(n)] or was, [
            n for n in now if not self._is_data(n)
        ] or now

    def _by_op(self, verb: str, nodes: list[Node], ids: list[int]) -> ChangeGroup:
        by_op = _grouped(nodes, lambda node: node.op)
        parts = [ChangeGroup(self._tally(each), tuple(node.id for node in each)) for each in by_op.values()]
        parts = _largest_first(parts)
        if readers := tuple(i for i in ids if i in self.readers):
            parts.append(ChangeGroup(f"{counted(len(readers), 'reader')} rewired", readers))
        title = f"{self._tally(nodes)} {_was(nodes)} {verb}"
        return ChangeGroup(
            title, self._ordered(ids), tuple(parts) if len(by_op) > 1 and len(ids) > _FEW_NODES else ()
        )

    # Rule 4

    def _take_readers(self) -> None:
        for node_id, (old, new) in self.changes.changed.items() if self.owner else ():
            fields = differing_fields(old, new)
            if node_id not in self.owner and fields and _EDGE_FIELDS.issuperset(fields):
                gained = (source for source in new.producers() if source in self.new)
                lost = (source for source in old.producers() if source in self.old)
                if (source := next(gained, next(lost, None))) is not None:
                    self.readers[node_id] = self.owner[source]
        self.owner |= self.readers

    # Rule 5

    def _edit_groups(self) -> Iterator[ChangeGroup]:
        edits = (pair for node_id, pair in self.changes.changed.items() if node_id not in self.owner)
        for words, pairs in _grouped(edits, self._edit_words).items():
            nodes = [new for _, new in pairs]
            if "control" in words and all(abs(len(a.controls) - len(b.controls)) == 1 for a, b in pairs):
                words = re.sub("(gained|lost) control inputs", r"\1 a control input", words)
            if len(nodes) == 1:
                words = words.replace("were ", "was ").replace("now read ", "now reads ")
                words = words.replace("differ in ", "differs in ")
            yield ChangeGroup(f"{self._noun(nodes)} {words}", tuple(node.id for node in nodes))

    def _groups_without_nodes(self) -> Iterator[ChangeGroup]:
        functions = [
            ChangeGroup(f"Function `{name}` differs in {detail_words(details)}", (), details=tuple(details))
            for name, details in self.changes.function_details.items()
        ]
        if functions:
            yield _parent(f"{counted(len(functions), 'function')} differ in their own attributes", functions)
        if details := self.changes.model_details:
            yield ChangeGroup(
                f"The model as a whole differs in {detail_words(details)}", (), details=tuple(details)
            )

    # Words

    def _edit_words(self, pair: tuple[Node, Node]) -> str:
        details = self.changes.details
        return edit_words(*pair) if details is None else f"differ in {detail_words(details[pair[1].id])}"

    def _noun(self, nodes: Sequence[Node]) -> str:
        if all(self.dialect.traits(node).constant for node in nodes):
            return counted(len(nodes), "constant")
        op = nodes[0].op
        if any(node.op != op for node in nodes):
            return counted(len(nodes), "node")
        return counted(len(nodes), op.strip("<>") if nodes[0].is_implicit else f"`{op}` node")

    def _tally(self, nodes: Sequence[Node]) -> str:
        """`2 Conv and 2 Relu nodes`, or for many ops `40 nodes (Add, Mul, Sub …)`."""
        ops = Counter(op_title(node.op) for node in nodes).most_common()
        if len(ops) == 1:
            return self._noun(nodes)
        if len(ops) > _MOST_OPS_NAMED:
            return f"{len(nodes):,} nodes ({', '.join(f'`{op}`' for op, _ in ops[:_MOST_OPS_NAMED])} …)"
        *others, last = [f"{count:,} `{op}`" for op, count in ops]
        return f"{', '.join(others)} and {last} nodes"

    def _ordered(self, ids: list[int]) -> tuple[int, ...]:
        """Structures, then what is new, then what is gone. Arguments and results come last."""

        def rank(node_id: int) -> tuple[bool, ...]:
            node = self.new.get(node_id) or self.old.get(node_id)
            is_minor = node is not None and (node.is_implicit or self._is_data(node))
            return node_id not in self.structures, is_minor, node_id not in self.new, node is None

        return tuple(sorted(ids, key=rank))


def _was(nodes: Sequence[Node]) -> str:
    return "was" if len(nodes) == 1 else "were"


def _neighbours(graph: Graph, node_id: int) -> list[int]:
    return [*graph[node_id].producers(), *graph.consumer_ids(node_id)]


def _grouped(items: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _largest_first(groups: Iterable[ChangeGroup]) -> list[ChangeGroup]:
    return sorted(groups, key=lambda group: -len(group.nodes))


def _parent(title: str, groups: list[ChangeGroup]) -> ChangeGroup:
    if len(groups) == 1:
        return groups[0]
    parts = _largest_first(groups)
    return ChangeGroup(title, tuple(node for part in parts for node in part.nodes), tuple(parts))
