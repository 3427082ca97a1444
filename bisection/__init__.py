"""Finds the pass that breaks a graph, the first value that it changes, and a small graph that shows it.

`search` is the entry point. `checking` finds the first wrong step of the `pipeline` by running `examples`.
`inquiry` then narrows it down: `drift` compares the values of two `recordings`, and `shrinking` cuts the
graph. See docs/bisect.md.
"""
