"""A whole dialect and its file format. Try `passlens sum.toy --plugin toy_dialect.py`.

toy
x = input
three = const 3
y = repeat three x : double
output y
def double v
w = add v v
output w
"""

from dataclasses import replace
from typing import Any

from passlens.dialects import register_dialect
from passlens.formats.assembly import Assembly
from passlens.formats.faults import decoded, syntax_error
from passlens.formats.registry import Content, Format, register
from passlens.formats.series import Series
from passlens.graph import TOP, Function, Graph, GraphInfo, Node
from passlens.graph.control import Branch, Call, Carried, Control, Loop
from passlens.graph.dialect import Dialect, Feature, trait_table
from passlens.graph.dtypes import INT64, DType
from passlens.graph.node import ARGUMENT, RESULT
from passlens.graph.tensors import from_array
from passlens.graph.values import FunctionRef


@register_dialect
class Toy(Dialect):
    """`repeat n a b : f` applies `f` to its variables n times. `choose p a b : no yes` calls one of two."""

    name, title = "toy", "Toy"
    features = (Feature.EDITING,)
    op_traits = trait_table(constant={"const"}, input={"input"}, forwards={"copy"})

    def control(self, graph: Graph, node: Node) -> Control | None:
        functions = [ref.name for ref in node.attr("runs", ())]
        if node.op == "repeat" and functions and node.inputs:
            count, *variables = node.inputs
            carried = tuple(Carried(value, at, at, at) for at, value in enumerate(variables))
            return Loop(functions[0], carried, trip_count=count)
        if node.op == "choose" and len(functions) == 2 and node.inputs:
            no, yes = functions
            selector, operands = node.inputs[0], node.inputs[1:]
            return Branch(selector, (Call(no, operands, "else"), Call(yes, operands, "then")))
        return super().control(graph, node)

    def is_commutative(self, graph: Graph, node: Node) -> bool:
        return node.op in ("add", "mul")

    def constant_op(self, value: Any, dtype: DType) -> tuple[str, dict[str, Any]]:
        return "const", {"value": from_array(value, dtype)}

    def identity_op(self, dtype: DType) -> tuple[str, dict[str, Any]]:
        return "copy", {}


def read_toy(content: Content, info: GraphInfo) -> list[Series]:
    assembly, function = Assembly(), TOP
    for number, line in enumerate(decoded(content.data).splitlines()[1:], 2):
        statement, _, functions = line.partition(":")
        match statement.split():
            case ["def", function, *names]:
                arguments = (assembly.add(name, name, ARGUMENT, function=function) for name in names)
                assembly.functions[function] = Function(function, tuple(arguments))
            case ["output", *names]:
                results = tuple(
                    assembly.add(number, f"{name}_out", RESULT, [(name, 0)], {"name": name}, function)
                    for name in names
                )
                if function != TOP:
                    assembly.functions[function] = assembly.functions[function]._replace(results=results)
            case [name, "=", "const", digits] if digits.isdecimal() and len(digits) < 19:
                assembly.add(name, name, "const", (), {"value": from_array(int(digits), INT64)}, function)
            case [name, "=", op, *operands]:
                attrs = {"runs": tuple(map(FunctionRef, functions.split()))} if functions else {}
                assembly.add(name, name, op, [(operand, 0) for operand in operands], attrs, function)
            case [word, *_]:
                raise syntax_error(number, f"no statement starts with `{word}`")
    graph = assembly.finish(replace(info, dialect="toy"))
    return [Series.single(info.name, lambda: graph)]


register(Format("toy", read_toy, "toy program", starts_text=lambda text: text.split(None, 1)[:1] == [b"toy"]))
