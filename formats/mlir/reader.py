"""A parsed module to a graph.

The entry function is the top level, and the other functions are the library. A region becomes a function
named after its op. The outer values that it reads are further inputs of the op, and further arguments.
"""

import copy
import re
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ...dialects.literals import small_value
from ...dialects.mlir import ops
from ...graph import CONTROL, TOP, Function, Graph, GraphInfo, Problem, Signature
from ...graph.dtypes import LAYOUTS, UNKNOWN
from ...graph.naming import unused_name
from ...graph.node import ARGUMENT, RESULT
from ...graph.types import TensorType
from ...graph.values import FunctionRef, Tensor
from ...graph.wording import listed
from ..assembly import Assembly, Source
from ..faults import with_problems
from ..raw_values import dtype_named, exact_float, raw_tensor, tensor_header
from .ir import Dense, Module, Op, Region, Symbol, Value, is_function
from .structured import restructure

_PACKING = {
    "bool": "?", "float16": "H", "bfloat16": "H", "float32": "f", "float64": "d", "complex64": "2f",
    "complex128": "2d", "int8": "b", "int16": "h", "int32": "i", "int64": "q", "uint8": "B", "uint16": "H",
    "uint32": "I", "uint64": "Q",
}  # fmt: skip
_ENCLOSING = re.compile(r"^.*(?:while/(?:body|cond)|cond/branch_\d+_fun)/|(?:^|(?<=/))p?jit\([^/]*\)/")
_SIGNATURE = ("sym_name", "function_type", "arg_attrs", "res_attrs")
_BOOKKEEPING = ("operandSegmentSizes", "resultSegmentSizes")


class Origin(NamedTuple):
    """What a graph was read from, as its `info.model`."""

    attrs: dict[str, Any]
    """Of the module and its functions."""
    data: bytes = b""
    """Empty if the graph was put together from several dumps."""
    file_name: str = ""
    passes: tuple[str, ...] = ()


class _Function(NamedTuple):
    op: Op
    module: Module


def read_mlir(module: Module, info: GraphInfo, origin: Origin, updates: Sequence[Module] = ()) -> Graph:
    """The functions in `updates` replace those of the same name. No module is changed."""
    reader = _Reader(_own_copy(module), [_own_copy(each) for each in updates])
    faults = dict.fromkeys(each.fault for each in (module, *updates) if each.fault)
    problems = [
        Problem("warning", "mlir-invalid", f"It was read without its dialects, since MLIR says: {fault}.")
        for fault in faults
    ]
    if names := reader.unstructured:
        text = f"A region of several blocks is shown as one node, with no loops or branches: {listed(names)}."
        problems.append(Problem("warning", "mlir-several-blocks", text))
    if names := list(reader.other_control):
        text = f"These ops are shown with their regions, but not as loops or branches: {listed(names)}."
        problems.append(Problem("note", "mlir-other-control", text))
    info = replace(
        with_problems(info, *problems),
        format="MLIR",
        dialect="mlir",
        model=origin._replace(attrs=reader.attrs),
        signatures=reader.signatures,
    )
    return reader.assembly.finish(info)


def _own_copy(module: Module) -> Module:
    def copied(region: Region) -> Region:
        inner = [replace(op, attrs=dict(op.attrs)) for op in region.ops]
        return Region(list(region.arguments), inner, list(region.results), region.is_empty)

    module = copy.copy(module)
    module.regions, module.values = list(map(copied, module.regions)), list(module.values)
    restructure(module)
    return module


