"""Finds the pass that breaks a graph, the first value that it changes, and a small graph that shows it.

`search` leads: `checking` finds a step of the `pipeline` that is wrong on some `examples`, and an `inquiry`
narrows it down, by the `drift` of values through two `recordings` and by `shrinking`. See docs/bisect.md.
"""
