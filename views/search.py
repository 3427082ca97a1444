"""Finds nodes by name, op, device, frame, attribute or type.

A query is words, all of which must match, without regard to case: `text` (in the name or op), `/regex/`,
`op:Merge`, `device:CPU:1`, `frame:while`, `attr:name`, `attr:name=value`, `dtype:int64`, `shape:?,128` or
`model.py:12` (the nodes made by that line, or by what it calls).
In a shape, `?` is a size that is unknown or symbolic, `_` any one size, and `...` any number of sizes.
"""

import math
import re
import time
from collections.abc import Callable
from functools import partial

from ..dialects import dialect_of
from ..dialects.types import types_of
from ..graph import Graph, Node, PasslensError, limits
from ..graph.types import TensorType
from ..passes.tensorflow.frames import frames_of

Test = Callable[[Node], bool]

_REPEAT = re.compile(r"\{0*(\d+)")
_SOURCE_FILE = re.compile(r"\.[a-z]+$|>$")
_MOST_REPEATS = 100_000


def search(graph: Graph, query: str) -> list[Node]:
    """The matches in every body. Exact names come first, then the nodes whose names end so."""
    words = query.split()
    found = graph.cached(Graph.all_nodes) if words else []
    for word in words:
        found = _matches(graph, word, found)
    wanted = query.strip().lower()
    ending = f"/{wanted}"
    exact, by_last_part, in_last_part, rest = [], [], [], []
    for node in found:
        name = node.name.lower()
        if name == wanted:
            exact.append(node)
        elif name.endswith(ending):
            by_last_part.append(node)
        else:
            (in_last_part if wanted in name.rpartition("/")[2] else rest).append(node)
    return exact + by_last_part + in_last_part + rest


def _matches(graph: Graph, word: str, nodes: list[Node]) -> list[Node]:
    """The common words make no call for each node, which counts at a million."""
    if len(word) > 2 and word[0] == word[-1] == "/":
        return list(filter(_regex_test(word[1:-1]), nodes))
    field, _, typed = word.partition(":")
    text, whole = typed.lower(), word.lower()
    match field:
        case "op":
            return [node for node in nodes if text in node.op.lower()]
        case "device":
            return [node for node in nodes if text in node.device.lower()]
        case "frame":
            frames = frames_of(graph)
            inside = {node for frame in frames.loops if text in frame.name.lower() for node in frame.nodes}
            return [node for node in nodes if node.id in inside]
        case "dtype":
            return _with_type(graph, nodes, lambda type_: str(type_.dtype or "?").startswith(text))
        case "shape":
            return _with_type(graph, nodes, partial(_has_shape, _shape_pattern(text)))
        case "attr":
            name, _, value = typed.partition("=")
            return [n for n in nodes if name in n.attrs and value.lower() in str(n.attrs[name]).lower()]
    if (
        text.isdecimal()
        and _SOURCE_FILE.search(field)
        and (location := dialect_of(graph).attr_roles.location)
    ):
        line = re.compile(rf"(?<![\w.-]){re.escape(word)}(?!\d)", re.IGNORECASE)
        return [n for n in nodes if any(line.search(str(n.attrs.get(name, ""))) for name in location)]
    if text.isdecimal():  # A tensor's name, as pasted from an error message.
        whole = field.lower()
    return [node for node in nodes if whole in node.name.lower() or whole in node.op.lower()]


def _with_type(graph: Graph, nodes: list[Node], fits: Callable[[TensorType], bool]) -> list[Node]:
    types = types_of(graph)

    def test(node: Node) -> bool:
        found = map(types.of, types.outputs(node))
        return any(isinstance(each, TensorType) and fits(each) for each in found)

    return list(filter(test, nodes))


def _shape_pattern(text: str) -> list[str]:
    """`[?,3]`, `?,3` and `?x3` are alike; `[]` and `scalar` have no sizes."""
    sizes = re.split(r",|(?<=[\d?])[x×](?=[\d?])", text.strip("[]()").removeprefix("scalar"))
    pattern = [size for size in sizes if size]
    if pattern.count("...") > 1:
        raise PasslensError("a shape may have one `...` at most")
    return pattern


def _has_shape(pattern: list[str], type_: TensorType) -> bool:
    if type_.dims is None or pattern == ["*"]:
        return type_.dims is None and pattern == ["*"]
    if "..." in pattern:
        at = pattern.index("...")
        pattern = [*pattern[:at], *["_"] * (len(type_.dims) - len(pattern) + 1), *pattern[at + 1 :]]
    return len(pattern) == len(type_.dims) and all(
        wanted in ("_", str(size).lower()) or (wanted in ("?", "-1") and not isinstance(size, int))
        for wanted, size in zip(pattern, type_.dims, strict=True)
    )


def _regex_test(pattern: str) -> Test:
    import regex  # Unlike `re`, it can be given a time limit.

    # Compiling has no time limit, and writes out every counted repeat.
    if math.prod(int(least[:9]) or 1 for least in _REPEAT.findall(pattern)) > _MOST_REPEATS:
        raise PasslensError(f"/{pattern}/ repeats too much: its counts multiply to over {_MOST_REPEATS:,}")
    try:
        compiled = regex.compile(pattern, regex.IGNORECASE)
    except (regex.error, RecursionError, OverflowError) as error:
        raise PasslensError(f"/{pattern}/ is not a regular expression: {error}") from None
    limit = limits.REGEX_MILLISECONDS
    deadline = time.monotonic() + limit.value / 1000

    def test(node: Node) -> bool:
        try:
            return bool(compiled.search(node.name, timeout=max(deadline - time.monotonic(), 1e-6)))
        except TimeoutError:
            limit.check(limit.value + 1, f"/{pattern}/")
            raise

    return test