class _Reader:
    def __init__(self, module: Module, updates: list[Module]) -> None:
        self.assembly = Assembly()
        self.unstructured: list[str] = []
        self.other_control: dict[str, None] = {}
        self.signatures: tuple[Signature, ...] = ()
        self.attrs = {f"module's {k}": v for k, v in _flat(module.attrs).items() if k != "sym_name"}
        self.pending: list[tuple[_Body, Region, list[int], Op | None]] = []
        self.free: dict[int, dict[int, None]] = {}
        self.region_names: dict[int, str] = {}
        self.owners: dict[str, int] = {}

        loose, functions = _symbols(module)
        for update in updates:
            functions |= {name: each for name, each in _symbols(update)[1].items() if _has_body(each)}
        functions = {name: each for name, each in functions.items() if _has_body(each)}
        self.taken = {op.name: 0 for each in (module, *updates) for r in each.regions for op in r.ops} | {
            TOP: 0
        }
        entry = _entry(functions)
        self.callees = {name: unused_name(name, self.taken) for name in functions if name != entry}

        top = _Body(self, module, TOP)
        top.add_ops(loose)
        for name, (op, home) in functions.items():
            body = (
                _Body(self, home, TOP, top.names) if name == entry else _Body(self, home, self.callees[name])
            )
            self.pending.append((body, home.regions[op.regions[0]], [], op))
            flat = _flat({key: value for key, value in op.attrs.items() if key not in _SIGNATURE})
            self.attrs |= {f"{key} of @{name}": v for key, v in flat.items() if key != "sym_visibility"}
        for body, region, captured, function in self.pending:
            body.add_region(region, captured, function)

    def captures(self, module: Module, regions: list[int]) -> list[int]:
        """The outer values that these regions read. Inner regions are worked out first."""
        free, stack = self.free, [module.regions[index] for index in regions]
        while stack:
            region = stack[-1]
            inner = [module.regions[index] for op in region.ops for index in op.regions]
            if id(region) not in free and (waiting := [each for each in inner if id(each) not in free]):
                stack += waiting
            elif id(stack.pop()) not in free:
                own = {*region.arguments, *(value for op in region.ops for value in op.results)}
                read = [value for op in region.ops for value in op.operands]
                read += [value for each in inner for value in free[id(each)]]
                free[id(region)] = dict.fromkeys(v for v in (*read, *region.results) if v not in own)
        return list(dict.fromkeys(value for index in regions for value in free[id(module.regions[index])]))


def _symbols(module: Module) -> tuple[list[Op], dict[str, _Function]]:
    """The ops outside functions, and the functions by name. Those of an inner module are taken out of it."""
    loose: list[Op] = []
    functions: dict[str, _Function] = {}
    tables, taken = [module.regions[0]], {}
    for table in tables:
        for op in table.ops:
            if is_function(op):
                name = unused_name(op.attrs["sym_name"], taken)
                if name != op.attrs["sym_name"]:
                    _rename_uses(module, table, op.attrs["sym_name"], name)
                functions[name] = _Function(op, module)
        for op in (op for op in table.ops if not is_function(op)):
            if op.name.endswith(".module") and len(op.regions) == 1:
                tables.append(module.regions[op.regions[0]])
            else:
                loose.append(op)
    return loose, functions


def _rename_uses(module: Module, table: Region, old: str, new: str) -> None:
    for region in module.regions_under(
        [index for op in table.ops if is_function(op) for index in op.regions]
    ):
        for op in region.ops:
            op.attrs |= {key: Symbol(new) for key, value in op.attrs.items() if value == Symbol(old)}


def _has_body(function: _Function) -> bool:
    return not function.module.regions[function.op.regions[0]].is_empty


def _entry(functions: dict[str, _Function]) -> str | None:
    """`main`, or else the first public function. One that is called must stay in the library."""
    values = (
        value
        for op, module in functions.values()
        for region in module.regions_under(op.regions)
        for inner in region.ops
        for value in inner.attrs.values()
    )
    named = (each for value in values for each in (value if type(value) is tuple else (value,)))
    called = {each.name for each in named if isinstance(each, Symbol)}
    return min(
        (name for name in functions if name not in called),
        key=lambda name: (name != "main", functions[name].op.attrs.get("sym_visibility") == "private"),
        default=None,
    )


