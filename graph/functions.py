"""Building functions, and following the references to them."""

from collections.abc import Iterable
from functools import cache, lru_cache

from .attrs import Attrs
from .dtypes import DType
from .graph import Graph
from .node import ARGUMENT, CONTROL_RESULT, RESULT, Node, Output
from .values import FunctionRef


def add_argument(graph: Graph, function: str, name: str, dtype: DType, origins: Iterable[int] = ()) -> Node:
    """The node for one argument. List it in the function's `arguments`."""
    return graph.add(name, ARGUMENT, attrs=_of_type(dtype), function=function, origins=origins)


@cache
def _of_type(dtype: DType) -> Attrs:
    return Attrs({"T": dtype})


def add_result(
    graph: Graph, function: str, name: str, value: Output, dtype: DType, origins: Iterable[int] = ()
) -> Node:
    """The node for one result. List it in the function's `results`."""
    return graph.add(
        name, RESULT, (value,), attrs=_of_result(dtype, name), function=function, origins=origins
    )


@lru_cache(maxsize=4096)
def _of_result(dtype: DType, name: str) -> Attrs:
    return Attrs({"T": dtype, "name": name})


def add_control_result(graph: Graph, function: str, name: str, must_run: Iterable[int]) -> Node:
    """The node for one `control_ret` entry. List it in the function's `control_results`."""
    return graph.add(name, CONTROL_RESULT, controls=must_run, attrs={"name": name}, function=function)


def function_in(node: Node, attribute: str) -> str:
    """The name of the function that an attribute refers to, or "" if it refers to none."""
    return node.attr(attribute, FunctionRef("")).name


def callees(graph: Graph, node: Node) -> list[tuple[str, str]]:
    """(role, function name) for each function that a node names, whether or not the library has it.

    The role is the attribute (`body`, `branches[1]`), or `f` where the op itself is a function.
    """
    found = [("f", node.op)] if node.op in graph.functions else []
    for attribute, value in node.attrs.function_valued():
        if isinstance(value, FunctionRef):
            found.append((attribute, value.name))
        else:
            found += [(f"{attribute}[{index}]", item.name) for index, item in enumerate(value)]
    return [(role, name) for role, name in found if name]


def reachable_functions(graph: Graph, nodes: Iterable[Node]) -> list[str]:
    """The library functions that `nodes` call, directly or not, in the order found."""
    reached: dict[str, None] = {}
    pending = list(nodes) if graph.functions else []
    for node in pending:
        for _, name in callees(graph, node):
            if name in graph.functions and name not in reached:
                reached[name] = None
                pending += graph.nodes(name)
    return list(reached)
