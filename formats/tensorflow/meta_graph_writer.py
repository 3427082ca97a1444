"""Puts a rewritten graph into its MetaGraphDef, so that TensorFlow's loaders still accept the whole.

A MetaGraph names nodes in its saver, signatures and collections, and loading fails if one is gone. The
nodes that restore and initialise the model are therefore put back from the original if a pass removed
them. Any other entry that names a removed node is dropped, with a note.
"""

import re
from collections.abc import Iterator

from ...dialects.tensorflow import kinds
from ...graph import Graph, PasslensError, Problem
from ...graph.functions import reachable_functions
from ...graph.graph import split_tensor_name
from ...graph.reach import reach
from ...graph.schema import Proto
from ..protobuf import wire
from .containers import INIT_SIGNATURE
from .graphdef_reader import read_graph_def
from .graphdef_writer import to_graph_def

_MAIN_OP = "saved_model_main_op"
_RUN_ON_LOADING = ("legacy_init_op", _MAIN_OP, "table_initializer", "saved_model_assets")
_TENSOR_NAME = re.compile(r"\^?[\w.][\w./>-]*(?::\d+)?")
_DEEPEST_ENTRY = 64


def rewrite_meta_graph(meta_graph: Proto, graph: Graph) -> list[Problem]:
    """Change `meta_graph`, which holds the graph as it was read, to hold `graph`."""
    originals = {node.name: node for node in meta_graph.graph_def.node}
    graph_def = to_graph_def(graph)
    present = {node.name for node in graph_def.node}
    notes = list(_forget_objects(meta_graph, graph))
    _put_back(graph_def, meta_graph.graph_def, set(_needed_for_loading(meta_graph, present)))
    ops = {node.name: node.op for node in graph_def.node}
    gone = originals.keys() - ops.keys()
    pinned = {name for name, op in ops.items() if op in kinds.CONST and name in originals}
    pinned = {name for name in pinned if originals[name].op not in kinds.CONST}
    notes += [*_trim_signatures(meta_graph, gone, pinned), *_trim_collections(meta_graph, gone)]
    meta_graph.graph_def.CopyFrom(graph_def)
    return [Problem("note", "not-exported", note) for note in notes]


def is_frozen(graph: Graph) -> bool:
    """Whether a pass has made a constant of one of the file's variables."""
    # Not `info.graph_def`, which after another tool's pass is what that tool gave.
    read = () if graph.info.meta_graph is None else graph.info.meta_graph.graph_def.node
    now = (graph.find(node.name) for node in read if node.op in kinds.VARIABLE)
    return any(node and node.op in kinds.CONST for node in now)


def _forget_objects(meta_graph: Proto, graph: Graph) -> Iterator[str]:
    """A loader would restore into the constants, or look for methods that are gone."""
    frozen = is_frozen(graph)
    if frozen:
        if left := [node.name for node in graph.nodes() if node.op in kinds.VARIABLE]:
            raise PasslensError(
                f"`{left[0]}` is not frozen, and the saver no longer fits; write a .pb instead"
            )
        meta_graph.ClearField("saver_def")
        for key in [key for key in meta_graph.collection_def if key.endswith(("variables", "savers"))]:
            del meta_graph.collection_def[key]
        yield "The model is frozen, so its saver is left out, and it needs no checkpoint."
    methods = meta_graph.object_graph_def.concrete_functions
    if meta_graph.HasField("object_graph_def") and (frozen or not graph.functions.keys() >= set(methods)):
        meta_graph.ClearField("object_graph_def")
        # `tf.saved_model.load` would now take this for a signature, and refuse it if it reads an asset.
        if meta_graph.asset_file_def and _MAIN_OP in meta_graph.collection_def:
            meta_graph.signature_def.pop(INIT_SIGNATURE, None)
        yield "The model's Python objects and methods are left out; its signatures stay."


def _node_name(tensor: str) -> str:
    return split_tensor_name(tensor)[0]


