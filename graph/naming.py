"""Names for things other than nodes, which `Graph.unique_name` serves."""


def claim_name(stem: str, taken: set[str]) -> str:
    """The first of `stem`, `stem_1`, `stem_2`, ... that is not in `taken`, to which it is added."""
    name, count = stem, 0
    while name in taken:
        count += 1
        name = f"{stem}_{count}"
    taken.add(name)
    return name
