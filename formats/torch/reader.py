"""The JSON of an exported program to a graph.

A node is named under the module that it came from, so modules are drawn as groups. Parameters and buffers are
arguments with a value. A nested graph becomes a function named after its node.
"""

import re
import struct
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from ...dialects.torch import ops
from ...graph import CONTROL, TOP, Function, Graph, GraphInfo, Problem, Signature
from ...graph.dtypes import BOOL, FLOAT64, INT64, UNKNOWN
from ...graph.naming import unused_name
from ...graph.node import ARGUMENT, RESULT
from ...graph.types import UNKNOWN_TYPE, TensorType, TokenType, Type
from ...graph.values import FunctionRef, Tensor
from ...graph.wording import listed
from ..assembly import LEFT_OUT, Assembly, Source
from ..faults import Unreadable, with_problems
from ..raw_values import raw_tensor
from .values import literal, only_field, tensor_type

NEWEST_SCHEMA = 8

Json = Mapping[str, Any]
Weights = Callable[[str], Tensor | str]

_STORED = {"parameter": "parameter_name", "buffer": "buffer_name", "tensor_constant": "tensor_constant_name"}
_NAMED = ("as_tensor", "as_custom_obj", "as_token")
_WRAPPED = ("as_sym_int", "as_sym_bool", "as_sym_float", "as_optional_tensor")
_LISTS = {
    "as_tensors": "as_tensor",
    "as_nested_tensors": "as_tensors",
    **{f"{kind}s": kind for kind in _WRAPPED},
}
_ARGUMENT_NAMES = {
    ops.COND: ("pred", "", "", "operands"),
    ops.WHILE: ("", "", "init", "additional"),
    ops.SCAN: ("", "init", "xs", "additional"),
    ops.MAP: ("", "xs", "additional"),
}
"""The file leaves the arguments of a higher-order op unnamed."""
_NUMBERS = {bool: (BOOL, "?"), int: (INT64, "<q"), float: (FLOAT64, "<d")}
_FRAME = re.compile(r'File "([^"\n]*)", line (\d+)')
_LIBRARY = re.compile(r"(?:^|[/\\])torch[/\\]|^<")
_LIFTED = re.compile(r"lifted_tensor_\d+$")
_MODULE_STEP = re.compile(r"\.(?!\d)")


def read_program(program: Json, info: GraphInfo, weights: Weights) -> Graph:
    version = program["schema_version"]
    if isinstance(version, dict) and version["major"] > NEWEST_SCHEMA:
        raise Unreadable(
            f"has version {int(version['major'])} of the schema; the newest known is {NEWEST_SCHEMA}"
        )
    module, reader = program["graph_module"], _Program(weights)
    top = _Body(reader, module["graph"], TOP)
    signature = top.add_model(module["signature"])
    for body in reader.pending:
        body.add_function()
    if reader.unread:
        text = f"These weights are pickled or missing, and were not read: {listed(reader.unread)}."
        info = with_problems(info, Problem("warning", "weights-missing", text))
    ranges = {
        f"range of {symbol}": f"{limits['min_val']} to {limits['max_val'] or 'any'}"
        for symbol, limits in program["range_constraints"].items()
    }
    info = replace(
        info,
        format="torch.export",
        dialect="torch",
        model=ranges | {"guards": tuple(map(str, program.get("guards_code", ())))},
        opsets={space: int(version) for space, version in program["opset_version"].items()},
        signatures=(signature,),
    )
    return reader.assembly.finish(info)


class _Program:
    def __init__(self, weights: Weights) -> None:
        self.assembly, self.weights = Assembly(), weights
        self.pending: list[_Body] = []
        self.function_names = {TOP: 0}
        self.unread: list[str] = []


