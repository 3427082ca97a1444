"""Parses MLIR and runs its passes with jaxlib's bindings. All of this runs in the worker process."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir._mlir_libs import _chlo, _jax_mlir_ext, _mlirHlo, _mosaic_gpu_ext, _sdy, _stablehlo
from ml_dtypes import bfloat16

from ...dialects.mlir.ops import BLOCKS
from ...graph import PasslensError
from ...graph.types import UNKNOWN_TYPE, TensorType, TokenType, TupleType, Type
from ..raw_values import dtype_named
from .ir import BYTECODE_MAGIC, Dense, Module, Op, Region, Symbol, Value, is_function

_THIS_FILE = "-"
_DEEPEST_VALUE = 32
_LONGEST_TEXT = 20_000
_DTYPES = {
    "i1": "bool", "index": "int64", "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64",
    "complex<f32>": "complex64", "complex<f64>": "complex128", "f8E5M2": "float8_e5m2",
    "f8E4M3FN": "float8_e4m3fn", "f8E4M3FNUZ": "float8_e4m3fnuz", "f8E5M2FNUZ": "float8_e5m2fnuz",
    "f8E4M3B11FNUZ": "float8_e4m3b11fnuz",
    **{f"i{bits}": f"int{bits}" for bits in (2, 4, 8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (2, 4, 8, 16, 32, 64)},
}  # fmt: skip
_DECODED = re.compile(r"bool|b?float(16|32|64)|complex\d+|u?int(8|16|32|64)")
_RETURNS = re.compile(
    r".*\.(\w*return|yield|fetch|output|terminator)(_v\d+)?|scf\.(condition|reduce)", re.IGNORECASE
)
_ENUM = re.compile(r"#\w+<\w+ (\w+)>")
_RESULT_NAME = re.compile(rb"%([\w$.-]+)(?::\d+)?\s*=\s*$")
_ARGUMENT_NAME = re.compile(rb"%([\w$.-]+)")
_PRINTED_NAME = re.compile(r"(\d+|arg\d+|iterArg|c-?\d*(_i\d+)?|cst|true|false|in|out)(_\d+)*")
_GENERIC_OP = re.compile(
    r'^ *(?:%[^"\n]*= )?"(?:[^"\\\n]|\\.)*+"\([^)\n]*\)(?:\[[^\]\n]*\])?(.*)', re.MULTILINE
)
_COMPLEX = re.compile(r"<\{value = dense<([^<>]*)> : tensor<((?:\d+x)*)complex<f(32|64)>>\}> :")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}]')


class Rejected(PasslensError):
    """Its arguments are MLIR's message, and the line that it is about or 0."""


def parse(data: bytes, file_name: str, passes: tuple[str, ...] = ()) -> Module:
    """`file_name` stands for `data` itself in source locations. Each of `passes` is a pipeline of one."""
    try:
        module, fault = _parsed(data, _context()), ""
    except Rejected as error:
        if passes:
            raise
        try:  # MLIR prints what does not verify in generic form, which can be read with no dialect loaded.
            module, fault = _parsed(data, _context(has_dialects=False)), error.args[0]
        except Rejected:
            raise error from None
    with module.context:
        for each in passes:
            _run(each, module)
        return _Walk(data, file_name).module(module.operation, fault)


def _context(has_dialects: bool = True) -> Any:
    """A new one each time, since a context never frees a constant."""
    context = ir.Context()
    context.enable_multithreading(False)
    context.allow_unregistered_dialects = True
    if has_dialects:
        context.append_dialect_registry(_upstream_dialects())
        context.load_all_available_dialects()
        for library in (_stablehlo, _chlo, _sdy):
            library.register_dialect(context)
        _mlirHlo.register_mhlo_dialect(context)
        _mosaic_gpu_ext.register_inliner_extensions(context)  # Without it, `inline` silently does nothing.
    return context


@cache
def _upstream_dialects() -> Any:
    registry = ir.DialectRegistry()
    _jax_mlir_ext.register_dialects(registry)
    _stablehlo.register_stablehlo_passes()
    _mlirHlo.register_mhlo_passes()
    return registry


def _parsed(data: bytes, context: Any) -> Any:
    try:
        module = ir.Module.parse(data, context)
    except ir.MLIRError as error:
        raise _rejection(error) from None
    if (
        data.startswith(BYTECODE_MAGIC) and b"StableHLO_v" in data[:32]
    ):  # Its ops are in the versioned dialect.
        return _stablehlo.deserialize_portable_artifact(context, data)
    return module


