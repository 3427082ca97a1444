"""The compiler in reverse: any graph's control structure, as indented pseudo-code.

The structure comes from edges, by way of frames and CondStates, and from the functions that nodes call.
A function is written out at its first call only. The cost is the number of edges times the nesting depth.
"""

from .lines import Line, as_text
from .writer import pseudocode_of

__all__ = ["Line", "as_text", "pseudocode_of"]