class _Body:
    def __init__(self, program: _Program, graph: Json, function: str, scope: str = "") -> None:
        """`scope` is that of the node whose graph this is."""
        self.program, self.graph, self.function, self.scope = program, graph, function, scope
        self.names: dict[str, int] = {}
        self.sources: dict[str, Source] = {}
        self.memory = _Memory()
        self.place = ""
        """The scope of the node that is being added."""

    def add(
        self, stem: str, op: str, sources: Iterable[Source], attrs: Json, values: Iterable[Any] = ()
    ) -> int:
        """`values` are its outputs: the name of each, or else its type."""
        assembly, values = self.program.assembly, list(values)
        key = len(assembly.nodes)
        self.sources |= {each: (key, port) for port, each in enumerate(values) if isinstance(each, str)}
        types = tuple(self.type_of(each) if isinstance(each, str) else each for each in values)
        return assembly.add(
            key, unused_name(stem, self.names), op, sources, attrs, self.function, types=types
        )

    def type_of(self, name: str) -> Type:
        if meta := self.graph["tensor_values"].get(name):
            return tensor_type(meta)
        for kind, dtype in (("int", INT64), ("bool", BOOL), ("float", FLOAT64)):
            if name in self.graph.get(f"sym_{kind}_values", ()):
                return TensorType(dtype, ())
        return TokenType() if name.startswith("token") else UNKNOWN_TYPE

    def source(self, item: Any) -> Source:
        """A literal that stands where a value could becomes a constant."""
        if isinstance(item, _Name):
            return self.sources.get(item, (str(item), 0))
        kind, value = item
        if kind == "as_none":
            return LEFT_OUT
        value = float(value) if kind == "as_float" else value
        if type(value) in _NUMBERS and (type(value) is float or abs(value) < 2**63):
            dtype, layout = _NUMBERS[type(value)]
            attrs, held = {"value": raw_tensor(dtype, (), struct.pack(layout, value))}, TensorType(dtype, ())
        else:
            attrs, held = {"literal": literal(kind, value)}, UNKNOWN_TYPE
        return self.add(f"{self.place}constant", ops.CONSTANT, (), attrs, [held]), 0

    def add_model(self, signature: Json) -> Signature:
        inputs, outputs, nodes = {}, {}, self.program.assembly.nodes
        for argument, spec in zip(self.graph["inputs"], signature["input_specs"], strict=True):
            kind, details = only_field(spec)
            if kind in _STORED:
                path = str(details[_STORED[kind]])
                attrs = {ops.KIND: kind, "value": self.program.weights(path)}
                self.program.unread += [path] if isinstance(attrs["value"], str) else []
                self.argument(argument, _MODULE_STEP.sub("/", _LIFTED.sub("constant", path)), attrs)
            else:
                position = {"position": len(inputs)}
                name = nodes[self.argument(argument, str(details.get("name", "")), position)].name
                inputs[name] = name
        self.add_nodes()
        for argument, spec in zip(self.graph["outputs"], signature["output_specs"], strict=True):
            kind, details = only_field(spec)
            target = next((str(value) for key, value in details.items() if key.endswith("_name")), "")
            stem = f"{target}_{kind.partition('_to_')[0].rpartition('_')[2]}" if target else "output"
            attrs = {"position": len(outputs)} | ({} if kind == "user_output" else {ops.KIND: kind})
            for result in self.results(argument, stem, attrs):
                outputs[nodes[result].name] = nodes[result].name
        return Signature("forward", inputs, outputs)

    def add_function(self) -> None:
        arguments = tuple(self.argument(each, "", {}, is_renamed=True) for each in self.graph["inputs"])
        self.add_nodes()
        results = tuple(
            result for each in self.graph["outputs"] for result in self.results(each, "result", {})
        )
        self.program.assembly.functions[self.function] = Function(self.function, arguments, results)

    def argument(self, argument: Json, stem: str, attrs: dict[str, Any], is_renamed: bool = False) -> int:
        [item] = _items(argument)
        if not isinstance(item, _Name):  # The program is specialised to this value.
            return self.add(
                stem or "arg", ARGUMENT, (), {**attrs, "T": UNKNOWN, "fixed": literal(*item)}, [UNKNOWN_TYPE]
            )
        held = self.type_of(item)
        attrs["T"] = held.dtype if isinstance(held, TensorType) else UNKNOWN
        return self.add(
            stem or ("arg" if is_renamed and item.startswith("getitem") else item),
            ARGUMENT,
            (),
            attrs,
            [item],
        )

    def results(self, argument: Json, stem: str, attrs: Json) -> list[int]:
        found, self.place = [], ""
        for item in _items(argument):
            held = self.type_of(item) if isinstance(item, _Name) else UNKNOWN_TYPE
            sources = [self.source(item), *self.memory.writers_of([item])]
            declared = {**attrs, "name": stem, "T": held.dtype if isinstance(held, TensorType) else UNKNOWN}
            found.append(self.add(stem, RESULT, sources, declared, [held]))
        return found

    def add_nodes(self) -> None:
        for node in self.graph["nodes"]:
            self.add_node(node)

    def add_node(self, node: Json) -> None:
        op, overload = _op_of(node["target"])
        scope, attrs = _whereabouts(node.get("metadata") or {})
        self.place = scope.removeprefix(self.scope)
        attrs |= {ops.OVERLOAD: overload} if overload else {}
        short, given = op.rpartition(".")[2], node.get("name") or ""
        name = given if re.fullmatch(rf"{re.escape(short)}(_?\d+)?", given) else short or "op"
        read = self.read_arguments(node["inputs"], op, name, scope, attrs)
        attrs |= {ops.INPUTS: tuple(read)} if read else {}
        sources = [self.source(item) for item in read.values()]
        outputs = [item for each in node["outputs"] for item in _items(each)]
        key = len(self.program.assembly.nodes)
        order = self.memory.step(key, op, list(read.values()), outputs)
        sources += (each for each in order if each[0] not in {source for source, _ in sources})
        values = (each if isinstance(each, _Name) else UNKNOWN_TYPE for each in outputs)
        self.add(self.place + name, op, sources, attrs, values)

    def read_arguments(
        self, arguments: list[Json], op: str, name: str, scope: str, attrs: dict[str, Any]
    ) -> Json:
        """Gives what becomes an input, by its label, and puts the rest among `attrs`."""
        read, graphs = {}, 0
        known, roles = _ARGUMENT_NAMES.get(op, ()), ops.ROLES.get(op, ("body",))
        for at, argument in enumerate(arguments):
            label = str(argument["name"]) or (known[at] if at < len(known) else f"arg{at}")
            label += "_" * (label in (ops.SOURCE, ops.MODULE, ops.OVERLOAD))
            kind, value = only_field(argument["arg"])
            if kind == "as_graph":
                role, graphs = roles[graphs] if graphs < len(roles) else f"graph_{graphs}", graphs + 1
                function = unused_name(f"{name}/{role}", self.program.function_names)
                self.program.pending.append(_Body(self.program, value["graph"], function, scope))
                attrs[role] = FunctionRef(function)
                continue
            is_operand = op in ops.ROLES or (op in ops.WRAPPERS and graphs and not argument["name"])
            if is_operand and kind in ("as_ints", "as_floats", "as_bools"):
                items: list[Any] = [(kind[:-1], each) for each in value]
            else:
                items = _items(argument["arg"])
            is_list = isinstance(value, list)
            is_operand = is_operand or (
                op in ops.INFIX and at < 2 and kind in ("as_int", "as_float", "as_bool")
            )
            if op in ops.WRAPPERS and kind == "as_string":
                is_operand = False
            for index, item in enumerate(items):
                if is_operand or isinstance(item, _Name):
                    read[f"{label}[{index}]" if is_list else label] = item
            if not is_operand and not (items and all(isinstance(each, _Name) for each in items)):
                attrs[label] = tuple(map(_spelled, items)) if kind in _LISTS else literal(*items[0])
        return read


