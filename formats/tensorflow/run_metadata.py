"""RunMetadata: what a run was given, what the optimizer made of it, and its partitions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...graph import Graph, GraphInfo
from ...graph.graph import split_tensor_name
from ...graph.schema import Proto, message
from ..series import Series, Snapshot
from .graphdef_reader import read_graph_def

PARTITIONS = "partitions"


def run_metadata_series(run: Proto, info: GraphInfo) -> list[Series]:
    info = replace(info, format="RunMetadata")
    series = []
    if run.partition_graphs:
        series.append(Series.single(info.name, partial(join_partitions, run.partition_graphs, info)))
    for number, function in enumerate(run.function_graphs, 1):
        stages = {
            "before optimization": function.pre_optimization_graph,
            "after optimization": function.post_optimization_graph,
        }
        snapshots = [
            Snapshot(name, partial(read_graph_def, graph, info))
            for name, graph in stages.items()
            if graph.node
        ]
        if function.partition_graphs:
            snapshots.append(Snapshot(PARTITIONS, partial(join_partitions, function.partition_graphs, info)))
        if snapshots:
            series.append(Series(f"{info.name}: function {number}", tuple(snapshots)))
    return series


def join_partitions(partitions: Sequence[Proto], info: GraphInfo) -> Graph:
    """One graph with the nodes of every partition. A Send and its Recv pair up by their attributes."""
    joined, taken, functions = message("GraphDef")(), set(), set()
    for partition in partitions:
        device = next((node.device for node in partition.node if node.device), "")
        renamed = _tell_apart({node.name for node in partition.node}, taken)
        for original in partition.node:
            node = joined.node.add()
            node.CopyFrom(original)
            node.device = node.device or device
            if renamed:
                node.name = renamed.get(node.name, node.name)
                node.input[:] = [_respelled(spelling, renamed) for spelling in node.input]
        library = [f for f in partition.library.function if f.signature.name not in functions]
        functions.update(function.signature.name for function in library)
        joined.library.function.extend(library)
        joined.versions.CopyFrom(partition.versions)
    return read_graph_def(joined, info)


def _tell_apart(names: set[str], taken: set[str]) -> dict[str, str]:
    """New names for those that an earlier partition has used. Adds them all to `taken`."""
    clashing, renamed = sorted(names & taken), {}
    taken |= names
    for name in clashing:
        renamed[name] = name
        while renamed[name] in taken:
            renamed[name] += "_"
        taken.add(renamed[name])
    return renamed


def _respelled(spelling: str, renamed: dict[str, str]) -> str:
    name, _ = split_tensor_name(spelling)
    return spelling.replace(name, renamed[name], 1) if name in renamed else spelling
