"""Reads an HloModuleProto, and spells its fields as HLO text does, so that the two forms compare.

A field that has no spelling here is kept under its own name, as protobuf text.
"""

import math
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

from google.protobuf import text_encoding, text_format

from ...graph.schema import Proto
from ...graph.values import FunctionRef
from ..faults import Unreadable
from .module import Computation, Instruction, Module, StackFrames, location_attrs
from .shapes import DEEPEST_TUPLE, PACKING, Malformed, Shape, array_shape, packed, tensor_of, tuple_shape

_Attrs = dict[str, Any]

_STRUCTURE = {
    "name", "opcode", "shape", "id", "operand_ids", "control_predecessor_ids", "called_computation_ids",
    "metadata", "literal", "parameter_number", "tuple_index", "constrain_layout",
}  # fmt: skip
_RENAMED = {
    "fusion_kind": "kind", "comparison_direction": "direction", "gather_slice_sizes": "slice_sizes",
    "rng_algorithm": "algorithm", "custom_call_api_version": "api_version",
    "custom_call_schedule": "schedule",
}  # fmt: skip
_SPREAD = {
    "dot_dimension_numbers", "gather_dimension_numbers", "scatter_dimension_numbers", "cholesky_options",
    "triangular_solve_options",
}  # fmt: skip
"""Text lists the fields of these messages as attributes of their own."""
_UNPRINTED = {
    "feature_group_count": 1, "batch_group_count": 1, "api_version": "API_VERSION_ORIGINAL",
    "async_execution_thread": "main",
}  # fmt: skip
_ALWAYS_PRINTED: dict[str, _Attrs] = {
    **{op: {"dimensions": ()} for op in ("broadcast", "reduce", "transpose", "reverse")},
    "dot": {"lhs_contracting_dims": (), "rhs_contracting_dims": ()},
    "gather": {"offset_dims": (), "collapsed_slice_dims": (), "start_index_map": (), "index_vector_dim": 0},
    "scatter": {
        "update_window_dims": (), "inserted_window_dims": (), "scatter_dims_to_operand_dims": (),
        "index_vector_dim": 0,
    },
    "topk": {"largest": False},
    "rng-bit-generator": {"algorithm": "rng_default"},
    "fft": {"fft_type": "FFT"},
}  # fmt: skip
_CALLED = {
    "while": ("body", "condition"),
    "select-and-scatter": ("select", "scatter"),
    "fusion": ("calls",),
    "async-start": ("calls",),
}
_ID_IN_COMPUTATION = 2**32 - 1
"""Newer versions of XLA put the computation's id in the upper half of some ids."""


def module_of(proto: Proto) -> Module:
    names = {each.id: each.name for each in proto.computations}
    entry = names.get(proto.entry_computation_id, proto.entry_computation_name)
    if len({*names.values()} - {""}) < len(proto.computations):
        raise Unreadable("is an HLO module whose computations do not each have a name and an id of their own")
    if entry not in names.values() or not all(each.instructions for each in proto.computations):
        raise Unreadable("is an HLO module with no entry computation, or an empty one; it may be cut off")
    try:
        computations = [_computation(each, names) for each in proto.computations]
        program, attrs = proto.host_program_shape, {}
        if proto.HasField("host_program_shape"):
            parameters = tuple_shape([_shape(each) for each in program.parameters])
            attrs["entry_computation_layout"] = f"{{{parameters.text}->{_shape(program.result).text}}}"
    except Malformed as fault:
        raise Unreadable(f"is not valid HLO: {fault}") from None
    if proto.input_output_alias.entries:
        attrs["input_output_alias"] = _as_text(proto.input_output_alias)
    return Module(proto.name, attrs, computations, entry, _stack_frames(proto.stack_frame_index))


def _stack_frames(index: Proto) -> StackFrames:
    return StackFrames(
        dict(enumerate(index.file_names, 1)),
        dict(enumerate(index.function_names, 1)),
        dict(enumerate(((at.file_name_id, at.function_name_id, at.line) for at in index.file_locations), 1)),
        dict(enumerate(((each.file_location_id, each.parent_frame_id) for each in index.stack_frames), 1)),
    )


