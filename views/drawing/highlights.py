"""What each stage colours, and the legend that explains it. Every colour comes with a tag or a lane."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from string import ascii_lowercase
from typing import Any

from ...dialects import dialect_of
from ...dialects.expressions import test_of
from ...dialects.names import variable_name
from ...graph import Graph
from ...passes.control.guards import condition_text
from ...passes.loops import Loops
from ...passes.tensorflow.cond_states import ALWAYS, DEAD, CondState, CondStates
from ...passes.tensorflow.frames import Frame, Frames
from ..grouping.body import ops_with
from ..grouping.lanes import device_names
from ..grouping.scopes import scope_of
from ..labels import short_name
from .palette import series

_MOST_LETTERS = 3
_MOST_NAMED = 4
LONGEST_LABEL = 72


@dataclass(eq=False)
class Entry:
    words: str | Callable[[], str]
    """A legend shows few of its entries, so a label with code in it is written on demand."""
    tone: str
    tag: str
    nodes: list[int]
    is_device: bool = False
    """Where devices are lanes, it colours its lane and not its nodes."""
    parts: "list[Entry]" = field(default_factory=list)
    """They may overlap. The tag of each is this one's with a letter added."""

    @cached_property
    def label(self) -> str:
        return self.words if isinstance(self.words, str) else self.words()

    def tag_of(self, node_id: int) -> str:
        letters = self._letters.get(node_id, [])
        return f"{self.tag}{''.join(letters[:_MOST_LETTERS])}{'…' * (len(letters) > _MOST_LETTERS)}"

    @cached_property
    def _letters(self) -> dict[int, list[str]]:
        letters: defaultdict[int, list[str]] = defaultdict(list)
        for part in self.parts:
            for node_id in part.nodes:
                letters[node_id].append(part.tag.removeprefix(self.tag))
        return letters


@dataclass
class Highlight:
    note: str = ""
    entries: list[Entry] = field(default_factory=list)
    of: dict[int, Entry] = field(default_factory=dict)
    tags: dict[int, str] = field(default_factory=dict)
    """Where a node's tag says more than its entry's."""

    def add(self, entry: Entry) -> None:
        if entry.nodes:
            self.entries += [entry, *entry.parts]
            self.of.update(dict.fromkeys(entry.nodes, entry))


@dataclass(frozen=True, eq=False)
class Overlay:
    """What to colour on the two sides of a stage, in place of its changes."""

    before: Highlight
    after: Highlight
    focus: frozenset[int]
    """The nodes to unfold."""


def highlight_of(kind: str, facts: Any, graph: Graph, is_before: bool) -> Highlight:
    """For a stage whose `Pass.highlight` is `kind`, on the side that shows `graph`."""
    if kind in _ANALYSES and facts is not None and not is_before:
        return _ANALYSES[kind](graph, facts)
    if kind == "constants" and facts is not None:
        return _constants(facts.moved, facts.kept)
    return devices(graph, facts) if kind == "devices" else Highlight()


