"""MetaGraphDef and SavedModel: the messages that wrap a GraphDef."""

import re
from dataclasses import replace
from functools import partial

from ...graph import Graph, GraphInfo, Signature
from ...graph.schema import Proto
from ..faults import Unreadable
from ..series import Series
from .graphdef_reader import read_graph_def

SAVED_MODEL_FILE = re.compile(r"saved_model\.pb(?:txt)?(?:\.gz)?")
INIT_SIGNATURE = "__saved_model_init_op"

_INIT_SIGNATURES = (INIT_SIGNATURE, "__saved_model_train_op")


def read_meta_graph(meta_graph: Proto, info: GraphInfo) -> Graph:
    signatures = tuple(
        Signature(name, _tensors(signature.inputs), _tensors(signature.outputs))
        for name, signature in sorted(meta_graph.signature_def.items())
        if name not in _INIT_SIGNATURES
    )
    op_defs = {op.name: op for op in meta_graph.meta_info_def.stripped_op_list.op}
    container = meta_graph if info.container is None else info.container
    info = replace(info, container=container, signatures=signatures, op_defs=op_defs)
    return read_graph_def(meta_graph.graph_def, info)


def saved_model_series(saved_model: Proto, info: GraphInfo) -> list[Series]:
    """One for each MetaGraph, those tagged `serve` first."""
    if not saved_model.meta_graphs:
        raise Unreadable("is a SavedModel with no MetaGraph in it")
    listed = sorted(enumerate(saved_model.meta_graphs), key=lambda e: "serve" not in e[1].meta_info_def.tags)
    return [
        Series.single(
            f"{info.name}: {', '.join(each.meta_info_def.tags)}",
            partial(read_meta_graph, each, replace(info, container=saved_model, meta_graph_index=index)),
        )
        for index, each in listed
    ]


def _tensors(tensor_infos: Proto) -> dict[str, str]:
    """A sparse or composite tensor is several, each under a key of its own."""
    named, pending = {}, sorted(tensor_infos.items())
    for key, tensor in pending:
        named[key] = tensor.name
        for part in ("values", "indices", "dense_shape"):
            named[f"{key}/{part}"] = getattr(tensor.coo_sparse, f"{part}_tensor_name")
        pending += [(f"{key}/{index}", part) for index, part in enumerate(tensor.composite_tensor.components)]
    return {key: name for key, name in named.items() if name}
