"""The name under which TensorFlow keeps a variable."""

import re

from ...graph import Node

ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
"""The `shared_name` that asks for a new resource each time."""
_DIGEST = re.compile(r"@[0-9a-f]{8}$")


def storage_name(variable: Node) -> str:
    """Its `shared_name`, or else its node's name. Nodes of one graph that agree in it are one variable."""
    return _DIGEST.sub("", variable.attr("shared_name", "")) or variable.name


def unique_shared_name(variable: Node, digest: str) -> str:
    """A `shared_name` that no other model has, and that leaves `storage_name` as it was."""
    return f"{storage_name(variable)}@{digest}"