def _needed_for_loading(meta_graph: Proto, present: set[str]) -> Iterator[str]:
    saver = meta_graph.saver_def
    tensors = [saver.filename_tensor_name, saver.save_tensor_name, saver.restore_op_name]
    tensors += [asset.tensor_info.name for asset in meta_graph.asset_file_def]
    if INIT_SIGNATURE in meta_graph.signature_def:
        tensors += [tensor.name for tensor in meta_graph.signature_def[INIT_SIGNATURE].outputs.values()]
    yield from map(_node_name, tensors)
    for key, collection in meta_graph.collection_def.items():
        for entry in _entries(collection):
            names = _names_in(entry)
            # A variable's entry begins with its name, and goes on to its initializer and snapshot.
            is_kept_variable = key.endswith("variables") and names and names[0] in present
            if is_kept_variable or key in _RUN_ON_LOADING:
                yield from names


def _put_back(graph_def: Proto, original: Proto, needed: set[str]) -> None:
    present = {node.name for node in graph_def.node}
    removed = {node.name: node for node in original.node if node.name not in present}

    def removed_sources(name: str) -> Iterator[str]:
        node = removed[name]
        groups = node.attr["_class"].list.s if "_class" in node.attr else ()
        named = (
            *map(_node_name, node.input),
            *(g.decode(errors="replace").removeprefix("loc:@") for g in groups),
        )
        return (source for source in named if source in removed)

    restored = reach(needed & removed.keys(), removed_sources)
    graph_def.node.extend(node for name, node in removed.items() if name in restored)
    if restored and original.library.function:
        whole = read_graph_def(original)
        called = set(reachable_functions(whole, (node for node in whole.nodes() if node.name in restored)))
        called -= {function.signature.name for function in graph_def.library.function}
        graph_def.library.function.extend(f for f in original.library.function if f.signature.name in called)


def _trim_signatures(meta_graph: Proto, gone: set[str], pinned: set[str]) -> Iterator[str]:
    for name, signature in sorted(meta_graph.signature_def.items()):
        lost_inputs = _remove_tensors(signature.inputs, gone | pinned)
        lost_outputs = _remove_tensors(signature.outputs, gone)
        if lost_outputs and not signature.outputs:
            del meta_graph.signature_def[name]
            yield f"The signature ‘{name}’ is left out, because its outputs are gone."
        elif lost := [f"‘{key}’" for key in (*lost_inputs, *lost_outputs)]:
            yield f"The signature ‘{name}’ no longer has {', '.join(lost)}, which a pass pinned or removed."


def _remove_tensors(tensor_infos: Proto, names: set[str]) -> list[str]:
    lost = [key for key in sorted(tensor_infos) if not names.isdisjoint(_names_in(tensor_infos[key]))]
    for key in lost:
        del tensor_infos[key]
    return lost


def _trim_collections(meta_graph: Proto, gone: set[str]) -> Iterator[str]:
    trimmed = []
    for key, collection in sorted(meta_graph.collection_def.items()) if gone else ():
        entries = _entries(collection)
        stale = [index for index, entry in enumerate(entries) if not gone.isdisjoint(_names_in(entry))]
        for index in reversed(stale):
            del entries[index]
        if stale:
            trimmed.append(f"‘{key}’")
            if not entries:
                del meta_graph.collection_def[key]
    if trimmed:
        yield f"Entries that name removed nodes are left out of the collections {', '.join(trimmed)}."


def _entries(collection: Proto) -> Proto:
    kind = collection.WhichOneof("kind")
    return getattr(collection, kind).value if kind in ("node_list", "bytes_list", "any_list") else []


def _names_in(entry: str | bytes | Proto) -> list[str]:
    """Whatever could be a node's name. Entries are messages of many types, so every string in one counts."""
    if isinstance(entry, str):
        return [_node_name(entry)]
    names = []
    pending = [(memoryview(entry if isinstance(entry, bytes) else entry.SerializeToString()), 0)]
    for data, depth in pending:
        for field in wire.fields(data):
            if field.wire_type == wire.SIZED and field.is_whole:
                text = bytes(field.payload).decode(errors="replace")
                if _TENSOR_NAME.fullmatch(text):
                    names.append(_node_name(text))
                elif depth < _DEEPEST_ENTRY:
                    pending.append((field.payload, depth + 1))
    return names