def _rejection(error: Any) -> Rejected:
    for each in error.error_diagnostics:
        line = re.match(r'loc\("-":(\d+)', str(each.location))
        return Rejected(each.message.strip(), int(line[1]) if line else 0)
    return Rejected(error.message, 0)


def _run(pipeline: str, module: Any) -> None:
    """As mlir-opt does, this nests a pass that only runs on functions."""
    try:
        try:
            manager = passmanager.PassManager.parse(f"builtin.module({pipeline})")
        except ValueError as error:
            if "restricted to 'func.func'" not in str(error):
                raise
            manager = passmanager.PassManager.parse(f"builtin.module(func.func({pipeline}))")
        manager.run(module.operation)
    except ir.MLIRError as error:
        raise _rejection(error) from None
    except ValueError as error:
        raise Rejected(re.sub(r"^\S*: error: ", "", str(error).strip().splitlines()[0]), 0) from None


class _Walk:
    def __init__(self, data: bytes, file_name: str) -> None:
        is_clear = not data.startswith(BYTECODE_MAGIC) and b'"-":' not in data  # Or "-" is an earlier text.
        self.lines, self.file_name = (data.split(b"\n"), file_name) if is_clear else ([], "")
        self.found = Module()
        self.ids: dict[Any, int] = {}
        self.types: dict[Any, Value] = {}
        self.infers_types: dict[str, bool] = {}
        self.properties: dict[Any, str] = {}
        self.pending: list[tuple[Any, Any]] = []

    def module(self, top: Any, fault: str) -> Module:
        found = self.found
        self.properties = _unregistered_properties(top)
        found.attrs, found.fault = self.op(top).attrs, fault
        for region, owner in self.pending:
            blocks = list(region.blocks)
            if len(blocks) > 1:
                found.regions.append(self.several_blocks(region, blocks, owner))
            else:
                found.regions.append(self.block(blocks[0]) if blocks else Region(is_empty=True))
        found.declarations = "\n".join(
            each.operation.get_asm(use_local_scope=True, large_elements_limit=16, assume_verified=True)
            for each, op in zip(top.regions[0].blocks[0], found.regions[0].ops, strict=False)
            if "sym_name" in op.attrs and not is_function(op)
        )
        return found

    def block(self, block: Any) -> Region:
        region = Region(list(map(self.argument, block.arguments)), [self.op(op.operation) for op in block])
        last = region.ops[-1] if region.ops else None
        if last and not (last.results or last.regions) and _RETURNS.fullmatch(last.name):
            region.results = region.ops.pop().operands
        return region

    def several_blocks(self, region: Any, blocks: list[Any], owner: Any) -> Region:
        """One op stands for them all. It reads what they read, and has their text, so that a change shows."""
        inner = [op for block in blocks for each in block for op in _ops_under(each.operation)]
        nested = (block for op in inner for each in op.regions for block in each.blocks)
        defined = {value for block in (*blocks[1:], *nested) for value in block.arguments}
        defined.update(value for op in inner for value in op.results)
        arguments = list(map(self.argument, blocks[0].arguments))
        read = dict.fromkeys(self.id(value) for op in inner for value in op.operands if value not in defined)
        ends = (op.operation for block in blocks for op in block if _RETURNS.fullmatch(op.operation.name))
        returned = next((list(op.operands) for op in ends), [])
        results = [self.found.new_value(self.typed(value.type)) for value in returned]
        text = _bounded(owner.get_asm(use_local_scope=True, assume_verified=True))
        attrs = {"count": len(blocks), "of": self.title(owner), "_text": text}
        op = Op(BLOCKS, list(read), results, attrs, source=self.location(owner.location)[0])
        return Region(arguments, [op], results)

    def title(self, op: Any) -> str:
        symbol = self.attributes(op).get("sym_name")
        return f"{op.name} @{symbol}" if symbol else op.name

    def op(self, op: Any) -> Op:
        name, location, first = op.name, op.location, len(self.pending)
        self.pending += ((region, op) for region in op.regions)
        if name not in self.infers_types:
            self.infers_types[name] = _infers_types(op)
        results = list(map(self.id, op.results))
        if results and (place := self.place(location)):
            self.name(results[0], _RESULT_NAME.search(place[0][max(0, place[1] - 200) : place[1]]))
        operands, regions = list(map(self.id, op.operands)), list(range(first, len(self.pending)))
        attrs, (source, path) = self.attributes(op), self.location(location)
        return Op(name, operands, results, attrs, regions, source, path, self.infers_types[name])

    def attributes(self, op: Any) -> dict[str, Any]:
        attrs = self.entries(op.attributes, op)
        if text := self.properties.get(op):
            attrs |= self.entries(ir.Attribute.parse(text), op) if text[0] == "{" else {"properties": text}
        return attrs

    def entries(self, stored: Any, op: Any) -> dict[str, Any]:
        """The bindings will not hand over some attributes, such as complex constants, but they print them."""
        try:
            names = [each if isinstance(each, str) else each.name for each in stored]
            return {name: self.attribute(stored[name]) for name in names}
        except TypeError:
            printed = op.get_asm(print_generic_op_form=True, use_local_scope=True, skip_regions=True)
            text = _GENERIC_OP.findall(printed)[0].strip()
            dense = _complex_dense(text)
            return {"value": dense} if dense else {"attributes": _bounded(text)}

    def argument(self, value: Any) -> int:
        index, location = self.id(value), value.location
        if isinstance(location, ir.NameLoc):
            self.found.values[index] = self.found.values[index]._replace(name=location.name_str)
        elif place := self.place(location):
            self.name(index, _ARGUMENT_NAME.match(*place))
        return index

    def place(self, location: Any) -> tuple[bytes, int] | None:
        """The parser forgets the names of values, but says on which line and column it met them."""
        is_here = isinstance(location, ir.FileLineColLoc) and location.filename == _THIS_FILE
        if is_here and 0 < location.start_line <= len(self.lines):
            return self.lines[location.start_line - 1], max(0, location.start_col - 1)
        return None

    def name(self, index: int, match: re.Match[bytes] | None) -> None:
        if match and not _PRINTED_NAME.fullmatch(name := match[1].decode()):
            self.found.values[index] = self.found.values[index]._replace(name=name)

    def location(self, location: Any) -> tuple[str, str]:
        """The innermost line of source, and the name that a framework gave to the op."""
        names, pending = [], [location]
        for _ in range(4 * _DEEPEST_VALUE):
            each = pending.pop() if pending else None
            if isinstance(each, ir.FileLineColLoc):
                file = self.file_name if each.filename == _THIS_FILE else each.filename
                return f"{file}:{each.start_line}" if file else "", next(iter(names), "")
            if isinstance(each, ir.NameLoc):
                names += [] if each.name_str.endswith(":") else [each.name_str]
                pending.append(each.child_loc)
            elif isinstance(each, ir.CallSiteLoc):
                pending += (each.caller, each.callee)
            elif isinstance(each, ir.FusedLoc):
                pending += reversed(each.locations)
            elif each is None:
                break
        return "", next(iter(names), "")

    def id(self, value: Any) -> int:
        if (index := self.ids.get(value)) is None:
            index = self.ids[value] = self.found.new_value(self.typed(value.type))
        return index

    def typed(self, mlir_type: Any) -> Value:
        if (value := self.types.get(mlir_type)) is None:
            found, text = _type(mlir_type), _bounded(str(mlir_type))
            is_plain = re.fullmatch(r"tensor<(?:[\d?*]+x)*(?!index)\w+>", text) is not None
            is_exact = is_plain and isinstance(found, TensorType) and bool(found.dtype)
            value = self.types[mlir_type] = Value(found, text, is_exact)
        return value

    def attribute(self, attr: Any, depth: int = 0) -> Any:
        """What has no counterpart among plain values stays as MLIR's text."""
        match attr:
            case ir.StringAttr():
                return attr.value_bytes.decode(errors="surrogateescape")
            case ir.BoolAttr():
                return attr.value
            case ir.IntegerAttr() | ir.FloatAttr():
                return _number(attr)
            case ir.UnitAttr():
                return True
            case ir.FlatSymbolRefAttr():
                return Symbol(attr.value)
            case ir.DenseI64ArrayAttr() | ir.DenseI32ArrayAttr() | ir.DenseBoolArrayAttr():
                return tuple(attr)
            case ir.ArrayAttr() if depth < _DEEPEST_VALUE:
                return tuple(self.attribute(each, depth + 1) for each in attr)
            case ir.DictAttr() if depth < _DEEPEST_VALUE:
                return {each.name: self.attribute(each.attr, depth + 1) for each in attr}
            case ir.DenseElementsAttr() if dense := _dense(attr):
                return dense
        text = str(attr)
        return enum[1] if (enum := _ENUM.fullmatch(text)) else _bounded(text)


