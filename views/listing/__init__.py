"""A graph as a Python-like program, in any dialect and either form of control flow.

`ordering` puts each block in an order that respects every edge, `translation` turns it into `statements`,
`inlining` folds single-use values into their users, `naming` gives the rest variables, and `lines` writes
the text. `diff` sets two listings side by side. docs/listing.md says how to read one.
"""

from .lines import Line, Listing, listing_of

__all__ = ["Line", "Listing", "listing_of"]
