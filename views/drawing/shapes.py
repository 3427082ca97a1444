"""The outline of each kind of box, as an SVG path, which a canvas can draw too."""

from functools import lru_cache
from typing import Literal

from ...graph import Node
from ...graph.dialect import Dialect
from ...graph.node import ARGUMENT, CONTROL_RESULT, OMITTED, RESULT

Shape = Literal[
    "op",
    "const",
    "terminal",
    "endpoint",
    "switch",
    "merge",
    "enter",
    "exit",
    "next",
    "loop-cond",
    "send",
    "recv",
    "folded",
    "open",
]

SLANT = 9
_SHAPE_OF_TRAIT: dict[str, Shape] = {
    "switch": "switch",
    "merge": "merge",
    "enter": "enter",
    "exit": "exit",
    "next_iteration": "next",
    "loop_cond": "loop-cond",
    "send": "send",
    "recv": "recv",
    "constant": "const",
    "input": "terminal",
    "output": "terminal",
}
PRIMITIVES = frozenset({"switch", "merge", "enter", "exit", "next", "loop-cond", "send", "recv"})


def shape_of(dialect: Dialect, node: Node) -> Shape:
    traits = dialect.traits(node)
    for trait, shape in _SHAPE_OF_TRAIT.items():
        if getattr(traits, trait):
            return shape
    if node.op == OMITTED:
        return "const"
    return "terminal" if node.op in (ARGUMENT, RESULT, CONTROL_RESULT) else "op"


@lru_cache(maxsize=4096)
def outline_path(shape: Shape, w: float, h: float) -> str:
    s, tip = SLANT, 6
    corners = {
        "switch": [(s, 0), (w - s, 0), (w, h), (0, h)],
        "merge": [(0, 0), (w, 0), (w - s, h), (s, h)],
        "enter": [(0, 0), (w, 0), (w, h - tip), (w / 2, h), (0, h - tip)],
        "exit": [(0, tip), (w / 2, 0), (w, tip), (w, h), (0, h)],
        "next": [(s, 0), (w, 0), (w - s, h), (0, h)],
        "loop-cond": [(s, 0), (w - s, 0), (w, h / 2), (w - s, h), (s, h), (0, h / 2)],
        "send": [(0, 0), (w - s, 0), (w, h / 2), (w - s, h), (0, h)],
        "recv": [(0, 0), (w, 0), (w, h), (0, h), (s, h / 2)],
    }.get(shape)
    if corners:
        return "M" + "L".join(f"{x:g} {y:g}" for x, y in corners) + "Z"
    if shape == "folded":
        # A second sheet shows behind the first.
        return f"M4 {h - 3:g}v3h{w - 8:g}v-3Z{_rounded(w, h - 3, 6)}"
    return _rounded(w, h, {"terminal": h / 2, "endpoint": h / 2, "open": 8, "const": 2}.get(shape, 4))


def _rounded(w: float, h: float, r: float) -> str:
    arc = f"a{r:g} {r:g} 0 0 1 "
    return (
        f"M{r:g} 0H{w - r:g}{arc}{r:g} {r:g}V{h - r:g}{arc}{-r:g} {r:g}"
        f"H{r:g}{arc}{-r:g} {-r:g}V{r:g}{arc}{r:g} {-r:g}Z"
    )
