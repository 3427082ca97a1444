"""The graphs that a URL can name: `sample:NAME`, `file:HASH`, `file:HASH/SEQUENCE` and `python:KEY`."""

from functools import cache

from ..graph import PasslensError
from ..passes.dumps.sequences import GraphSequence, open_sequences
from ..teaching.samples import DUMP_SAMPLES, FOLDER, SAMPLES, load_sample
from .shell.extensions import source_kind
from .shell.view import View
from .shell.workspace import Source


@cache
def _dump_sample(name: str) -> GraphSequence:
    return open_sequences([FOLDER / name])[0]


@source_kind("sample")
def sample_source(view: View, name: str) -> Source:
    if dumps := DUMP_SAMPLES.get(name):
        sequence = _dump_sample(name)
        stages = sequence.stages, sequence.first_name
        return Source(("sample", name), dumps.title, sequence.first, *stages, "", dumps.stage)
    sample = SAMPLES.get(name)
    if sample is None:
        raise PasslensError(f"There is no sample named `{name}`.")
    return Source(
        ("sample", sample.name),
        sample.title,
        lambda: load_sample(sample.name),
        passes=sample.pipeline,
        opening_stage=sample.stage,
    )


@source_kind("file")
def file_source(view: View, rest: str) -> Source:
    key, _, name = rest.partition("/")
    sequences = view.workspace.files.sequences(key)
    sequence = next((each for each in sequences if not name or each.name == name), None)
    if sequence is None:
        raise PasslensError(f"That file holds no graph named `{name}`.")
    if sequence.dump_count == 1:
        return Source(("file", key, sequence.name), sequence.name, sequence.first)
    # The stages' identities are part of the key, as they change if the files are dropped and opened again.
    identity = ("file", key, sequence.name, *sequence.stages[:1])
    bundle = view.workspace.files.find(key)
    title = bundle.title if bundle and len(bundle.paths) == len(sequences) == 1 else sequence.name
    stages = sequence.stages, sequence.first_name
    return Source(identity, title, sequence.first, *stages, passes="", unread=sequence.unread_at_start)


@source_kind("python")
def python_source(view: View, key: str) -> Source:
    graph = view.workspace.files.in_memory.get(key)
    if graph is None:
        raise PasslensError("This link is to a graph from a Python process that has ended.")
    return Source(("python", key), graph.info.name, lambda: graph)
