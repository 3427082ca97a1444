"""What differs between two graphs once their nodes are matched.

These are no differences: the names of nodes, frames and functions; the order of nodes and of control inputs;
an attribute that states its default; how a tensor's values are encoded; and inferred types (see `diff`).
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from ...dialects import dialect_of
from ...graph import TOP, Attrs, Function, Graph, Node, Output, PasslensError
from ...graph.changes import Detail
from ...graph.collector import collector_paused
from ...graph.values import Tensor, structure
from ...graph.wording import counted
from .labels import positions, settings
from .matching import Matching
from .weights import compare_weights


class Changed(NamedTuple):
    old: Node
    new: Node
    details: list[Detail]


@dataclass
class Difference:
    """It is true if the graphs differ in more than names."""

    matching: Matching = field(repr=False)
    added: list[Node]
    removed: list[Node]
    changed: list[Changed]
    renamed: list[tuple[Node, Node]]
    changed_functions: dict[str, list[Detail]]
    """By new name, those whose own attributes differ. The nodes of their bodies are in the lists above."""
    changed_model: list[Detail]
    """What belongs to no node or function, such as an opset."""
    not_compared: list[str] = field(default_factory=list)
    """What may differ unseen, each to follow "Not compared:"."""

    def __bool__(self) -> bool:
        return bool(
            self.added or self.removed or self.changed or self.changed_functions or self.changed_model
        )

    @property
    def summary(self) -> str:
        """One sentence, such as `1 added, 0 removed, 2 changed; 1 node renamed.`"""
        changed = len(self.changed) + len(self.changed_functions) + bool(self.changed_model)
        counts = f"{len(self.added):,} added, {len(self.removed):,} removed, {changed:,} changed"
        same = "The graphs are the same" + (" in all that was compared" if self.not_compared else "")
        renamed = f"; {counted(len(self.renamed), 'node')} renamed" if self.renamed else ""
        return f"{counts if self else same}{renamed}."


def diff(old: Graph, new: Graph, *, types: bool = False) -> Difference:
    """Compare two graphs, with their functions and their checkpoints. `types` compares inferred types too."""
    difference = diff_graphs(old, new, types=types)
    pairs = [(old[a], new[b]) for a, b in sorted(difference.matching.forward.items())]
    weights = compare_weights(old, new, pairs)
    details = {change.new.id: change.details for change in difference.changed}
    for node_id, detail in weights.by_node.items():
        details.setdefault(node_id, []).append(detail)
    difference.changed = [Changed(a, b, details[b.id]) for a, b in pairs if b.id in details]
    difference.changed_model += weights.by_key
    difference.not_compared += weights.not_compared
    return difference


@collector_paused()
def diff_graphs(old: Graph, new: Graph, *, types: bool = False) -> Difference:
    """`diff`, without what lies outside the graphs."""
    difference = _difference(Matching(old, new), types)
    if difference and (difference.renamed or difference.added) and _ops(old) == _ops(new):
        # Numbered names may have shifted, so that `add_1` is now what `add` was.
        without_names = _difference(Matching(old, new, trust_names=False), types)
        if not without_names:
            return without_names
    return difference


def _ops(graph: Graph) -> Counter[str]:
    return Counter(node.op for node in graph.by_id.values() if node.op not in graph.functions)


def _difference(matching: Matching, types: bool) -> Difference:
    old, new, comparer = matching.old, matching.new, _Comparer(matching, types)
    pairs = [
        (node, new[matching.forward[node.id]]) for node in old.all_nodes() if node.id in matching.forward
    ]
    return Difference(
        matching,
        added=[node for node in new.all_nodes() if node.id not in matching.backward],
        removed=[node for node in old.all_nodes() if node.id not in matching.forward],
        changed=[Changed(a, b, details) for a, b in pairs if (details := comparer.details(a, b))],
        renamed=[(a, b) for a, b in pairs if a.name != b.name],
        changed_functions={
            now: details
            for was, now in matching.functions.items()
            if was != TOP and (details := comparer.function_details(old.functions[was], new.functions[now]))
        },
        changed_model=_model_details(old, new),
    )


def _model_details(old: Graph, new: Graph) -> list[Detail]:
    if old.info.dialect != new.info.dialect:
        return [Detail("dialect", dialect_of(old).title, dialect_of(new).title)]
    was, now = (dialect_of(each).model_attrs(each) for each in (old, new))
    names = dict.fromkeys([*was, *now])
    return [Detail(n, was.get(n), now.get(n)) for n in names if not _encodes_alike(was.get(n), now.get(n))]


class _Comparer:
    def __init__(self, matching: Matching, types: bool) -> None:
        self.types, self.dialect = types, dialect_of(matching.old)
        self.matching, self.old, self.new = matching, matching.old, matching.new
        self.positions = positions(self.old), positions(self.new)
        self.frames: dict[tuple[str, str], str] = {}
        self.frames_back: dict[tuple[str, str], str] = {}
        # A name that both graphs use stands for the same frame, or one moved Enter would pass for a renaming.
        later = _frames(self.new)
        for function, name in _frames(self.old):
            if (twin := (matching.functions.get(function, function), name)) in later:
                self.frames[function, name] = self.frames_back[twin] = name

    def details(self, a: Node, b: Node) -> list[Detail]:
        forward, found = self.matching.forward, []
        if self.matching.functions.get(a.op, a.op) != b.op:
            found.append(Detail("op", a.op, b.op))
        if self.matching.functions.get(a.function) != b.function:
            found.append(Detail("function", a.function or "top level", b.function or "top level"))
        if a.device != b.device:
            found.append(Detail("device", a.device or None, b.device or None))
        if (was := self.positions[0].get(a.id)) != (now := self.positions[1].get(b.id)):
            found.append(Detail("position", was, now))
        if a.inputs or b.inputs:
            found += self.input_details(a, b)
        if (a.controls or b.controls) and {forward.get(src) for src in a.controls} != set(b.controls):
            kept = {forward.get(src) for src in a.controls} & set(b.controls)
            lost = [f"^{self.old[src].name}" for src in a.controls if forward.get(src) not in kept]
            gained = [f"^{self.new[src].name}" for src in b.controls if src not in kept]
            found.append(Detail("control inputs", " ".join(lost) or None, " ".join(gained) or None))
        if a.attrs is not b.attrs and not self.are_spelled_alike(a.attrs, b.attrs):
            found += self.attribute_details(a, b)
        lists_outputs = self.old.info.names_values and a.output_names and b.output_names
        if lists_outputs and (was := _given_outputs(a)) != (now := _given_outputs(b)):
            found.append(Detail("outputs", was, now))
        if a.types != b.types and (self.types or (a.is_implicit and not a.function)):
            found.append(Detail("type", a.types or None, b.types or None))
        return found

    def are_spelled_alike(self, was: Attrs, now: Attrs) -> bool:
        location = self.dialect.attr_roles.location
        return was.spelling(location) == now.spelling(location) if location else was == now

    def function_details(self, a: Function, b: Function) -> list[Detail]:
        found = [Detail("stateful", a.is_stateful, b.is_stateful)] if a.is_stateful != b.is_stateful else []
        was, now = Attrs(None, a.source), Attrs(None, b.source)
        return found + [
            Detail(f"attribute {name}", was.get(name), now.get(name))
            for name in sorted({*was, *now})
            if (self.types or name not in self.dialect.attr_roles.inferred)
            and not _encodes_alike(self.matching.with_new_names(was.get(name)), now.get(name))
        ]

    def input_details(self, a: Node, b: Node) -> list[Detail]:
        return [
            Detail(f"input {slot}", was and _spelled(self.old, was), now and _spelled(self.new, now))
            for slot, (was, now) in enumerate(zip_longest(a.inputs, b.inputs))
            if not (was and now and self.is_same_output(was, now))
        ]

    def is_same_output(self, was: Output, now: Output) -> bool:
        """A function names the outputs of an undefined op. Their numbers say only which is read first."""
        if self.matching.forward.get(was.node) != now.node:
            return False
        if not self.old.by_id[was.node].output_names:
            return was.port == now.port
        names = _output_name(self.old, was), _output_name(self.new, now)
        return names[0] == names[1] if all(names) else was.port == now.port

    def attribute_details(self, a: Node, b: Node) -> list[Detail]:
        was, now = settings(self.old, a, types=self.types), settings(self.new, b, types=self.types)
        return [
            Detail(f"attribute {name}", a.attrs.get(name), b.attrs.get(name))
            for name in sorted(was.keys() | now.keys())
            if not (name in a.attrs and name in b.attrs and self.is_same(name, a, b))
        ]

    def is_same(self, name: str, a: Node, b: Node) -> bool:
        was, now = a.attrs[name], b.attrs[name]
        if _encodes_alike(was, now):
            return True
        if name == self.dialect.attr_roles.frame and isinstance(was, str) and isinstance(now, str):
            ahead = self.frames.setdefault((a.function, was), now)
            return (ahead, self.frames_back.setdefault((b.function, now), was)) == (now, was)
        if name == self.dialect.attr_roles.colocation and (targets := self.dialect.colocated_with(a)):
            renamed = {self.new_name(target, a.function) for target in targets}
            return renamed == set(self.dialect.colocated_with(b))
        if name == "value" and self.dialect.lacks_value(a) != self.dialect.lacks_value(b):
            return True  # It is listed as not compared.
        if isinstance(was, Tensor) and isinstance(now, Tensor):
            return _same_values(was, now)
        return _encodes_alike(self.matching.with_new_names(was), now)

    def new_name(self, name: str, function: str) -> str:
        node, forward = self.old.find(name, function), self.matching.forward
        return self.new[forward[node.id]].name if node and node.id in forward else name


def _given_outputs(node: Node) -> tuple[int, ...]:
    """An op may compute something else when it has more outputs, as one that splits its input does."""
    return tuple(port for port, name in enumerate(node.output_names) if name)


def _output_name(graph: Graph, output: Output) -> str:
    names = () if graph.info.names_values else graph[output.node].output_names
    return names[output.port] if output.port < len(names) else ""


def _spelled(graph: Graph, output: Output) -> str:
    name = _output_name(graph, output)
    return f"{graph[output.node].name}:{name}" if name else graph.tensor_name(output)


def _frames(graph: Graph) -> set[tuple[str, str]]:
    dialect = dialect_of(graph)
    enters = (node for node in graph.by_id.values() if dialect.traits(node).enter)
    return {(node.function, str(dialect.frame(node))) for node in enters}


def _encodes_alike(was: Any, now: Any) -> bool:
    """Unlike `==`, this tells 1 from true, and takes NaN for itself."""
    return structure(was) == structure(now)


def _same_values(was: Tensor, now: Tensor) -> bool:
    from ...graph.tensors import to_array

    if (was.dtype, was.shape) != (now.dtype, now.shape):
        return False
    try:
        a, b = to_array(was), to_array(now)
    except PasslensError:
        return False
    return a.tolist() == b.tolist() if a.dtype == object else a.tobytes() == b.tobytes()