def _computation(proto: Proto, computations: dict[int, str]) -> Computation:
    by_id = {each.id & _ID_IN_COMPUTATION: each for each in proto.instructions}

    def named(ids: Iterable[int]) -> tuple[str, ...]:
        found = ((by_id.get(each & _ID_IN_COMPUTATION), each) for each in ids)
        return tuple(f"id {number}" if each is None else each.name for each, number in found)

    instructions = []
    for each in proto.instructions:
        shape = _shape(each.shape)
        called = [FunctionRef(computations.get(at, f"id {at}")) for at in each.called_computation_ids]
        first = by_id.get(each.operand_ids[0] & _ID_IN_COMPUTATION) if each.operand_ids else None
        element = "" if first is None else _element(first.shape)
        instructions.append(
            Instruction(
                each.name,
                each.opcode,
                shape,
                named(each.operand_ids),
                _attrs(each, shape, element) | _called(each.opcode, called, element),
                named(each.control_predecessor_ids),
                each.metadata.stack_frame_id,
                is_root=not (each.id ^ proto.root_id) & _ID_IN_COMPUTATION,
                made={},
            )
        )
    return Computation(proto.name, instructions)


def _called(opcode: str, called: list[FunctionRef], operand_element: str) -> _Attrs:
    keys = _CALLED.get(opcode, () if opcode in ("conditional", "custom-call") else ("to_apply",))
    if opcode == "conditional" and operand_element == "pred":
        keys = ("true_computation", "false_computation")
    if len(keys) == len(called) or not called:
        return dict(zip(keys, called, strict=False))
    return {"branch_computations" if opcode == "conditional" else "called_computations": tuple(called)}


def _attrs(proto: Proto, shape: Shape, operand_element: str) -> _Attrs:
    attrs = dict(_ALWAYS_PRINTED.get(proto.opcode, {}))
    for field, value in proto.ListFields():
        if field.name in _SPREAD:
            attrs |= {f.name.replace("_dimensions", "_dims"): _plain(f, v) for f, v in value.ListFields()}
        elif field.name in _SPELLED:
            key, spell = _SPELLED[field.name]
            attrs[key] = spell(value)
        elif field.name not in _STRUCTURE:
            attrs[_RENAMED.get(field.name, field.name)] = _plain(field, value)
    match proto.opcode:
        case "parameter":
            attrs["parameter"] = proto.parameter_number
        case "get-tuple-element":
            attrs["index"] = proto.tuple_index
        case "constant":
            attrs |= (
                _literal(proto.literal, shape)
                if proto.HasField("literal")
                else {"value": "left out of the file"}
            )
        case "iota":
            attrs["iota_dimension"] = next(iter(attrs.pop("dimensions", ())), 0)
        case "compare":
            usual = {"s": "SIGNED", "u": "UNSIGNED", "p": "UNSIGNED"}.get(operand_element[:1], "FLOAT")
            if (kind := attrs.pop("comparison_type", usual)) != usual:
                attrs["type"] = kind
        case "rng" | "rng-bit-generator":
            attrs |= {key: str(attrs[key]).lower() for key in ("algorithm", "distribution") if key in attrs}
    if proto.opcode != "constant" and proto.HasField("literal"):
        attrs["literal"] = _as_text(proto.literal)
    printed = {key: value for key, value in attrs.items() if value != _UNPRINTED.get(key, "")}
    return printed | location_attrs({f.name: _plain(f, value) for f, value in proto.metadata.ListFields()})


def _plain(field: Proto, value: Any) -> Any:
    def one(item: Any) -> Any:
        if field.message_type:
            return _as_text(item)
        if field.enum_type:
            return _enum_name(field.enum_type, item)
        if isinstance(item, float):
            return f"{item:g}"
        return item.decode(errors="backslashreplace") if isinstance(item, bytes) else item

    is_list = hasattr(value, "extend")
    return tuple(map(one, value)) if is_list else one(value)


def _as_text(proto: Proto) -> str:
    return text_format.MessageToString(proto, as_one_line=True)


def _enum_name(enum: Proto, number: int) -> str:
    return known.name if (known := enum.values_by_number.get(number)) else f"unknown{abs(number)}"


def _named(proto: Proto, field: str, number: int) -> str:
    return _enum_name(proto.DESCRIPTOR.fields_by_name[field].enum_type, number).lower()


def _element(shape: Proto) -> str:
    return _named(shape, "element_type", shape.element_type).removesuffix("_type")


def _joined(items: Iterable[Any], separator: str = ",") -> str:
    return separator.join(map(str, items))


