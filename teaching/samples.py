"""The gallery. Each sample is a file in sample_graphs/, which scripts/make_samples.py remakes."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..formats.loading import load
from ..graph import Graph, PasslensError, Signature

FOLDER = Path(__file__).parent.parent / "sample_graphs"


@dataclass(frozen=True, eq=False)
class Sample:
    name: str
    title: str
    sentence: str
    stage: str
    """The pass worth opening on."""
    pipeline: str | None = None
    """None for the default preset."""
    source: str | None = None
    """The program that it was compiled from, if it is that program's graph unchanged."""
    form: str = "switch"
    feeds: Mapping[str, Any] = field(default_factory=dict)
    fetches: tuple[str, ...] = ("out0:0",)
    is_broken: bool = False
    suffix: str = ".pbtxt"

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}{self.suffix}"


def _read_catalogue() -> dict[str, Sample]:
    entries = tomllib.loads((FOLDER / "samples.toml").read_text(encoding="utf-8"))
    for entry in entries.values():
        entry["feeds"] = {f"{name}:0": value for name, value in entry["feeds"].items()}
        entry["fetches"] = tuple(entry.get("fetches", Sample.fetches))
    return {name: Sample(name, **entry) for name, entry in entries.items()}


SAMPLES = _read_catalogue()
"""By name, in the gallery's order. The first is what a new user sees."""


class DumpSample(NamedTuple):
    """A folder of dumps. XLA's is what docs/examples/dump_xla.py writes, less the files that repeat."""

    title: str
    sentence: str
    stage: str


DUMP_SAMPLES = {
    "xla_rnn": DumpSample(
        "XLA compiles a JAX function",
        "Of two loops one is removed, and the other's body is fused. Select a node and read its history.",
        "9 simplify-while-loops",
    )
}


def load_sample(name: str) -> Graph:
    """A sample, with its example feeds and a signature that names its results."""
    if name not in SAMPLES:
        raise PasslensError(f"there is no sample named `{name}`")
    sample = SAMPLES[name]
    graph = load(sample.path)
    if graph.info.names_values:  # Such a file declares its own inputs and outputs.
        return graph.fork(name=name, feeds={t.removesuffix(":0"): v for t, v in sample.feeds.items()})
    inputs, outputs = (
        {t.removesuffix(":0"): t for t in tensors} for tensors in (sample.feeds, sample.fetches)
    )
    signature = Signature(name, inputs, outputs)
    return graph.fork(name=name, feeds=sample.feeds, signatures=(signature,))
