"""The values in a graph's TensorFlow checkpoint, by key and by variable."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from ...dialects import dialect_of
from ...dialects.tensorflow import kinds
from ...dialects.tensorflow.storage import storage_name
from ...formats.tensorflow.graphdef_reader import read_graph_def
from ...graph import Graph, Node, Output, PasslensError, limits
from ...graph.control import Call
from ...graph.dtypes import DType
from ...graph.info import Checkpoint
from ...graph.node import ARGUMENT
from ...graph.tensors import numpy_type, to_array
from ...isolation.extras import TENSORFLOW
from ...isolation.worker import ForeignError, in_worker

Arrays = Mapping[str, np.ndarray]

_by_key: WeakKeyDictionary[Checkpoint, Arrays] = WeakKeyDictionary()
_restores: WeakKeyDictionary[Checkpoint, dict[str, tuple[str, str]]] = WeakKeyDictionary()


def checkpoint_values(graph: Graph, waiting: Callable[[], None] = lambda: None) -> Arrays:
    """Read-only arrays by checkpoint key; none if the graph came without a checkpoint.

    Raises MissingExtra without TensorFlow, and PasslensError if the checkpoint is damaged.
    """
    checkpoint = graph.info.checkpoint
    if checkpoint is None:
        return {}
    if checkpoint not in _by_key:
        _by_key[checkpoint] = _read(checkpoint, waiting)
    return _by_key[checkpoint]


def variable_values(graph: Graph, waiting: Callable[[], None] = lambda: None) -> Arrays:
    """`checkpoint_values` by the name of each top-level variable that the checkpoint has a value for."""
    checkpoint, stored = graph.info.checkpoint, checkpoint_values(graph, waiting)
    if checkpoint is None:
        return {}
    if checkpoint not in _restores:
        # From the file's graph, since a pass may have pruned the Saver.
        original = graph if graph.info.graph_def is None else read_graph_def(graph.info.graph_def, graph.info)
        _restores[checkpoint] = dict(_restored_variables(original))
    values = {}
    for node in graph.nodes():
        if node.op in kinds.VARIABLE:
            key, part = _restores[checkpoint].get(node.name, (storage_name(node), ""))
            if key in stored:
                values[node.name] = _sliced(stored[key], part, key)
    return values


def _read(checkpoint: Checkpoint, waiting: Callable[[], None]) -> Arrays:
    """TensorFlow gets a copy, since it reads no archives, and takes a path for a pattern or a URL."""
    subject = f"the checkpoint ‘{checkpoint.name}’"
    TENSORFLOW.require(f"Reading {subject}")
    limits.FILE_BYTES.check(checkpoint.size, subject)
    if list(checkpoint.files) == [".index"]:
        raise PasslensError(f"{subject} has an index but no data file")
    try:
        with tempfile.TemporaryDirectory(prefix="passlens-") as folder:
            for suffix, open_file in checkpoint.files.items():
                with open_file() as source, Path(folder, f"checkpoint{suffix}").open("wb") as copy:
                    shutil.copyfileobj(source, copy)
            values = in_worker(TENSORFLOW, _read_in_worker, str(Path(folder, "checkpoint")), waiting=waiting)
    except OSError as error:
        raise PasslensError(f"{subject} cannot be read: {error.strerror}") from error
    except ForeignError as error:
        cause = str(error).replace(str(Path(folder, "checkpoint")), checkpoint.name)  # pyright: ignore[reportPossiblyUnboundVariable]
        raise PasslensError(f"{subject} cannot be read: {cause}") from error
    for array in values.values():
        array.flags.writeable = False
    return values


def _read_in_worker(prefix: str) -> dict[str, np.ndarray]:
    import tensorflow as tf

    reader = tf.train.load_checkpoint(prefix)
    dtypes = {key: DType(each.as_datatype_enum) for key, each in reader.get_variable_to_dtype_map().items()}
    layouts = {key: numpy_type(dtype) for key, dtype in sorted(dtypes.items())}
    return {key: np.array(reader.get_tensor(key), kind) for key, kind in layouts.items() if kind is not None}


def _restored_variables(graph: Graph) -> Iterator[tuple[str, tuple[str, str]]]:
    """(variable, (key, slice)) for each assignment from a restore op, in functions too."""
    dialect = dialect_of(graph)
    calls = (dialect.control(graph, node) for node in graph.all_nodes() if node.op in kinds.CALL)
    operands = {
        argument: operand
        for call in calls
        if isinstance(call, Call) and call.function in graph.functions
        for argument, operand in zip(graph.functions[call.function].arguments, call.operands, strict=False)
    }

    def source(value: Output) -> tuple[Node, int]:
        for _ in range(limits.NESTING.value):
            node = graph[value.node]
            if node.op == ARGUMENT and node.id in operands:
                value = operands[node.id]
            elif node.op in kinds.IDENTITY and node.inputs:
                value = node.inputs[0]
            else:
                break
        return graph[value.node], value.port

    def text(restore: Node, slot: int, port: int) -> str:
        tensor = (
            dialect.constant_value(source(restore.inputs[slot])[0]) if slot < len(restore.inputs) else None
        )
        items = [] if tensor is None else to_array(tensor).ravel().tolist()[port : port + 1]
        return items[0].decode(errors="replace") if items and isinstance(items[0], bytes) else ""

    for node in graph.all_nodes():
        if node.op in ("Assign", "AssignVariableOp") and len(node.inputs) == 2:
            (variable, _), (restore, port) = map(source, node.inputs)
            if restore.op in ("RestoreV2", "RestoreSlice", "Restore") and (key := text(restore, 1, port)):
                yield variable.name, (key, text(restore, 2, port))


def _sliced(whole: np.ndarray, part: str, key: str) -> np.ndarray:
    """A partitioned variable's part is spelled `10 4 5,5:-`: the whole shape, then each start and length."""
    if not part:
        return whole
    try:
        extents = [each.split(",") for each in part.rpartition(" ")[2].split(":")]
        return whole[
            tuple(slice(None) if e == ["-"] else slice(int(e[0]), sum(map(int, e))) for e in extents)
        ]
    except (ValueError, IndexError) as error:
        raise PasslensError(f"‘{key}’ in the checkpoint has no part ‘{part}’") from error
