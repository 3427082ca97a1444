"""The graph model and its journal. It imports no other part of passlens."""

from .attrs import Attrs
from .errors import Cancelled, LimitError, LoadError, PasslensError
from .graph import Graph
from .info import GraphInfo, Signature
from .narrator import SILENT, Narrator
from .node import CONTROL, TOP, Edge, Function, Node, Output
from .problems import Problem

__all__ = [
    "CONTROL",
    "SILENT",
    "TOP",
    "Attrs",
    "Cancelled",
    "Edge",
    "Function",
    "Graph",
    "GraphInfo",
    "LimitError",
    "LoadError",
    "Narrator",
    "Node",
    "Output",
    "PasslensError",
    "Problem",
    "Signature",
]
