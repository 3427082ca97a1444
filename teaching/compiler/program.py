"""From source text to a graph that knows its lines."""

import ast
import re
from dataclasses import dataclass
from typing import Any, Literal

from ...graph import Graph, GraphInfo, Signature, limits
from ...graph.schema import message
from ...graph.values import Shape
from .checking import check_function
from .desugar import desugar, result_name
from .emitter import TYPES, widest
from .errors import ProgramError, Unsupported
from .functional import FunctionalConditional, FunctionalLoop
from .scopes import Build, Place, Scope
from .statements import LoopTypes, Statements
from .switch_merge import SwitchMergeConditional, SwitchMergeLoop
from .syntax import literal, parse_function, results_of

Form = Literal["switch", "functional"]
FORMS = {
    "switch": (SwitchMergeConditional, SwitchMergeLoop),
    "functional": (FunctionalConditional, FunctionalLoop),
}

_MOST_ATTEMPTS = 12
_GRAPH_DEF_VERSION = 1087  # Unversioned, a scalar Placeholder would read as one of unknown shape.


@dataclass(frozen=True, eq=False)
class Program:
    source: str
    graph: Graph
    lines: dict[int, int]
    """The source line of every node, by id."""
    feeds: dict[str, Any]
    """The parameters' default values, by tensor name."""
    fetches: tuple[str, ...]
    """`out0:0`, `out1:0`, ..."""


def compile_program(source: str, form: Form = "switch") -> Program:
    """Raises ProgramError, with a line and a column, for anything outside the subset."""
    limits.PROGRAM_CHARACTERS.check(len(source), "the program")
    try:
        return _compile(source, form)
    except Unsupported as fault:
        raise fault.located(source) from None
    except (RecursionError, MemoryError):  # Python's parser reports a full stack as either.
        raise ProgramError("the program is nested too deeply") from None


def _compile(source: str, form: Form) -> Program:
    function = parse_function(source)
    check_function(function)
    statements = desugar(function)
    loop_types: LoopTypes = {}
    attempts = 0
    while True:
        build = Build(Graph())
        conditional, loop = FORMS[form]
        compiler = Statements(Scope(build), conditional, loop, loop_types)
        feeds = _add_parameters(compiler, function.args)
        fetches = _add_body(compiler, function, statements)
        if not compiler.widened:
            break
        attempts += 1
        if attempts == _MOST_ATTEMPTS:
            raise Unsupported(
                compiler.widened, "too many variables change type in this loop; start them as floats"
            )
    inputs = {parameter.arg: f"{parameter.arg}:0" for parameter in function.args.args}
    signature = Signature(function.name, inputs, {fetch.removesuffix(":0"): fetch for fetch in fetches})
    graph_def = message("GraphDef")(versions={"producer": _GRAPH_DEF_VERSION})
    info = GraphInfo(function.name, graph_def=graph_def, signatures=(signature,), feeds=feeds)
    graph = Graph.of(build.graph.all_nodes(), list(build.graph.functions.values()), info)
    return Program(source, graph, build.lines, feeds, fetches)


def _add_parameters(compiler: Statements, signature: ast.arguments) -> dict[str, Any]:
    feeds = {}
    defaults = [None] * (len(signature.args) - len(signature.defaults)) + signature.defaults
    for parameter, default in zip(signature.args, defaults, strict=True):
        name, kind = parameter.arg, ast.unparse(parameter.annotation) if parameter.annotation else ""
        if kind not in TYPES:
            raise Unsupported(
                parameter, f"give `{name}` a type: `{name}: int`, `{name}: float` or `{name}: bool`"
            )
        if not re.fullmatch(r"(?!out\d+$)[A-Za-z][A-Za-z0-9_]*", name):
            reason = "it must start with a letter, be in ASCII, and leave out0, out1, ... to the results"
            raise Unsupported(parameter, f"`{name}` cannot name a Placeholder: {reason}")
        dtype, place = TYPES[kind], Place(parameter.lineno)
        value = compiler.top.add(name, "Placeholder", [], dtype, place, dtype=dtype, shape=Shape(()))
        compiler.values[name] = value._replace(name=name)
        if default:
            example = literal(default)
            if (
                example is None
                or widest(dtype, TYPES[type(example).__name__]) != dtype
                or abs(example) >= 2**63
            ):
                raise Unsupported(default, f"the default of `{name}` must be a plain {kind}")
            feeds[f"{name}:0"] = {"bool": bool, "int": int, "float": float}[kind](example)
    return feeds


def _add_body(compiler: Statements, function: ast.FunctionDef, statements: list[ast.stmt]) -> tuple[str, ...]:
    returns = (node for node in ast.walk(function) if isinstance(node, ast.Return))
    last_return = max(returns, key=lambda node: node.lineno)
    names = [result_name(index) for index in range(len(results_of(last_return)))]
    compiler.block(statements, frozenset(names))
    place = compiler.place = Place(last_return.lineno)
    effects = compiler.after_effects()
    for index, name in enumerate(names):
        value = compiler.values[name]
        compiler.top.add(f"out{index}", "Identity", [value], value.dtype, place, effects, T=value.dtype)
    return tuple(f"out{index}:0" for index in range(len(names)))