def _number(attr: Any) -> int | float | str:
    if isinstance(attr, ir.FloatAttr):
        # The shortest decimal that is the same float32: 0.1, not 0.10000000149.
        return float(str(np.float32(attr.value))) if str(attr.type) == "f32" else attr.value
    return int(text) if len(text := str(attr).partition(" ")[0]) < 40 else _bounded(text)


def _type(mlir_type: Any, depth: int = 0) -> Type:
    if isinstance(mlir_type, ir.TupleType) and depth < _DEEPEST_VALUE:
        return TupleType(tuple(_type(mlir_type.get_type(at), depth + 1) for at in range(mlir_type.num_types)))
    if isinstance(mlir_type, ir.ShapedType):
        dtype = dtype_named(_DTYPES.get(str(mlir_type.element_type), ""))
        dims = tuple(None if size < 0 else size for size in mlir_type.shape) if mlir_type.has_rank else None
        return TensorType(dtype, dims)
    text = str(mlir_type)
    if text in _DTYPES:
        return TensorType(dtype_named(_DTYPES[text]), ())
    return TokenType() if text.endswith(".token") else UNKNOWN_TYPE


def _dense(attr: Any) -> Dense | None:
    dtype, dims = _DTYPES.get(str(attr.type.element_type), ""), tuple(attr.type.shape)
    if not _DECODED.fullmatch(dtype):
        return None
    if dtype == "bfloat16":  # The bindings give no buffer of these.
        elements = str(attr).removeprefix("dense<").partition(">")[0]
        return Dense(dtype, dims, _printed_floats(elements, np.dtype(bfloat16)), attr.is_splat)
    try:
        array = np.asarray(memoryview(attr))
    except (BufferError, ValueError, TypeError, RuntimeError):
        return None
    if attr.is_splat and array.size:
        return Dense(dtype, dims, array[(0,) * array.ndim].tobytes(), is_splat=True)
    return Dense(dtype, dims, array.tobytes())


