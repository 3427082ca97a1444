"""Constants whose values a file leaves out.

A tensor with no values means zeros, so such a node has no `value` at all. It has this attribute instead,
which holds the shape.
"""

WEIGHTS_MISSING = "_missing_value_shape"
