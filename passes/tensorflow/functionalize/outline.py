"""Moving a set of nodes into a new function."""

from collections.abc import Iterable, Sequence
from typing import Any

from ....graph import Function, Node, Output
from ....graph.dtypes import RESOURCE, DType
from ....graph.functions import add_argument, add_control_result, add_result
from ....graph.node import make
from ....graph.values import FunctionRef
from .library import Library
from .naming import name_of, scope_name


class Outline:
    """A function under construction, whose nodes come from the body `source`."""

    def __init__(self, library: Library, stem: str, source: str, prefix: str) -> None:
        """Arguments are named `prefix_...`, because in ONNX a body may not reuse a name from around it."""
        self.library, self.graph, self.source, self.prefix = library, library.graph, source, prefix
        self.name = library.fresh_name(stem)
        self.inside: dict[Output, Output] = {}
        """What stands, in the function, for a tensor of the source body."""
        self._arguments: list[int] = []
        self._results: list[int] = []
        self._suffixes: dict[str, int] = {}
        self._by_value: list[int] = []

    def _free_name(self, stem: str) -> str:
        """Nodes keep their names as they move in, so a new one avoids those of the source body too."""
        name, own, around = stem, self.graph.names(self.name), self.graph.names(self.source)
        while name in own or name in around:
            self._suffixes[stem] = self._suffixes.get(stem, 0) + 1
            name = f"{stem}_{self._suffixes[stem]}"
        return name

    def add(self, name: str, origins: Iterable[int], **fields: Any) -> Node:
        return self.graph.add(self._free_name(name), function=self.name, origins=origins, **fields)

    def argument(self, tensor: Output, dtype: DType, holds: str = "") -> Node:
        name = self._free_name(f"{self.prefix}_{holds or name_of(self.library.original, tensor)}")
        node = add_argument(self.graph, self.name, name, dtype, [tensor.node])
        self._arguments.append(node.id)
        if self.library.references.is_reference(tensor):
            self._by_value.append(node.id)
        self.inside[tensor] = node.out()
        return node

    def redeclare(self, tensor: Output, variable: Node, is_run: bool = True) -> None:
        origins = [variable.id, *variable.origins]
        fields = self.library.redeclaration(variable, is_run)
        self.inside[tensor] = self.add(variable.name, origins, **fields).out()
        template = (
            "A function cannot take a reference, so {} declares the variable {} again. It is not a copy."
        )
        self.library.ctx.step(template, self.inside[tensor], variable, kind="reference")

    def copy_constant(self, const: Node) -> None:
        fields = {"op": const.op, "device": const.device, "attrs": const.attrs}
        self.inside[const.out()] = self.add(const.name, [const.id], **fields).out()

    def take(self, moved: Sequence[int], copied: Sequence[int] = ()) -> dict[int, int]:
        """Bring nodes in, without their control inputs from elsewhere. Returns the id that each has here."""
        graph, nodes, inside, body = self.graph, self.graph.by_id, self.inside, self.name
        ids = {node_id: node_id for node_id in moved} | {node_id: graph.fresh_id() for node_id in copied}
        for old_id, new_id in ids.items():
            _, name, op, inputs, controls, device, attrs, _, origins, slots, ports, types = nodes[old_id]
            for source in inputs:
                if ids.get(src := source[0]) != src:
                    inputs = tuple([self.translate(source, ids) for source in inputs])
                    break
            if controls:
                controls = tuple([ids[src] for src in controls if src in ids])
            origins = origins if new_id == old_id else (old_id,)
            fields = new_id, name, op, inputs, controls, device, attrs, body, origins, slots, ports, types
            graph.put(new_id, make(Node, fields))
        for tensor, argument in inside.items() if self._by_value else ():
            if argument.node in self._by_value and tensor.node not in ids:
                self.library.references.demote_readers(argument.node)
        return ids

    def translate(self, tensor: Output, ids: dict[int, int]) -> Output:
        new_id = ids.get(tensor.node)
        if new_id is None:
            return self.inside[tensor]
        return tensor if new_id == tensor.node else Output(new_id, tensor.port)

    def result(self, value: Output, dtype: DType, like: Node, name: str) -> Node:
        node = add_result(self.graph, self.name, self._free_name(name), value, dtype, [like.id])
        self._results.append(node.id)
        return node

    def close(self, must_run: Iterable[int] = ()) -> FunctionRef:
        graph = self.graph
        controls = [
            add_control_result(
                graph, self.name, self._free_name(f"{scope_name(graph[node].name)}_done"), [node]
            ).id
            for node in dict.fromkeys(must_run)
        ]
        stateful = self.library.stateful(graph.nodes(self.name))
        self.library.levels.add_function(self.name, stateful)
        self.library.placement.add_function(self.name, stateful)
        parameters = map(tuple, (self._arguments, self._results, controls))
        graph.put_function(self.name, Function(self.name, *parameters, is_stateful=bool(stateful)))
        return FunctionRef(self.name)


def in_parameter_order(library: Library, dtypes: dict[Output, DType]) -> list[Output]:
    """By name, with resources last, as XLA requires."""
    return sorted(dtypes, key=lambda t: (dtypes[t] == RESOURCE, library.graph[t.node].name, t.port))