def _complex_dense(text: str) -> Dense | None:
    if not (match := _COMPLEX.match(text)):
        return None
    dims, width = tuple(map(int, re.findall(r"\d+", match[2]))), int(match[3]) // 8
    content = _printed_floats(match[1], np.dtype(f"<f{width}"))
    return Dense(f"complex{16 * width}", dims, content, len(content) == 2 * width)


def _printed_floats(elements: str, kind: np.dtype[Any]) -> bytes:
    """MLIR prints many elements as one string of bytes, and an infinity or a NaN as its bits."""
    if elements.startswith('"0x'):
        return bytes.fromhex(elements[3:-1])
    return b"".join(
        int(each, 16).to_bytes(kind.itemsize, "little")
        if each.startswith("0x")
        else np.array(float(each), kind).tobytes()
        for each in re.findall(r"[^\s,\[\]()]+", elements)
    )


def _bounded(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[:_LONGEST_TEXT]}… (SHA-256 {hashlib.sha256(text.encode()).hexdigest()})"


def _infers_types(op: Any) -> bool:
    try:
        ir.InferTypeOpInterface(op)
    except ValueError:
        return False
    return True


def _ops_under(top: Any) -> Iterator[Any]:
    """In the order in which they are printed."""
    pending = [top]
    while pending:
        yield (op := pending.pop())
        if len(op.regions):
            pending += reversed([each.operation for r in op.regions for block in r.blocks for each in block])


def _unregistered_properties(top: Any) -> dict[Any, str]:
    """The bindings hide the `<{...}>` of an op that they do not know, so it is cut from printed text."""
    ops, is_registered = list(_ops_under(top)), cache(top.context.is_registered_operation)
    if all(is_registered(op.name) for op in ops):
        return {}
    text = top.get_asm(print_generic_op_form=True, use_local_scope=True)
    found = {}
    for op, rest in zip(ops, _GENERIC_OP.findall(text), strict=True):
        if rest.startswith(" <") and not is_registered(op.name):
            found[op] = _braced(rest[2:]) if rest[2:3] == "{" else _bounded(rest)
    return found


def _braced(text: str) -> str:
    depth = 0
    for match in _STRING_OR_BRACE.finditer(text):
        depth += (match[0] == "{") - (match[0] == "}")
        if not depth:
            return text[: match.end()]
    return text
