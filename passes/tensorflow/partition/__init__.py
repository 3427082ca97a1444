"""Partitioning a graph across devices, in four stages."""

from ...engine import sequence

sequence(
    "partition",
    "Give each node a device, and cut the graph into one part for each, joined by Send and Recv.",
    "place",
    "colocate",
    "add-control-loops",
    "split",
)
