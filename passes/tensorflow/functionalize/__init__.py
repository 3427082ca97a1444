"""Switch and Merge to If, and frames to While. docs/functionalize.md gives the rules in full."""

from ...engine import sequence

sequence(
    "functionalize",
    "Turn loops into While nodes, then conditionals into If nodes, each with functions for its parts.",
    "functionalize-while",
    "functionalize-cond",
)
