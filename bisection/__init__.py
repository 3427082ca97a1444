"""Finds the pass that breaks a graph, the first value that it changes, and a small graph that shows it.

`search` leads. It runs parts of a `pipeline`, has the results judged (`judging`) on `examples`, follows the
`drift` of values through two `recordings`, and ends with `shrinking` and a `report`. See docs/bisect.md.
"""
