"""What is known about a graph apart from its nodes and functions."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from .cache import Footprint
from .problems import Problem
from .schema import Proto


class Signature(NamedTuple):
    """A model's entry point. Both maps go from a public name to a tensor name."""

    name: str
    inputs: Mapping[str, str]
    outputs: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """The files that hold the values of a graph's variables. They are read only when needed."""

    name: str
    files: Mapping[str, Callable[[], Any]]
    """What opens each file, by its suffix."""
    size: int


@dataclass(frozen=True)
class GraphInfo:
    name: str = "graph"
    format: str = "GraphDef"
    dialect: str = "tensorflow"
    path: Path | None = None
    graph_def: Proto = None
    """The GraphDef that was read, for its versions, gradients, debug info and unknown fields."""
    container: Proto = None
    """The MetaGraphDef or SavedModel around it."""
    meta_graph_index: int = 0
    """Which of a SavedModel's MetaGraphs it is."""
    model: Any = None
    """What the writer of a format other than TensorFlow's needs in order to keep all that was read."""
    opsets: Mapping[str, int] = field(default_factory=dict)
    """The version of each domain of ops, where that decides what they mean."""
    names_values: bool = False
    """Whether values have names of their own, by which users know them."""
    checkpoint: Checkpoint | None = None
    companions: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    """What opens each other file that is saved with the graph, such as a SavedModel's assets, by its name."""
    footprint: Footprint = field(default_factory=Footprint, compare=False)
    """The memory that the file's content takes, which every graph made from this one shares."""
    signatures: tuple[Signature, ...] = ()
    op_defs: Mapping[str, Proto] = field(default_factory=dict)
    """Definitions that the file brings, which cover its custom ops."""
    fetches: tuple[str, ...] = ()
    """Tensors or nodes that the user asked for. Rewrites keep them fetchable."""
    feeds: Mapping[str, object] = field(default_factory=dict)
    """Values that the user gave, by tensor name."""
    problems: tuple[Problem, ...] = ()
    """Remarks on the file itself, such as a last record that was cut off."""
    is_dump: bool = False
    """A compiler wrote it between two passes, so it need not be fit to load."""

    @property
    def meta_graph(self) -> Proto:
        """The MetaGraphDef that it was read from, if any."""
        is_saved_model = hasattr(self.container, "meta_graphs")
        return self.container.meta_graphs[self.meta_graph_index] if is_saved_model else self.container

    @cached_property
    def graph_def_digest(self) -> bytes:
        content = b"" if self.graph_def is None else self.graph_def.SerializeToString(deterministic=True)
        return hashlib.sha256(content).digest()

    def derived(self, size: int) -> "GraphInfo":
        """For a graph of `size` bytes that another tool made from this one."""
        return replace(self, problems=(), footprint=Footprint(size))

    def wanted(self) -> tuple[str, ...]:
        """The tensors known to be fetched: the user's choice, or else the signatures' outputs."""
        return self.fetches or tuple(
            dict.fromkeys(tensor for entry in self.signatures for tensor in entry.outputs.values())
        )

    def fed(self) -> tuple[str, ...]:
        """The tensors known to be fed: the signatures' inputs, and those that the user gave values."""
        return (*(tensor for entry in self.signatures for tensor in entry.inputs.values()), *self.feeds)
