"""Desugared statements. A name is only a label for a value, so an assignment adds no node of its own."""

import ast
from collections.abc import Callable

from ...graph.dtypes import BOOL, RESOURCE, STRING, DType
from ...graph.values import Shape
from .emitter import EFFECTS, TYPES, widest
from .errors import Unsupported
from .expressions import Expressions
from .liveness import assigned_in, live_before, names_in
from .scopes import Conditional, Loop, Place, Scope, Value, Values, label_of
from .syntax import arguments_of, settings_of

LoopTypes = dict[tuple[ast.While, str], DType]


class Statements(Expressions):
    def __init__(
        self,
        top: Scope,
        conditional: Callable[[Scope, Value, Place], Conditional],
        loop: Callable[[Scope, Values, Place], Loop],
        loop_types: LoopTypes,
    ) -> None:
        super().__init__(top, conditional)
        self.new_loop, self.loop_types = loop, loop_types
        self.widened: ast.While | None = None
        """A loop whose body widened a variable's type. If set, build again with `loop_types`."""

    def block(self, statements: list[ast.stmt], live: frozenset[str]) -> None:
        """`live` holds the names that are read after the block."""
        live_after = [live]
        for statement in reversed(statements[1:]):
            live_after.append(live_before([statement], live_after[-1]))
        for statement in statements:
            self.place = self.place._replace(line=statement.lineno)
            self.statement(statement, live_after.pop())

    def statement(self, statement: ast.stmt, live: frozenset[str]) -> None:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant()) if "#" in name and name not in live:
                pass  # A flag that nothing reads.
            case ast.Assign(targets, value):
                self.assign(targets, value)
            case ast.If(test, body, orelse):
                assigned = assigned_in([statement])
                # A half-written `if` that changes nothing live still gets its Merges.
                names = [name for name in assigned if name in live] or assigned
                self.branch(
                    self.condition(test),
                    lambda: self.block(body, live),
                    lambda: self.block(orelse, live),
                    names,
                )
            case ast.While():
                self.loop(statement, live)
            case ast.With(_, body):
                outer = self.place
                self.place = outer._replace(**settings_of(statement))
                self.block(body, live)
                self.place = outer
            case ast.Assert(test, message):
                holds = self.condition(test)
                text = str(message.value) if isinstance(message, ast.Constant) else ast.unparse(test)
                words = self.scope.constant(text.encode(errors="replace"), STRING, self.place, name="message")
                self.effect("Assert", "Assert", [holds, words], BOOL, self.place, T=(STRING,), summarize=3)

    def assign(self, targets: list[ast.expr], value: ast.expr) -> None:
        match targets, value:
            case [ast.Name(name)], _ if initial := arguments_of(value, "Variable"):
                self.declare(name, self.evaluate(initial[0]))
            case [ast.Name(name) as target], ast.BinOp(
                ast.Name(same), ast.Add() | ast.Sub() as operator, amount
            ) if name == same and name in self.variables:
                self.write(
                    "AssignAddVariableOp" if isinstance(operator, ast.Add) else "AssignSubVariableOp",
                    target,
                    amount,
                )
            case _:
                values = [self.evaluate(part) for part in _parts(value)]
                for target in targets:
                    for part, each in zip(_parts(target), values, strict=True):
                        assert isinstance(part, ast.Name)
                        if part.id in self.variables:
                            self.write("AssignVariableOp", part, each)
                        else:
                            self.values[part.id] = _named(each, part.id)

    def declare(self, name: str, initial: Value) -> None:
        label = self.top.build.graph.unique_name(f"var_{label_of(name)}")
        attrs = {"dtype": initial.dtype, "shape": Shape(()), "shared_name": label, "container": ""}
        handle = self.top.add(label, "VarHandleOp", [], RESOURCE, self.place, **attrs)
        self.variables[name] = handle._replace(name=name), initial.dtype
        self.access("AssignVariableOp", name, initial)

    def write(self, op: str, target: ast.Name, operand: ast.expr | Value) -> None:
        dtype = self.variables[target.id][1]
        (value,) = self.operands([operand], dtype)
        if value.dtype != dtype or (dtype == BOOL and op != "AssignVariableOp"):
            kind = next(name for name, each in TYPES.items() if each == dtype)
            raise Unsupported(target, f"the Variable `{target.id}` was made to hold only {kind}s")
        self.access(op, target.id, value)

    def loop(self, statement: ast.While, live: frozenset[str]) -> None:
        live = live_before([statement], live)
        names = [name for name in assigned_in([statement]) if name in live and name not in self.variables]
        # A frame needs at least one variable to go round.
        if not names or self.has_effects(statement):
            names.append(EFFECTS)
        initial = {}
        for name in names:
            before = self.values[name].dtype if name in self.values else BOOL
            initial[name] = self.value_of(name, widest(before, self.loop_types.get((statement, name), BOOL)))
        loop = self.new_loop(self.scope, initial, self.place)
        with self.inside(*loop.begin_condition()):
            predicate = self.condition(statement.test)
        with self.inside(*loop.begin_body(predicate)):
            self.block(statement.body, live)
            self.place = self.place._replace(line=statement.lineno)
            for name, value in initial.items():
                if widest(value.dtype, self.values[name].dtype) != value.dtype:
                    self.loop_types[statement, name], self.widened = self.values[name].dtype, statement
            following = {name: self.value_of(name, value.dtype) for name, value in initial.items()}
        for name, value in loop.finish(following).items():
            # Passing the wider type on lets one attempt find it for every enclosing loop.
            self.values[name] = value._replace(
                dtype=widest(value.dtype, self.loop_types.get((statement, name), BOOL))
            )

    def has_effects(self, statement: ast.stmt) -> bool:
        asserts = any(isinstance(part, ast.Assert) for part in ast.walk(statement))
        return asserts or not self.variables.keys().isdisjoint(names_in(statement))


def _parts(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]


def _named(value: Value, name: str) -> Value:
    """A value keeps the first name that the program gave it."""
    is_better = not value.name or ("#" in value.name and "#" not in name)
    return value._replace(name=name) if is_better else value
