"""TensorFlow's If, Case, While and calls, as structured control flow."""

from ...graph import Node
from ...graph.control import Branch, Call, Carried, Control, Loop
from ...graph.values import FunctionRef
from . import kinds


def function_refs(node: Node) -> list[FunctionRef]:
    """By branch number, which for an If is else, then; or condition, body; or the one that is called."""
    if node.op in kinds.CASE:
        return [ref if isinstance(ref, FunctionRef) else FunctionRef("") for ref in node.attr("branches", ())]
    roles = ("else_branch", "then_branch") if node.op in kinds.IF else ("f",)
    return [
        node.attr(role, FunctionRef("")) for role in (("cond", "body") if node.op in kinds.WHILE else roles)
    ]


def functional_control(node: Node, functions: list[str]) -> Control:
    """For an op in `kinds.FUNCTIONAL`, with its functions in the order of `function_refs`."""
    if node.op in kinds.CALL:
        return Call(functions[0], node.inputs)
    if node.op in kinds.WHILE:
        test, body = functions
        return Loop(body, tuple(Carried(value, at, at, at) for at, value in enumerate(node.inputs)), test)
    is_indexed, operands = node.op in kinds.CASE, node.inputs[1:]
    roles = map(str, range(len(functions))) if is_indexed else ("else", "then")
    arms = tuple(Call(function, operands, role) for function, role in zip(functions, roles, strict=True))
    return Branch(node.inputs[0] if node.inputs else None, arms, is_indexed)
