"""Expressions, as in Python: `/` gives a float, `//` and `%` round down, `and` and `or` stop early."""

import ast
from collections.abc import Callable, Sequence
from functools import reduce

from ...graph.dtypes import BOOL, FLOAT64, INT64, DType
from .desugar import WHOLE_NUMBER
from .emitter import TYPES, Emitter, widest
from .errors import Unsupported
from .scopes import Value
from .syntax import literal

_ARITHMETIC = {
    ast.Add: "AddV2",
    ast.Sub: "Sub",
    ast.Mult: "Mul",
    ast.Div: "RealDiv",
    ast.FloorDiv: "FloorDiv",
    ast.Mod: "FloorMod",
    ast.Pow: "Pow",
}
_COMPARISONS = {
    ast.Lt: "Less",
    ast.LtE: "LessEqual",
    ast.Gt: "Greater",
    ast.GtE: "GreaterEqual",
    ast.Eq: "Equal",
    ast.NotEq: "NotEqual",
}
_CHOSEN = "value#"


class Expressions(Emitter):
    def evaluate(self, node: ast.expr) -> Value:
        outer = self.place
        self.place = outer._replace(line=node.lineno)
        value = self._evaluate(node)
        self.place = outer
        return value

    def _evaluate(self, node: ast.expr) -> Value:
        match node:
            case _ if literal(node) is not None:
                return self.operands([node], BOOL)[0]
            case ast.Name(name):
                return self.access("ReadVariableOp", name) if name in self.variables else self.values[name]
            case ast.UnaryOp(ast.Not(), operand):
                return self.op("LogicalNot", self.condition(operand))
            case ast.UnaryOp(ast.USub(), operand):
                return self.op("Neg", *self.operands([operand], INT64))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.operands([operand], INT64)[0]
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return self.arithmetic(_ARITHMETIC[type(operator)], left, right)
            case ast.Compare(left, operators, rights) if all(
                type(each) in _COMPARISONS for each in operators
            ):
                return self.compare(left, [_COMPARISONS[type(each)] for each in operators], rights)
            case ast.BoolOp(operator, operands):
                return self.logic(operator, operands, self.evaluate)
            case ast.IfExp(test, body, orelse):
                return self.choose(
                    self.condition(test), lambda: self.evaluate(body), lambda: self.evaluate(orelse)
                )
            case ast.Call():
                return self.call(node)
            case ast.BinOp() | ast.UnaryOp() | ast.Compare():
                raise Unsupported(node, "the operators are + - * / // % ** < <= > >= == != and or not")
        raise Unsupported(node, "this is not in the subset, whose values are single ints, floats and bools")

    def operands(self, operands: Sequence[ast.expr | Value], least: DType) -> list[Value]:
        """Evaluate to one type. A literal is written in that type, and needs no Cast."""
        known = [
            self.evaluate(each) if isinstance(each, ast.expr) and literal(each) is None else each
            for each in operands
        ]
        dtypes = [
            each.dtype if isinstance(each, Value) else TYPES[type(literal(each)).__name__] for each in known
        ]
        dtype = widest(least, *dtypes)
        return [
            self.cast(each, dtype) if isinstance(each, Value) else self.number(each, dtype) for each in known
        ]

    def number(self, node: ast.expr, dtype: DType) -> Value:
        value = literal(node)
        if isinstance(value, int) and not -(2**63) <= value < 2**63:
            raise Unsupported(node, "this number does not fit in an int of 64 bits")
        return self.scope.constant(value, dtype, self.place)

    def arithmetic(self, op: str, left: ast.expr, right: ast.expr) -> Value:
        gives_float = op == "RealDiv" or (op == "Pow" and (literal(right) or 0) < 0)
        x, y = self.operands([left, right], FLOAT64 if gives_float else INT64)
        if op == "FloorDiv" and x.dtype == FLOAT64:
            # FloorDiv floors the rounded quotient, so that 1 // 0.1 would be 10, where Python has 9.
            return self.op("Round", self.op("RealDiv", self.op("Sub", x, self.op("FloorMod", x, y)), y))
        return self.op(op, x, y)

    def compare(self, left: ast.expr | Value, ops: list[str], rights: list[ast.expr]) -> Value:
        """In `a < b < c`, b is evaluated once, and c only if a < b."""
        pair = self.operands([left, rights[0]], BOOL if ops[0] in ("Equal", "NotEqual") else INT64)
        holds = self.op(ops[0], *pair, result=BOOL)
        if len(ops) == 1:
            return holds
        return self.short_circuit(True, holds, rights[1:], lambda: self.compare(pair[1], ops[1:], rights[1:]))

    def condition(self, node: ast.expr) -> Value:
        """Whether Python would take `node` for true."""
        if isinstance(node, ast.BoolOp):
            return self.logic(node.op, node.values, self.condition)
        return self.truth(self.evaluate(node))

    def truth(self, value: Value) -> Value:
        if value.dtype == BOOL:
            return value
        return self.op("NotEqual", value, self.scope.constant(0, value.dtype, self.place), result=BOOL)

    def logic(
        self, operator: ast.boolop, operands: list[ast.expr], evaluate: Callable[[ast.expr], Value]
    ) -> Value:
        value = evaluate(operands[0])
        for operand in operands[1:]:
            is_and = isinstance(operator, ast.And)
            value = self.short_circuit(is_and, value, [operand], lambda right=operand: evaluate(right))
        return value

    def short_circuit(
        self, is_and: bool, left: Value, rest: list[ast.expr], right: Callable[[], Value]
    ) -> Value:
        """One logical op, if nobody could tell that the right side ran; otherwise a conditional."""
        if left.dtype == BOOL and not any(map(_can_fail, rest)):
            value = right()
            if value.dtype == BOOL:
                return self.op("LogicalAnd" if is_and else "LogicalOr", left, value)
            right = lambda: value  # noqa: E731
        keep = lambda: left  # noqa: E731
        return self.choose(self.truth(left), *((right, keep) if is_and else (keep, right)))

    def choose(self, predicate: Value, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        def giving(value: Callable[[], Value]) -> Callable[[], None]:
            return lambda: self.values.update({_CHOSEN: value()})

        self.branch(predicate, giving(then), giving(otherwise), [_CHOSEN])
        return self.values.pop(_CHOSEN)

    def call(self, node: ast.Call) -> Value:
        name = node.func.id if isinstance(node.func, ast.Name) and not node.keywords else ""
        if name in self.values or name in self.variables:
            raise Unsupported(node, f"`{name}` is a value here, so it cannot be called")
        match name, node.args:
            case "abs", [operand]:
                return self.op("Abs", *self.operands([operand], INT64))
            case "min" | "max", [_, _, *_]:
                op = "Minimum" if name == "min" else "Maximum"
                return reduce(lambda x, y: self.op(op, x, y), self.operands(node.args, INT64))
            case "bool", [operand]:
                return self.condition(operand)
            case "int" | "float", [operand]:
                return self.cast(self.evaluate(operand), TYPES[name])
            case _, [operand] if name == WHOLE_NUMBER:
                (value,) = self.operands([operand], INT64)
                if value.dtype == FLOAT64:
                    raise Unsupported(operand, "`range` needs an int, and this can be a float")
                return value
        raise Unsupported(
            node, "the functions are abs(x), min(x, y), max(x, y), int(x), float(x) and bool(x)"
        )


def _can_fail(node: ast.expr) -> bool:
    """Whether it may divide by zero, or raise an int to a negative power."""
    for part in ast.walk(node):
        match part:
            case ast.BinOp(_, ast.Div() | ast.FloorDiv() | ast.Mod() | ast.Pow(), right) if not literal(
                right
            ):
                return True
    return False
