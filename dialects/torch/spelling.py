"""How PyTorch's ops read as code."""

from ...graph import Node
from ...graph.dtypes import UNKNOWN
from ...graph.spelling import NEGATIVE, NOT, SAME, Operand, Spelling, call, cast, infix, listed, subscript
from ...graph.wording import printable
from ..literals import attribute_literal
from . import ops

_HIDDEN_ATTRS = (ops.SOURCE, ops.MODULE, ops.OVERLOAD, ops.INPUTS)
_MOST_AXES = 8
_TO_THE_END = 2**63 - 1


def op_spelling(node: Node) -> Spelling:
    op, count = node.op, len(node.inputs)
    given = {name: value for name, value in node.attrs.items() if name not in _HIDDEN_ATTRS}
    if op in ops.INFIX and count == 2 and not given:
        return infix(ops.INFIX[op])
    if count == 1 and (spelling := _unary(node, set(given))):
        return spelling
    lists: dict[str, dict[int, Operand]] = {}
    items: list[tuple[str | Operand, ...] | str] = []
    labels = node.attr(ops.INPUTS, ())
    for slot in range(count):
        name, _, index = str(labels[slot] if slot < len(labels) else "").removesuffix("]").partition("[")
        if index.isdecimal():
            items += [] if name in lists else [name]
            lists.setdefault(name, {})[int(index)] = Operand(slot)
        else:
            items.append((Operand(slot),))
    parts = [_list(lists[each], given.pop(each, ())) if isinstance(each, str) else each for each in items]
    parts += [(f"{printable(name)}={attribute_literal(value)}",) for name, value in given.items()]
    joined = [part for each in parts for part in (", ", *each)][1:]
    return Spelling((f"{printable(op.removeprefix('aten.').removeprefix('higher_order.'))}(", *joined, ")"))


def _list(operands: dict[int, Operand], written: object) -> tuple[str | Operand, ...]:
    """A list with some values in it. The attribute of its name has the rest."""
    rest = dict(enumerate(printable(str(each)) for each in written)) if isinstance(written, tuple) else {}
    return listed("[", [item for _, item in sorted((rest | operands).items())], "]")


def _unary(node: Node, given: set[str]) -> Spelling | None:
    op, axis = node.op, node.attr("dim", 0)
    leading = ":, " * axis if 0 <= axis < _MOST_AXES else None
    if op in ("aten.neg", "operator.neg"):
        return NEGATIVE
    if op in ("aten.logical_not", "operator.not_", "torch.sym_not"):
        return NOT
    if op == "aten.sym_size" and given == {"dim"}:
        return Spelling((*SAME.parts, f".shape[{axis}]"))
    if op in ("aten.to", "aten._to_copy") and given == {"dtype"} and (dtype := node.attr("dtype", UNKNOWN)):
        return cast(str(dtype), keeps_value=str(dtype) in ("float32", "float64"))
    if op == "aten.select" and leading is not None and given == {"dim", "index"}:
        return subscript(f"{leading}{node.attr('index', 0)}")
    if op == "aten.slice" and leading is not None:
        start, end, step = node.attr("start", 0), node.attr("end", _TO_THE_END), node.attr("step", 1)
        return subscript(
            f"{leading}{start or ''}:{'' if end == _TO_THE_END else end}{f':{step}' * (step != 1)}"
        )
    return call("item", 1) if op == "aten._local_scalar_dense" else None