def _shape(proto: Proto, depth: int = 0) -> Shape:
    element = _element(proto)
    if element in ("tuple", "buffer"):
        if depth == DEEPEST_TUPLE:
            raise Malformed(f"tuples are nested past the limit of {DEEPEST_TUPLE} levels")
        items = [_shape(each, depth + 1) for each in proto.tuple_shapes]
        return (
            items[0]._replace(text=f"b({items[0].text})")
            if element == "buffer" and items
            else tuple_shape(items)
        )
    dynamic = {at for at, is_dynamic in enumerate(proto.is_dynamic_dimension) if is_dynamic}
    sizes = _joined(
        "?" if size < 0 else f"<={size}" if at in dynamic else size
        for at, size in enumerate(proto.dimensions)
    )
    layout = proto.layout
    details = "".join(f"({_joined(tile.dimensions)})" for tile in layout.tiles)
    details = f"T{details}" if details else ""
    details += f"E({layout.element_size_in_bits})" if layout.element_size_in_bits else ""
    details += f"S({layout.memory_space})" if layout.memory_space else ""
    order = _joined(layout.minor_to_major) + (f":{details}" if details else "")
    return array_shape(f"{element}[{sizes}]" + (f"{{{order}}}" if order else ""), element, sizes)


def _literal(proto: Proto, shape: Shape) -> _Attrs:
    tensor = None
    if shape.element in PACKING and len(proto.shape.dimensions) == len(getattr(shape.types[0], "dims", ())):
        stored = getattr(proto, f"{shape.element}s")
        content = stored if isinstance(stored, bytes) else packed(shape.element, list(stored))
        tensor = tensor_of(shape, _in_row_major_order(content, proto.shape))
    return {"value": tensor} if tensor else {"literal": _as_text(proto)}


def _in_row_major_order(content: bytes, shape: Proto) -> bytes:
    """A literal's elements are stored in the order of its layout."""
    sizes, order = list(shape.dimensions), list(shape.layout.minor_to_major)
    count = math.prod(sizes)
    is_usual = order == sorted(order, reverse=True) or sorted(order) != list(range(len(sizes)))
    if is_usual or min(sizes) <= 0 or not 0 < count <= len(content):
        return content
    width = stride = len(content) // count
    offsets = [range(0)] * len(sizes)
    for axis in order:
        offsets[axis] = range(0, stride * sizes[axis], stride)
        stride *= sizes[axis]
    return b"".join(content[start : start + width] for start in map(sum, product(*offsets)))


def _window(proto: Proto) -> str:
    axes = proto.dimensions
    parts = {
        "size": ([each.size for each in axes], None),
        "stride": ([each.stride for each in axes], 1),
        "pad": ([f"{each.padding_low}_{each.padding_high}" for each in axes], "0_0"),
        "lhs_dilate": ([each.base_dilation for each in axes], 1),
        "rhs_dilate": ([each.window_dilation for each in axes], 1),
        "rhs_reversal": ([int(each.window_reversal) for each in axes], 0),
    }
    shown = [f"{key}={_joined(values, 'x')}" for key, (values, usual) in parts.items() if {*values} - {usual}]
    return f"{{{' '.join(shown)}}}" if shown else ""


def _dim_labels(proto: Proto) -> str:
    def labels(side: str, **named: str) -> str:
        axes = {getattr(proto, f"{side}_{part}_dimension"): letter for letter, part in named.items()}
        axes |= {axis: str(at) for at, axis in enumerate(getattr(proto, f"{side}_spatial_dimensions"))}
        return "".join(axes[axis] for axis in sorted(axes))

    image, result = (labels(side, b="batch", f="feature") for side in ("input", "output"))
    return f"{image}_{labels('kernel', i='input_feature', o='output_feature')}->{result}"


def _slice(axes: Any) -> str:
    has_strides = any(each.stride != 1 for each in axes)
    spans = (f"[{each.start}:{each.limit}{f':{each.stride}' if has_strides else ''}]" for each in axes)
    return f"{{{_joined(spans, ', ')}}}"


def _padding(proto: Proto) -> str:
    count = 3 if any(each.interior_padding for each in proto.dimensions) else 2
    axes = (
        (each.edge_padding_low, each.edge_padding_high, each.interior_padding) for each in proto.dimensions
    )
    return "x".join(_joined(each[:count], "_") for each in axes)


def _iota(sizes: Any, reshaped: Any, order: Any) -> str:
    return f"[{_joined(sizes)}]<=[{_joined(reshaped)}]" + (f"T({_joined(order)})" if len(order) > 1 else "")


