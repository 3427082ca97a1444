"""Attributes that the reader adds for what an ONNX file says in other ways. They are not written back."""

DOMAIN = "_domain"
OUT_OF_ORDER = "_out_of_order"
"""On a node that reads a value which the file makes only later. Without it, the writer sorts the node."""
REPEATED_NAME = "_repeated_name"
"""On a node that has an earlier one's name in the file. Without it, the node's name here is written."""

MARKERS = (DOMAIN, OUT_OF_ORDER, REPEATED_NAME)