def _cycles(graph: Graph, found: Loops) -> Highlight:
    highlight = Highlight("Each variable of a loop makes one cycle.")
    loops = defaultdict(list)
    for loop in found.loops:
        loops[loop.component].append(loop)
    has_several = len({scope_of(graph[loop.back_edge].name) for loop in found.loops}) > 1
    in_file_order = sorted(enumerate(found.components), key=lambda component: component[1][0])
    for number, (index, nodes) in enumerate(in_file_order, 1):
        if not loops[index]:
            highlight.add(Entry("illegal cycle", "error", str(number), nodes))
            continue
        back_edges = [loop.back_edge for loop in loops[index]]
        whole = Entry(
            partial(_variables, graph, back_edges, has_several), series(number - 1), str(number), nodes
        )
        for position, loop in enumerate(loops[index] if len(back_edges) > 1 else ()):
            letter = ascii_lowercase[position % 26] + "′" * min(position // 26, 2)
            label = partial(
                _variables, graph, [loop.back_edge], suffix="" if loop.nodes else " (no cycle of its own)"
            )
            whole.parts.append(Entry(label, whole.tone, f"{number}{letter}", loop.nodes or [loop.back_edge]))
        highlight.add(whole)
    return highlight if found.components else Highlight("No cycles. A While node loops without one.")


def _variables(graph: Graph, back_edges: list[int], with_loop: bool = False, suffix: str = "") -> str:
    names = [variable_name(graph, graph[node_id]) for node_id in back_edges[:_MOST_NAMED]]
    loop = short_name(scope_of(graph[back_edges[0]].name)[:-1], most=24) if with_loop else ""
    return ", ".join(names + ["…"] * (len(back_edges) > _MOST_NAMED)) + (loop and f" in {loop}") + suffix


def _loop_label(graph: Graph, frame: Frame) -> str:
    name = short_name(dialect_of(graph).conventions.bare_name(frame.name) or frame.name, most=24)
    if not frame.loop_conds:
        return name
    test = f"while {test_of(graph, graph[min(frame.loop_conds)])}"
    return test if name == "while" else f"{name}: {test}"


def _state_label(graph: Graph, state: CondState) -> str:
    """The innermost conditions say most, so the outer ones are dropped until the rest fit."""
    texts = [condition_text(graph, condition) for condition in state.conditions[-_MOST_NAMED:]]
    texts = [f"({text})" if " or " in text and len(texts) > 1 else text for text in texts]
    while len(texts) > 1 and len(" and ".join(["…", *texts])) > LONGEST_LABEL:
        del texts[0]
    return " and ".join(["…"] * (len(state.conditions) > len(texts)) + texts)


def _frames(graph: Graph, found: Frames) -> Highlight:
    highlight = Highlight("A frame is one whole while, with all its variables.")
    for number, frame in enumerate(found.loops, 1):
        label = partial(_loop_label, graph, frame)
        highlight.add(Entry(label, series(number - 1), str(number), frame.nodes))
    return highlight if found.loops else Highlight("Every node is in the root frame.")


def _conditions(graph: Graph, found: CondStates) -> Highlight:
    highlight = Highlight("A node runs only if its condition holds.")
    members: defaultdict[CondState, list[int]] = defaultdict(list)
    for node_id, state in found.of.items():
        members[state].append(node_id)
    used = (state for state in found.interned if state in members and state is not ALWAYS)
    for number, state in enumerate(used, 1):
        label = partial(_state_label, graph, state)
        highlight.add(Entry(label, series(number - 1), str(number), members[state]))
    highlight.add(Entry("dead: never runs", "dead", "†", members[DEAD]))
    return highlight if highlight.entries else Highlight("Every node runs unconditionally.")


def devices(graph: Graph, facts: Any = None) -> Highlight:
    highlight = Highlight()
    placed: defaultdict[str, list[int]] = defaultdict(list)
    names = device_names(graph.by_id)
    control_loops, transfers = [], []
    dialect = dialect_of(graph)
    transferring = ops_with(dialect, "send", "recv")
    for node in graph.by_id.values():
        placed[names[node.device]].append(node.id)
        if node.op in transferring:
            transfers.append(node.id)
        elif dialect.conventions.is_in_control_loop(node.name):
            control_loops.append(node.id)
    for number, name in enumerate(sorted(placed)):
        highlight.add(
            Entry(name, series((1, 2, 4, 5, 6)[number % 5]), name[-5:], placed[name], is_device=True)
        )
    if len(placed) == 1:
        highlight = Highlight(f"Every node is on {next(iter(placed))}.")
    highlight.add(Entry("control loop", series(0), "↻", control_loops))
    highlight.add(Entry("Send and Recv", series(3), "→", transfers))
    for number, transfer in enumerate(getattr(facts, "transfers", ()), 1):
        highlight.tags.update(dict.fromkeys((transfer.send, transfer.recv), str(number)))
    return highlight


def _constants(moved: Iterable[int], kept: Iterable[int]) -> Highlight:
    highlight = Highlight()
    highlight.add(Entry("Const, inputs moved", series(0), "↓", list(moved)))
    highlight.add(Entry("Const, must keep them", series(3), "=", list(kept)))
    return highlight if highlight.entries else Highlight("No constant has a control input.")


_ANALYSES: dict[str, Callable[[Graph, Any], Highlight]] = {
    "cycles": _cycles,
    "frames": _frames,
    "conditions": _conditions,
}
