"""Builds the graph of an HLO module.

The entry computation is the top level, and every other one a function. Tuples are seen through: a value of a
tuple shape is one output for each array in it, a tuple parameter is as many arguments, and `tuple` and
`get-tuple-element` only say which outputs their users read. They become nodes, which forward their inputs,
only if they have a sharding or a control edge that would otherwise be lost.
"""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from ...dialects.hlo.ops import GET_ELEMENT, SHAPE, TUPLE
from ...graph import TOP, Attrs, Function, Graph, GraphInfo, Node, Output, limits
from ...graph.node import ARGUMENT, MISSING, RESULT, make
from ...graph.values import FunctionRef
from ..faults import Unreadable, excerpt
from .module import Computation, Instruction, Module
from .shapes import Shape

_Value = tuple[tuple[Output, ...], Shape | None]
"""The outputs that hold its leaves, and its shape. An operand that names nothing has no shape."""


def read_module(module: Module, info: GraphInfo) -> Graph:
    builder = _Builder(module)
    functions = [builder.body(each) for each in module.computations]
    info = replace(info, dialect="hlo", model=module.attrs)
    return Graph.of(builder.nodes, [each for each in functions if each.name != TOP], info)


class _Builder:
    def __init__(self, module: Module) -> None:
        self.module, self.function, self.passed = module, TOP, 0
        self.nodes: list[Node] = []
        self.values: dict[str, _Value] = {}
        self.ids: dict[str, int] = {}
        # An op that names a function is a call of it, and people do name a computation `add`.
        opcodes = {each.opcode for computation in module.computations for each in computation.instructions}
        self.renamed = {each.name: f"%{each.name}" for each in module.computations if each.name in opcodes}

    def body(self, computation: Computation) -> Function:
        name, instructions = computation
        self.function = TOP if name == self.module.entry else self.renamed.get(name, name)
        self.values, self.ids = {}, {}
        awaited = {name for each in instructions for name in each.controls}
        parameters = [each for each in instructions if each.opcode == "parameter"]
        parameters.sort(key=lambda each: each.attrs["parameter"])
        arguments = [node for each in parameters for node in self.arguments(each)]
        for each in instructions:
            if each.opcode != "parameter":
                self.instruction(each, each.name in awaited)
        root = next((each for each in instructions if each.is_root), instructions[-1])
        return Function(self.function, tuple(arguments), tuple(self.results(root)))

    def add(self, name: str, op: str, inputs: Any, attrs: Attrs, types: Any, controls: Any = ()) -> int:
        node_id = len(self.nodes)
        if node_id >= limits.NODES.value:
            limits.NODES.check(node_id + 1, "the module")
        fields = (node_id, name, op, inputs, controls, "", attrs, self.function, (), (), (), types)
        self.nodes.append(make(Node, fields))
        return node_id

    def arguments(self, parameter: Instruction) -> list[int]:
        shape = parameter.shape
        ids = [
            self.add(parameter.name + index, ARGUMENT, (), self.attrs(parameter, leaf, index), leaf.types)
            for index, leaf in shape.leaves()
        ]
        self.values[parameter.name] = tuple(map(Output, ids)), shape
        if ids:
            self.ids[parameter.name] = ids[0]
        return ids

    def results(self, root: Instruction) -> list[int]:
        outputs, _ = self.values[root.name]
        return [
            self.add(f"ROOT{index}", RESULT, (output,), _result_attrs(index), leaf.types)
            for output, (index, leaf) in zip(outputs, root.shape.leaves(), strict=False)
        ]

    def instruction(self, instruction: Instruction, is_awaited: bool) -> None:
        name, opcode, shape = instruction.name, instruction.opcode, instruction.shape
        values, inputs = self.values, ()
        if opcode == GET_ELEMENT:
            inputs = self.element(instruction)
        elif instruction.operands:
            gathered: list[Output] = []
            for operand in instruction.operands:
                outputs = (values.get(operand) or self.missing(operand))[0]
                gathered += outputs
                if len(outputs) > 1:
                    self.passed += len(outputs)
                    limits.NODES.check(self.passed, "the number of values passed in tuples")
            inputs = tuple(gathered)
        is_plumbing = opcode in (TUPLE, GET_ELEMENT) and len(inputs) == len(shape.types)
        if is_plumbing and not (is_awaited or instruction.controls or "sharding" in instruction.attrs):
            values[name] = inputs, shape
            return
        controls = tuple(map(self.node_of, instruction.controls)) if instruction.controls else ()
        node_id = self.ids[name] = self.add(
            name, opcode, inputs, self.attrs(instruction, shape), shape.types, controls
        )
        if shape.items is None:
            values[name] = (make(Output, (node_id, 0)),), shape
        else:
            values[name] = tuple(Output(node_id, port) for port in range(len(shape.types))), shape

    def element(self, instruction: Instruction) -> tuple[Output, ...]:
        operand, index = next(iter(instruction.operands), "?"), instruction.attrs.get("index")
        outputs, whole = self.values.get(operand) or self.missing(operand)
        if whole is None:
            return outputs
        if whole.items is None or type(index) is not int or not 0 <= index < len(whole.items):
            cause = f"{excerpt(instruction.name)} takes element {excerpt(index)} of {excerpt(whole.text)}"
            raise Unreadable(f"is not valid HLO: {cause}")
        return outputs[whole.starts[index] : whole.starts[index] + len(whole.items[index].types)]

    def missing(self, name: str) -> _Value:
        self.ids[name] = self.add(name, MISSING, (), Attrs(), ())
        self.values[name] = (Output(self.ids[name]),), None
        return self.values[name]

    def node_of(self, name: str) -> int:
        if name not in self.ids:
            self.missing(name)
        return self.ids[name]

    def attrs(self, instruction: Instruction, shape: Shape, index: str = "") -> Attrs:
        stack = self.module.frames.stack(instruction.frame)
        if (attrs := instruction.made.get((stack, index))) is None:
            values = {**instruction.attrs, SHAPE: shape.text}
            if stack:
                values["source"] = stack[0][0]
                values["stack"] = tuple(f"{place} in {function}" for place, function in stack)
            attrs = instruction.made[stack, index] = Attrs(values)
        if self.renamed and (called := attrs.function_valued()):
            return attrs.updated(**{key: self.with_new_names(value) for key, value in called})
        return attrs

    def with_new_names(self, value: Any) -> Any:
        if isinstance(value, FunctionRef):
            return FunctionRef(self.renamed.get(value.name, value.name))
        return tuple(map(self.with_new_names, value))


@lru_cache(maxsize=4096)
def _result_attrs(index: str) -> Attrs:
    return Attrs({"name": f"ROOT{index}"})