def _sharding(proto: Proto) -> str:
    kind, sizes = _named(proto, "type", proto.type), proto.tile_assignment_dimensions
    if proto.is_shard_group or proto.HasField("named_sharding"):
        kind = _as_text(proto)
    elif kind == "tuple":
        kind = _joined(map(_sharding, proto.tuple_shardings), ", ")
    elif kind == "maximal":
        kind = f"maximal device={_joined(proto.tile_assignment_devices)}"
    elif kind == "other":
        listed = f"[{_joined(sizes)}]{_joined(proto.tile_assignment_devices)}"
        iota = _iota(sizes, proto.iota_reshape_dims, proto.iota_transpose_perm)
        kind = f"devices={iota if proto.iota_reshape_dims else listed}"
        kind += " last_tile_dim_replicate" * proto.replicate_on_last_tile_dim
        if last := [_named(proto, "type", each) for each in proto.last_tile_dims]:
            kind += f" last_tile_dims={{{_joined(last, ', ')}}}"
    return f"{{{kind}}}"


def _groups(groups: Any) -> Any:
    return f"{{{_joined(f'{{{_joined(each.replica_ids)}}}' for each in groups)}}}" if groups else ()


def _iota_groups(proto: Proto) -> str:
    sizes = proto.num_replica_groups, proto.num_devices_per_group
    return _iota(sizes, proto.iota_reshape_dims, proto.iota_transpose_perm)


def _mesh_groups(proto: Proto) -> str:
    names = [each.name for each in proto.mesh.axes]
    is_plain = all(
        0 <= a.mesh_axis_index < len(names) and not a.HasField("sub_axis_info") for a in proto.axes
    )
    if not is_plain or proto.mesh.device_ids:
        return _as_text(proto)
    mesh = _joined(f"'{each.name}'={each.size}" for each in proto.mesh.axes)
    return f"mesh[{mesh}] {{{_joined(repr(names[each.mesh_axis_index]) for each in proto.axes)}}}"


def _precision(proto: Proto) -> str:
    if proto.algorithm:
        return _as_text(proto)
    names = (_named(proto, "operand_precision", each) for each in proto.operand_precision)
    return f"{{{_joined(names)}}}" if any(proto.operand_precision) else ""


def _frontend_attributes(proto: Proto) -> str:
    def quoted(text: str) -> str:
        is_bare = text.startswith("{") and text.endswith("}")
        return text if is_bare else f'"{text_encoding.CEscape(text.encode(), False)}"'

    pairs = [f"{key}={quoted(value)}" for key, value in sorted(proto.map.items())]
    return f"{{{_joined(pairs)}}}" if pairs else ""


def _aliasing(pairs: Any) -> str:
    ends = ((_joined(p.output_shape_index), p.operand_index, _joined(p.operand_shape_index)) for p in pairs)
    spelled = (f"{{{output}}}: ({operand}, {{{index}}})" for output, operand, index in ends)
    return f"{{{_joined(spelled, ', ')}}}"


_SPELLED: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "window": ("window", _window),
    "convolution_dimension_numbers": ("dim_labels", _dim_labels),
    "slice_dimensions": ("slice", _slice),
    "padding_config": ("padding", _padding),
    "sharding": ("sharding", _sharding),
    "replica_groups": ("replica_groups", _groups),
    "collective_device_list": (
        "replica_groups",
        lambda proto: _groups(proto.replica_groups) or _as_text(proto) or (),
    ),
    "iota_collective_device_list": ("replica_groups", _iota_groups),
    "mesh_axes_replica_group_list": ("replica_groups", _mesh_groups),
    "source_target_pairs": (
        "source_target_pairs",
        lambda pairs: f"{{{_joined(f'{{{each.source},{each.target}}}' for each in pairs)}}}",
    ),
    "parameter_replication": (
        "parameter_replication",
        lambda proto: f"{{{_joined(proto.replicated_at_leaf_buffers).lower()}}}",
    ),
    "precision_config": ("operand_precision", _precision),
    "frontend_attributes": ("frontend_attributes", _frontend_attributes),
    "output_operand_aliasing": ("output_to_operand_aliasing", _aliasing),
    "operand_shapes_with_layout": (
        "operand_layout_constraints",
        lambda shapes: f"{{{_joined((_shape(each).text for each in shapes), ', ')}}}",
    ),
}
