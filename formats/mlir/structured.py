"""Brings `scf` and `affine` into equivalent forms that `graph/control.py` can describe.

| In the file | Becomes |
| --- | --- |
| A `for` that does not count from 0 in steps of 1 | A loop over the values of an added op, `loop.range` |
| `scf.index_switch`, `affine.if` | A branch on an added op, which computes the arm |
| An `scf.while` whose first region does more than test | That region once, then a loop over both regions |
"""

from typing import Any

from ...dialects.mlir.ops import ARM, COUNTS, PARALLEL_LOOPS, RANGE, ROTATED, WHILE_HEAD
from ...graph.dtypes import BOOL, INT64
from ...graph.types import TensorType
from .ir import Module, Op, Region, Value

_RANGE = Value(TensorType(INT64, (None,)), "tensor<?xindex>")
_INDEX, _TRUTH = Value(TensorType(INT64, ()), "index"), Value(TensorType(BOOL, ()), "i1")
_BOUNDS = ("lowerBoundMap", "upperBoundMap", "step", "staticLowerBound", "staticUpperBound", "staticStep")


def restructure(module: Module) -> None:
    ops = [op for region in module.regions for op in region.ops]
    constants = {
        op.results[0]: op.attrs.get("value") for op in ops if op.name == "arith.constant" and op.results
    }
    for region in module.regions:
        region.ops = [each for op in list(region.ops) for each in (*_ahead_of(op, module, constants), op)]


def _ahead_of(op: Op, module: Module, constants: dict[int, Any]) -> list[Op]:
    """Edits `op`, and gives the ops to put before it."""
    regions = [module.regions[index] for index in op.regions]
    match op.name, regions:
        case "scf.for", [_] if len(op.operands) >= 3:
            start, _, step = op.operands[:3]
            if constants.get(start) == 0 and constants.get(step) == 1 and "unsignedCmp" not in op.attrs:
                op.attrs[COUNTS] = True
                return []
            return [_hand_over(op, module, RANGE, 3, [_RANGE])]
        case "affine.for", [_]:
            return [_hand_over(op, module, RANGE, len(op.operands) - len(op.results), [_RANGE])]
        case name, [body] if name in PARALLEL_LOOPS and not op.results:
            return [_hand_over(op, module, RANGE, len(op.operands), [_RANGE] * len(body.arguments))]
        case "scf.index_switch", [_, *cases]:
            op.regions = [*op.regions[1:], op.regions[0]]  # The default comes last.
            if op.attrs.get("cases") != tuple(range(len(cases))):
                return [_hand_over(op, module, ARM, 1, [_INDEX])]
        case "affine.if", [_, _]:
            return [_hand_over(op, module, ARM, len(op.operands), [_TRUTH])]
        case "scf.while", [before, after] if before.results:
            if before.results[1:] != before.arguments:
                return [_rotate(op, module, before, after)]
            del before.results[1:]
    return []


def _hand_over(op: Op, module: Module, name: str, count: int, results: list[Value]) -> Op:
    """A new op takes the first `count` operands, and `op` reads its results instead."""
    moved = {key: op.attrs.pop(key) for key in (*_BOUNDS, "cases", "condition") if key in op.attrs}
    added = Op(
        name, op.operands[:count], list(map(module.new_value, results)), moved, [], op.source, "", True
    )
    op.operands = [*added.results, *op.operands[count:]]
    return added


def _rotate(loop: Op, module: Module, before: Region, after: Region) -> Op:
    """The loop then carries the condition, followed by the values that `scf.condition` passes on."""

    def head(operands: list[int]) -> Op:
        results = [module.new_value(module.values[each]) for each in before.results]
        return Op(WHILE_HEAD, operands, results, {}, loop.regions[:1], loop.source, "", True)

    first, again = head(loop.operands), head(after.results)
    after.arguments.insert(0, module.new_value(_TRUTH))
    after.ops.append(again)
    after.results, loop.operands, loop.regions = list(again.results), list(first.results), loop.regions[1:]
    loop.attrs[ROTATED] = True
    return first
