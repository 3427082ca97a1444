"""The ops and attributes of an exported program that mean something here.

An op is named without `torch.ops.` and its overload, as in `aten.add` and `higher_order.cond`.
"""

from ...graph.dialect import op_set


def aten(*names: str) -> set[str]:
    return {f"aten.{name}" for name in names}


CONSTANT = "constant"
"""A number that the program has in place of a value."""
COND, WHILE, SCAN, MAP = (f"higher_order.{name}" for name in ("cond", "while_loop", "scan", "map_impl"))
WRAPPERS = {
    f"higher_order.{name}"
    for name in op_set("wrap_with_set_grad_enabled wrap_with_autocast invoke_subgraph hints_wrapper wrap")
}
ROLES = {COND: ("then", "else"), WHILE: ("cond", "body"), SCAN: ("body",), MAP: ("body",)}
"""The attribute for each of an op's graphs. Any other op's first is `body`."""

SOURCE, MODULE, OVERLOAD, KIND = "source", "module", "overload", "kind"
INPUTS = "_inputs"
"""For each input, the argument that it is, as in `self`, or that it is in, as in `tensors[1]`."""

SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "div": "/", "truediv": "/", "floordiv": "//", "floor_divide": "//",
    "remainder": "%", "mod": "%", "pow": "**", "matmul": "@", "mm": "@", "bmm": "@", "lt": "<", "le": "<=",
    "gt": ">", "ge": ">=", "eq": "==", "ne": "!=", "__and__": "&", "bitwise_and": "&", "and_": "&",
    "__or__": "|", "bitwise_or": "|", "or_": "|", "__xor__": "^", "bitwise_xor": "^",
}  # fmt: skip
INFIX = {f"{space}.{name}": symbol for space in ("aten", "operator") for name, symbol in SYMBOLS.items()}
FORWARDS = aten("alias", "detach", "detach_", "lift_fresh", "lift_fresh_copy")
VIEWS = aten(
    *("alias", "detach", "view", "view_as", "reshape", "flatten", "unflatten", "select", "slice", "narrow"),
    *("transpose", "t", "permute", "squeeze", "unsqueeze", "expand", "diagonal", "split", "split_with_sizes"),
    *("chunk", "unbind", "as_strided", "unfold", "movedim", "contiguous", "to"),
)
"""Their results may share the memory of their first input."""
RANDOM = aten(
    *("rand", "rand_like", "randn", "randn_like", "randint", "randint_like", "randperm", "bernoulli"),
    *("multinomial", "normal", "uniform", "poisson", "dropout", "native_dropout", "feature_dropout"),
)
PURE_NAMESPACES = {"aten", "prims", "operator", "math", "torch", "quantized_decomposed", CONSTANT}


def is_in_place(op: str) -> bool:
    """Whether it writes to its first input."""
    is_named_so = op.endswith("_") and (not op.endswith("__") or op.startswith("aten.__i"))
    return is_named_so and op.startswith("aten.") and op not in FORWARDS and op != "aten.__invert__"
