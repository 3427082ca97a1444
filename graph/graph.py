"""The graph that passes read and edit."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from .attrs import NO_ATTRS, Attrs
from .display import renderers
from .errors import PasslensError
from .node import CONTROL, IMPLICIT_OPS, RESULT, TOP, Edge, Node, Output, make
from .store import Store

_BY_CONSUMER = itemgetter(2, 3, 1)
_NO_NAMES: Mapping[str, int] = {}
_EDITABLE_FIELDS = {name: position for position, name in enumerate(Node._fields) if name != "id"}


def split_tensor_name(text: str) -> tuple[str, int]:
    """`n` is (n, 0), `n:3` is (n, 3) and `^n` is (n, CONTROL)."""
    if text.startswith("^"):
        return text[1:], CONTROL
    name, colon, port = text.rpartition(":")
    is_port = colon and port.isascii() and port.isdigit() and len(port) < 10
    return (name, int(port)) if is_port else (text, 0)


def _count_explicit_nodes(graph: Store) -> int:
    return sum(node.op not in IMPLICIT_OPS for node in graph.by_id.values())


def _values_by_name(graph: "Graph") -> dict[tuple[str, str], Output]:
    """An output of the model keeps its name, whichever value a pass has made it read."""
    nodes = graph.all_nodes()[::-1]
    named = {
        (n.function, name): n.out(port) for n in nodes for port, name in enumerate(n.output_names) if name
    }
    results = (node for node in nodes if node.op == RESULT and node.function == TOP and node.inputs)
    return named | {(TOP, node.attr("name", "")): node.inputs[0] for node in results}


class Graph(Store):
    """The top level and every function body, in one table of nodes.

    Methods take a node or its id, and always act on that node's current version.
    Lists are snapshots in file order, with new nodes last, so a loop over one may edit the graph.
    """

    def __getitem__(self, node: Node | int) -> Node:
        return self._nodes[node if isinstance(node, int) else node.id]

    def __contains__(self, node: Node | int) -> bool:
        return (node if isinstance(node, int) else node.id) in self._nodes

    def __repr__(self) -> str:
        return f"<Graph {self.info.name!r}: {self.size()} nodes, {len(self.functions)} functions>"

    def _repr_svg_(self) -> str:
        return renderers["graph"](self)

    # Reading

    def nodes(self, function: str = TOP) -> list[Node]:
        """The nodes of one body, implicit ones included."""
        ids = list(self._named.get(function, _NO_NAMES).values())
        if function in self._namesakes:
            ids += chain.from_iterable(self._namesakes[function].values())
        ids.sort()
        return list(map(self._nodes.__getitem__, ids))

    def all_nodes(self) -> list[Node]:
        return list(map(self._nodes.__getitem__, sorted(self._nodes)))

    def bodies(self) -> list[str]:
        """TOP, then the name of each function."""
        return [TOP, *sorted(self._functions)]

    def size(self, function: str = TOP) -> int:
        """How many nodes a file would list for this body."""
        return sum(node.op not in IMPLICIT_OPS for node in self.nodes(function))

    def total_size(self) -> int:
        """How many nodes a file would list in all."""
        return self.cached(_count_explicit_nodes)

    def find(self, name: str, function: str = TOP) -> Node | None:
        """The node of that name: the first, if a malformed graph has several."""
        node_id = self._named.get(function, _NO_NAMES).get(name)
        return None if node_id is None else self._nodes[node_id]

    def names(self, function: str = TOP) -> Collection[str]:
        """The names in one body, in no order and with no copy. Good until the next edit."""
        return self._named.get(function, _NO_NAMES)

    def namesakes(self) -> list[list[Node]]:
        """Each set of nodes that have one name in one body, in the order in which the names are repeated."""
        repeats = sorted(later for names in self._namesakes.values() for later in names.values() if later)
        sets = ([self._nodes[node_id] for node_id in later] for later in repeats)
        return [[self._nodes[self._named[nodes[0].function][nodes[0].name]], *nodes] for nodes in sets]

    def tensor(self, text: str, function: str = TOP) -> Output:
        """The output that a user spells `name` or `name:port`, or by the value's own name."""
        if self.info.names_values and (named := self.cached(_values_by_name).get((function, text))):
            return named
        name, port = split_tensor_name(text)
        node = self.find(name, function)
        if node is None:
            raise PasslensError(f"the graph has no node named `{name}`")
        return Output(node.id, port)

    def find_tensors(self, texts: Iterable[str]) -> list[Output]:
        """The top-level outputs that are spelled `name` or `name:port`, less those whose node is gone."""
        spelled = map(split_tensor_name, texts)
        return [node.out(port) for name, port in spelled if (node := self.find(name))]

    def nodes_named(self, tensors: Iterable[str]) -> set[int]:
        """The ids of the nodes that make those of `find_tensors`."""
        return {output.node for output in self.find_tensors(tensors)}

    def tensor_name(self, output: Output) -> str:
        name = self._nodes[output.node].name
        return f"^{name}" if output.port == CONTROL else f"{name}:{output.port}"

    def value_name(self, output: Output) -> str:
        """`tensor_name`, unless the value has a name of its own."""
        names = self._nodes[output.node].output_names if self.info.names_values else ()
        return (0 <= output.port < len(names) and names[output.port]) or self.tensor_name(output)

    def out_edges(self, node: Node | int) -> list[Edge]:
        """The edges that leave a node, by consumer. A repeated control input is listed once."""
        uses = self._uses.get(node if isinstance(node, int) else node.id)
        if not uses:
            return []
        return sorted(uses, key=_BY_CONSUMER) if len(uses) > 1 else list(uses)

    def uses(self, node_id: int) -> Collection[Edge]:
        """`out_edges` in no order and with no copy, for a search that neither edits nor depends on order."""
        return self._uses.get(node_id, ())

    def consumers(self, node: Node | int) -> list[Node]:
        """Each node that has a data or control input from this one, once."""
        nodes = self._nodes
        return [nodes[dst] for dst in self.consumer_ids(node if isinstance(node, int) else node.id)]

    def consumer_ids(self, node_id: int) -> list[int]:
        uses = self._uses.get(node_id, ())
        if len(uses) == 1:
            for edge in uses:
                return [edge.dst]
        return sorted({edge.dst for edge in uses})

    def readers_of(self, node_ids: Iterable[int]) -> set[int]:
        """The consumers of any of these nodes, which may have been removed."""
        uses = self._uses
        return {edge.dst for node_id in node_ids for edge in uses.get(node_id, ())}

    def ports_read(self, node: Node | int) -> set[int]:
        """The outputs that some edge leaves from, with CONTROL for a control edge."""
        return {edge.src_port for edge in self._uses.get(node if isinstance(node, int) else node.id, ())}

    def has_consumers(self, node: Node | int) -> bool:
        return bool(self._uses.get(node if isinstance(node, int) else node.id))

    def unique_name(self, stem: str, function: str = TOP) -> str:
        """`stem` if no node of that body has the name, or else `stem_1`, `stem_2`, ..."""
        name, taken = stem, self._named.get(function, _NO_NAMES)
        while name in taken:
            count = self._name_counters[function, stem] = self._name_counters.get((function, stem), 0) + 1
            name = f"{stem}_{count}"
        return name

    # Editing

    def add(
        self,
        name: str,
        op: str,
        inputs: Iterable[Output] = (),
        controls: Iterable[int] = (),
        *,
        device: str = "",
        attrs: Mapping[str, Any] = NO_ATTRS,
        function: str = TOP,
        origins: Iterable[int] = (),
    ) -> Node:
        """Add a node. If `name` is taken, it gets a suffix."""
        node_id = self.fresh_id()
        if name in self._named.get(function, _NO_NAMES):
            name = self.unique_name(name, function)
        attrs = attrs if type(attrs) is Attrs else Attrs(dict(attrs))
        fields = (
            node_id,
            name,
            op,
            tuple(inputs),
            tuple(controls),
            device,
            attrs,
            function,
            tuple(origins),
            (),
            (),
            (),
        )
        node = make(Node, fields)
        self.put(node_id, node)
        return node

    def update(self, node: Node | int, **fields: Any) -> Node:
        """Replace some fields of a node, and return its new version."""
        old = self._nodes[node if isinstance(node, int) else node.id]
        values = list(old)
        for name, value in fields.items():
            if name in ("inputs", "controls"):
                value = tuple(value)
            elif name == "attrs" and type(value) is not Attrs:
                value = Attrs(dict(value))
            elif name not in _EDITABLE_FIELDS:
                raise TypeError(f"a node has no field `{name}` to set; it has {', '.join(_EDITABLE_FIELDS)}")
            values[_EDITABLE_FIELDS[name]] = value
        new = make(Node, values)
        if new == old:
            return old
        self.put(old.id, new)
        return new

    def remove(self, node: Node | int) -> None:
        """Remove a node. By the end of the pass, nothing may still read it."""
        self.put(self[node].id, None)

    def set_input(self, node: Node | int, slot: int, source: Output) -> Node:
        inputs = list(self[node].inputs)
        inputs[slot] = source
        return self.update(node, inputs=inputs)

    def add_controls(self, node: Node | int, sources: Iterable[int]) -> Node:
        """Give a node those of these control inputs that it lacks."""
        present = self[node].controls
        known = set(present)
        return self.update(node, controls=(*present, *(s for s in dict.fromkeys(sources) if s not in known)))

    def redirect(self, moves: Mapping[Output, Output]) -> None:
        """Make every reader of each key read its value, with one edit per reader.

        `Output(id, CONTROL)` as a key moves control edges, to the value's node.
        """
        sources = {source.node for source in moves}
        readers = {edge.dst for src in sources for edge in self._uses.get(src, ()) if edge.source in moves}
        for reader in sorted(readers):
            node = self._nodes[reader]
            controls = (moves.get(Output(src, CONTROL), Output(src)).node for src in node.controls)
            inputs = (moves.get(source, source) for source in node.inputs)
            self.update(node, inputs=inputs, controls=dict.fromkeys(controls))


def successors_of(graph: Graph) -> Sequence[Sequence[int]]:
    """`consumer_ids` of every node, by id. Cached until the graph changes."""
    return graph.cached(_successors)


def _successors(graph: Graph) -> list[tuple[int, ...]]:
    """Tuples, because the collector stops watching one that holds only numbers."""
    return list(map(tuple, map(graph.consumer_ids, range(max(graph.by_id, default=-1) + 1))))