class _Body:
    def __init__(
        self, reader: _Reader, module: Module, name: str, names: dict[str, int] | None = None
    ) -> None:
        self.reader, self.module, self.function = reader, module, name
        self.names = {} if names is None else names
        self.sources: dict[int, Source] = {}

    def add(
        self, key: Any, stem: str, op: str, sources: Iterable[Source], attrs: Any, values: list[Value]
    ) -> int:
        name, types = unused_name(stem, self.names), tuple(value.type for value in values)
        return self.reader.assembly.add(key, name, op, sources, attrs, self.function, types=types)

    def source(self, value: int) -> Source:
        return self.sources.get(value, (f"%{value}", 0))

    def add_region(self, region: Region, captured: list[int], function: Op | None) -> None:
        """`function` is the op that defines it, if it is no op's region."""
        arguments, results, values = [], [], self.module.values
        for at, index in enumerate((*region.arguments, *captured)):
            attrs = _declared(values[index], function, "arg_attrs", at, self.function)
            stem = _plain_name(attrs.pop("jax.arg_info", "")) or _plain_name(values[index].name) or f"arg{at}"
            attrs |= {ops.CAPTURED: True} if at >= len(region.arguments) else {}
            self.sources[index] = ((ARGUMENT, at), 0)
            arguments.append(self.add((ARGUMENT, at), stem, ARGUMENT, (), attrs, [values[index]]))
        self.add_ops(region.ops)
        for at, index in enumerate(region.results):
            attrs = _declared(values[index], function, "res_attrs", at, self.function)
            given = _plain_name(attrs.pop("jax.result_info", ""))
            attrs["name"] = stem = (
                given if re.search(r"[A-Za-z]", given.removeprefix("result")) else f"result{at}"
            )
            results.append(self.add((RESULT, at), stem, RESULT, [self.source(index)], attrs, [values[index]]))
        if self.function != TOP:
            self.reader.assembly.functions[self.function] = Function(
                self.function, (*arguments,), (*results,)
            )
        elif function:
            nodes = self.reader.assembly.nodes
            sides = ({nodes[each].name: nodes[each].name for each in side} for side in (arguments, results))
            self.reader.signatures = (Signature(function.attrs["sym_name"], *sides),)

    def add_ops(self, body: list[Op]) -> None:
        """Ops that may touch memory or the outside world keep their order, by control edges."""
        self.sources |= {value: (id(op), port) for op in body for port, value in enumerate(op.results)}
        previous: list[Source] = []
        for op in body:
            captured = self.reader.captures(self.module, op.regions) if op.regions else []
            sources = [self.source(value) for value in (*op.operands, *captured)]
            if self.is_ordered(op, captured):
                read = {key for key, _ in sources}
                sources += (each for each in previous if each[0] not in read)
                previous = [(id(op), CONTROL)]
            self.add_op(op, sources, captured)

    def is_ordered(self, op: Op, captured: list[int]) -> bool:
        types = (self.module.values[value].text for value in (*op.operands, *captured))
        if op.attrs.get("has_side_effect") is True or op.name in ops.ACTIONS:
            return True
        return op.name not in ops.VIEWS and any(text.startswith(("memref<", "!llvm.ptr")) for text in types)

    def add_op(self, op: Op, sources: list[Source], captured: list[int]) -> None:
        reader, values = self.reader, [self.module.values[each] for each in op.results]
        attrs = {k: _plain(v, reader.callees) for k, v in op.attrs.items()}
        attrs |= {f"_{key}": attrs.pop(key) for key in _BOOKKEEPING if key in attrs}
        if op.name in ops.CONSTANTS and values:
            _as_constant(op, attrs, values[0])
        if values and not (op.infers_types or op.name in ops.TYPED_BY_REGIONS or op.name in ops.CONSTANTS):
            attrs[ops.TYPE] = ", ".join(value.text for value in values)
        attrs |= {key: text for key, text in ((ops.SOURCE, op.source), (ops.PATH, op.path)) if text}
        short = op.name.rpartition(".")[2]
        stem = _scope(op.path) + (_plain_name(values[0].name) if values and values[0].name else short)
        if op.name in ops.CONSTANTS and stem.rpartition("/")[2] == short:
            stem = _constant_name(attrs.get("value"))
        if op.name == ops.BLOCKS:
            reader.unstructured.append(op.attrs["of"])
        if op.regions and ops.has_other_control(op.name, len(op.results)):
            reader.other_control[op.name] = None
        if op.name not in ops.TYPED_BY_REGIONS and (applied := self.only_op_of(op)):
            attrs["applies"] = applied
        else:
            attrs |= self.region_attrs(op, short, captured)
        self.add(id(op), stem or "op", op.name, sources, attrs, values)

    def only_op_of(self, op: Op) -> str:
        """A reducer that is just one op is written as MLIR writes it: `applies stablehlo.add`."""
        match [self.module.regions[index] for index in op.regions]:
            case [Region(arguments, [inner], results)] if arguments and not (inner.attrs or inner.regions):
                is_whole = (inner.operands, inner.results) == (arguments, results) and inner.infers_types
                return inner.name if is_whole else ""
        return ""

    def region_attrs(self, op: Op, name: str, captured: list[int]) -> dict[str, Any]:
        reader, refs = self.reader, []
        roles = ops.region_roles(op.name, len(op.regions))
        name = unused_name(name, reader.owners) if roles else name
        for index, role in zip(op.regions, roles, strict=True):
            region = self.module.regions[index]
            if id(region) not in reader.region_names:
                function = reader.region_names[id(region)] = unused_name(f"{name}/{role}", reader.taken)
                reader.pending.append((_Body(reader, self.module, function), region, captured, None))
            refs.append(FunctionRef(reader.region_names[id(region)]))
        return {ops.BRANCHES: tuple(refs)} if op.name in ops.CASES else dict(zip(roles, refs, strict=True))