class _Memory:
    """Orders an op that writes in place against the others that use the same memory, through any view."""

    def __init__(self) -> None:
        self.roots: dict[str, str] = {}
        self.writers: dict[str, int] = {}
        self.readers: dict[str, list[int]] = {}
        self.seen: dict[str, int | None] = {}
        """The last write that each value is already known to follow."""

    def writers_of(self, items: list[Any]) -> list[Source]:
        names = (each for each in items if isinstance(each, _Name))
        last = ((each, self.writers.get(self.roots.get(each, each))) for each in names)
        return [(writer, CONTROL) for name, writer in last if writer not in (None, self.seen.get(name))]

    def step(self, node: int, op: str, inputs: list[Any], outputs: list[Any]) -> list[Source]:
        """The control inputs of a node."""
        waits, names = self.writers_of(inputs), [each for each in inputs if isinstance(each, _Name)]
        roots = [self.roots.get(each, each) for each in names]
        is_write, is_view = bool(roots) and ops.is_in_place(op), op in ops.VIEWS or op == "aten.detach_"
        if is_write:
            waits += ((reader, CONTROL) for reader in self.readers.pop(roots[0], ()))
            self.writers[roots[0]] = node
        for root in roots[is_write or is_view :]:
            self.readers.setdefault(root, []).append(node)
        for each in outputs if roots and (is_write or is_view) else ():
            if isinstance(each, _Name):
                self.roots[each], self.seen[each] = roots[0], self.writers.get(roots[0])
        return list(dict.fromkeys(waits))


class _Name(str):
    """Of a value in the graph."""

    __slots__ = ()


def _items(argument: Json) -> list[Any]:
    """Each is a _Name, or the kind and the value of a literal."""
    kind, value = only_field(argument)
    if kind in _NAMED or kind == "as_name":
        name = value if kind == "as_name" else value["name"]
        return [_Name(name + "")]  # Anything but text is a TypeError.
    if kind in _WRAPPED:
        return _items(value)
    if kind in _LISTS:
        return [item for each in value for item in _items({_LISTS[kind]: each})]
    return [(kind, value)]


def _spelled(item: Any) -> str:
    """An item of a list that may also hold values, which are left blank."""
    return "" if isinstance(item, _Name) else "None" if item[0] == "as_none" else str(item[1])


def _op_of(target: str) -> tuple[str, str]:
    """`aten.add` and `Tensor`, for `torch.ops.aten.add.Tensor`."""
    if not target.startswith("torch.ops."):
        return target.removeprefix("_"), ""
    space, name, *overload = target.removeprefix("torch.ops.").split(".", 2)
    return f"{space}.{name}", "".join(overload).removeprefix("default")


def _whereabouts(metadata: Json) -> tuple[str, dict[str, Any]]:
    """The innermost module's scope; and, as attributes, its class and the user's innermost line."""
    attrs, scope = {}, ""
    frames = _FRAME.findall(metadata.get("stack_trace") or "")
    if frames := [each for each in frames if not _LIBRARY.search(each[0])] or frames:
        attrs[ops.SOURCE] = ":".join(frames[-1])
    match (metadata.get("nn_module_stack") or "").rpartition(";")[2].rsplit(",", 2):
        case [_, path, module] if "_empty_nn_module_stack" not in path:
            scope = f"{_MODULE_STEP.sub('/', path)}/" if path else ""
            attrs[ops.MODULE] = module
    return scope, attrs
