"""Names that are unique in a whole graph. `Graph.unique_name` serves the nodes of one body."""

from .node import TOP, Node


def unused_name(stem: str, taken: dict[str, int]) -> str:
    """`stem`, or else `stem_1`, `stem_2`, ... It is added to `taken`, which counts each name's suffixes."""
    name = stem
    while name in taken:
        taken[stem] += 1
        name = f"{stem}_{taken[stem]}"
    taken[name] = 0
    return name


def qualified_name(node: Node) -> str:
    """`name`, or `name@function` as TensorFlow's debug info spells it."""
    return node.name if node.function == TOP else f"{node.name}@{node.function}"