def _declared(value: Value, function: Op | None, side: str, at: int, body: str) -> dict[str, Any]:
    """The attributes of an argument or a result."""
    attrs: dict[str, Any] = {"T": value.type.dtype if isinstance(value.type, TensorType) else UNKNOWN}
    if function:
        each = function.attrs.get(side)
        given = each[at] if type(each) is tuple and at < len(each) else None
        attrs |= _flat(given) if isinstance(given, dict) else {}
        attrs |= {"position": at} if body == TOP else {}  # Callers go by it, and not by names.
        attrs |= {} if value.is_exact and body == TOP else {ops.TYPE: value.text}
    return attrs


def _as_constant(op: Op, attrs: dict[str, Any], result: Value) -> None:
    """`value` becomes a tensor. It stays text only where the file leaves the elements out."""
    value, held = op.attrs.get("value"), result.type
    dtype = str(held.dtype) if isinstance(held, TensorType) and held.dims == () else ""
    if isinstance(value, int | float) and dtype in _PACKING and not dtype.endswith("float16"):
        with suppress(struct.error, OverflowError):
            attrs["value"] = _tensor(Dense(dtype, (), struct.pack(f"<{_PACKING[dtype]}", value), True))
    is_left_out = isinstance(value, str) and value.startswith("dense_resource")
    if not (is_left_out or isinstance(attrs.get("value"), Tensor)):
        attrs["literal"], attrs[ops.TYPE] = attrs.pop("value", None), result.text


def _constant_name(value: Any) -> str:
    """Passes hoist and merge constants, so their numbers and scopes would pair the wrong ones."""
    if isinstance(value, Tensor) and value.shape.dims == () and (number := small_value(value)) is not None:
        return f"constant_{value.dtype}_{number}"
    return "constant"


def _plain(value: Any, callees: dict[str, str]) -> Any:
    match value:
        case Dense():
            return _tensor(value)
        case Symbol(name):
            return FunctionRef(callees[name]) if name in callees else f"@{name}"
        case float():
            return exact_float(value)
        case tuple():
            items = tuple(_plain(each, callees) for each in value)
            is_mixed = len({isinstance(each, FunctionRef) for each in items}) > 1
            return tuple(_plain(each, {}) for each in value) if is_mixed else items
        case dict():
            return {key: _plain(each, {}) for key, each in value.items()}
    return value


def _flat(attrs: dict[str, Any]) -> dict[str, Any]:
    return _plain(attrs, {})


def _tensor(dense: Dense) -> Tensor:
    dtype = dtype_named(dense.dtype)
    if not dense.is_splat:
        return raw_tensor(dtype, dense.dims, dense.content)
    proto = tensor_header(dtype, dense.dims)
    numbers = struct.unpack(f"<{_PACKING[dense.dtype]}", dense.content)
    getattr(proto, LAYOUTS[dense.dtype][1]).extend(numbers)
    return Tensor(proto)


def _scope(path: str) -> str:
    """The scopes in a location's name, less those that only repeat the enclosing functions and loops."""
    scope = _ENCLOSING.sub("", path[:500]).rpartition("/")[0]
    return f"{scope}/" if scope else ""


def _plain_name(name: Any) -> str:
    """JAX's `params['w']` is `params.w`."""
    return re.sub(r"[^\w$-]+", ".", name[:200]).strip(".") if isinstance(name, str) else ""
