"""The words on a box."""

import re
from collections.abc import Mapping

from ..dialects.literals import short_float, small_value
from ..graph import Node
from ..graph.control import Branch, Control, Loop
from ..graph.dialect import Dialect
from ..graph.node import ARGUMENT, CONTROL_RESULT, MISSING, OMITTED, RESULT
from ..graph.types import UNKNOWN_TYPE, Type
from ..graph.wording import counted
from .typeface import clipped

_IMPLICIT_TITLES = {
    ARGUMENT: "argument",
    RESULT: "result",
    CONTROL_RESULT: "must run",
    MISSING: "missing",
    OMITTED: "omitted",
}
_SERIAL = re.compile(r"/_\d+$")
_ROLE = re.compile(r"(?<=.)_(arg|result)$")
_VERSION = re.compile(r"V\d+$")
_BETWEEN_WORDS = re.compile(r"[ _/,]|(?<=[a-z])[A-Z]")
LONGEST_NAME = 20
_MOST_VALUES = 4


def op_title(op: str) -> str:
    return _IMPLICIT_TITLES.get(op, op)


def role_title(role: str, function: str, control: Control | None) -> str:
    """What a function is to the node that runs it. `role` is the attribute that names it."""
    if isinstance(control, Loop) and control.test != control.body and function in control.functions:
        return "body" if function == control.body else "cond"
    if isinstance(control, Branch) and control.functions.count(function) == 1:
        arm = control.arms[control.functions.index(function)]
        return f"branch {arm.role}" if control.is_indexed else arm.role or role
    return role.removesuffix("_branch")


def short_name(name: str, scope: str = "", most: int = LONGEST_NAME) -> str:
    """The end of a name: what follows the scope, less as many leading parts as it takes to fit."""
    rest = name.removeprefix(scope).lstrip("/") or name
    while len(rest) > most and "/" in rest[:-1]:
        rest = rest.partition("/")[2]
    return clipped(rest, most)


def bare_name(dialect: Dialect, node: Node) -> str:
    """Without the endings that only say what kind of node it is."""
    name = _ROLE.sub("", node.name) if node.is_implicit else node.name
    return dialect.conventions.bare_name(name) or name


def node_lines(dialect: Dialect, node: Node, scope: str, most: int = LONGEST_NAME) -> tuple[str, str]:
    """The name, and under it the op, unless the name already says that. A transfer says what it carries."""
    traits, conventions = dialect.traits(node), dialect.conventions
    if traits.send or traits.recv:
        return conventions.op_title(node.op), short_name(_SERIAL.sub("", node.name), scope, 13)
    if conventions.is_in_control_loop(node.name):
        return clipped(node.op, most), ""
    name, op = short_name(bare_name(dialect, node), scope, most), op_title(node.op)
    return name, "" if says_op(name, op) else clipped(op, LONGEST_NAME + 4)


def says_op(name: str, op: str) -> bool:
    last = name.rpartition("/")[2]
    word = last.rstrip("0123456789").rstrip("_").replace("_", "").lower()
    return word in (op.lower(), _VERSION.sub("", op).lower()) or last == op or last.startswith(f"{op}_")


def start_of(title: str, most: int) -> str:
    """Cut between words, unless little would be left."""
    ends = [gap.start() for gap in _BETWEEN_WORDS.finditer(title[: most + 1]) if 2 * gap.start() >= most]
    return title[: ends[-1] if ends and len(title) > most else most].rstrip(" _/,…×")


def last_words(name: str, most: int) -> str:
    """As many whole words from the end as fit, unless that leaves only a number."""
    words = name[-most - 1 :].partition("_")[2] if len(name) > most else name
    return clipped(words if words.strip("0123456789") else name[-most:], most)


def type_text(type_: Type) -> str:
    """Compact, and without what is unknown."""
    return "" if type_ == UNKNOWN_TYPE else clipped(str(type_).replace(", ", ",").removesuffix("[*]"), 44)


def summary(nodes: int, loops: int, ifs: int | None, devices: int = 1) -> str:
    """`ifs` is None if there are some that were not counted."""
    counts = [(nodes, "node"), (loops, "loop"), (ifs, "if")]
    counts += [(devices, "device")] if devices > 1 else []
    words = ("branches" if count is None else counted(count, noun) for count, noun in counts if count != 0)
    return " · ".join(words)


def main_work(dialect: Dialect, ops: Mapping[str, int]) -> str:
    """The commonest layer, with its count."""
    layers = [(count, op) for op, count in ops.items() if op in dialect.conventions.layer_ops]
    return "{:,} {}".format(*max(layers)) if layers else ""


def const_value(dialect: Dialect, node: Node) -> str:
    """A few values in full, or else the type and shape. Weights are never decoded."""
    tensor = dialect.constant_value(node)
    if tensor is None:
        return ""
    dims = tensor.shape.dims
    is_few = dims is not None and len(dims) <= 1 and sum(dims) <= _MOST_VALUES
    value = small_value(tensor) if is_few else None
    if value is None:
        return clipped(str(tensor).replace(" ", "").replace("float", "f").replace("int", "i"), LONGEST_NAME)
    return clipped(f"[{', '.join(map(_spell, value))}]" if dims else _spell(value), LONGEST_NAME - 2)


def _spell(value: object) -> str:
    if isinstance(value, bytes):
        return f'"{value[:200].decode(errors="replace")}"'
    return short_float(value) if isinstance(value, float) else str(value).lower()
