"""Runs one node in TensorFlow.

Each gets a Session of its own, which every node with the same op and attributes shares. Eager execution would
need a private API, and refuses ops that were deprecated after the graph was written.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ...dialects.ports import input_ports, output_ports
from ...dialects.tensorflow.ops import builtin_ops, default_attrs
from ...graph import Attrs, Graph, Node
from ...graph.dtypes import DType
from ...graph.schema import message
from ...graph.tensors import numpy_type
from ...graph.values import Shape, structure
from ...isolation.extras import TENSORFLOW
from ...isolation.worker import ForeignError, NoKernel, in_worker
from .tensorflow_allowed import ALLOWED_OPS

_KEPT_SESSIONS = 512
_LONGEST_CAUSE = 400


def kernel_for(graph: Graph, node: Node) -> Callable[..., list[np.ndarray]] | None:
    """A `kernel(inputs, waiting)`; None unless the op is allowed and all its ports carry plain tensors."""
    if node.op not in ALLOWED_OPS or node.op in graph.functions:
        return None
    takes, gives = (
        [port.dtype.base for port in ports(graph, node) or ()] for ports in (input_ports, output_ports)
    )
    if len(takes) != len(node.inputs) or any(numpy_type(dtype) is None for dtype in (*takes, *gives)):
        return None
    if node.attrs.function_valued():
        return None
    graph_def = _graph_of_one_node(graph, node, takes)
    return lambda inputs, waiting: in_worker(TENSORFLOW, _run, graph_def, inputs, waiting=waiting)


def _graph_of_one_node(graph: Graph, node: Node, takes: Sequence[DType]) -> bytes:
    """Only declared attributes go in: the others choose devices and compilers. So do no defaults, which an
    older TensorFlow may not know."""
    defaults = default_attrs(graph, node.op)
    given = {each.name: node.attrs.get(each.name) for each in builtin_ops()[node.op].attr}
    attrs = {
        name: value
        for name, value in given.items()
        if value is not None and structure(value) != structure(defaults.get(name))
    }
    graph_def, inputs = message("GraphDef")(), [f"input{slot}" for slot in range(len(takes))]
    if graph.info.graph_def is not None:
        graph_def.versions.producer = graph.info.graph_def.versions.producer
    for name, dtype in zip(inputs, takes, strict=True):
        placeholder = graph_def.node.add(name=name, op="Placeholder")
        Attrs({"dtype": dtype, "shape": Shape(None)}).write_changes(placeholder.attr)
    Attrs(attrs).write_changes(graph_def.node.add(name="node", op=node.op, input=inputs).attr)
    return graph_def.SerializeToString(deterministic=True)


# The rest runs in the worker.


def _run(graph_def: bytes, inputs: Sequence[Any]) -> list[np.ndarray]:
    import tensorflow as tf

    session, node = _session(graph_def)
    try:
        outputs = session.run(list(node.outputs), dict(zip(node.inputs, inputs, strict=True)))
    except tf.errors.ResourceExhaustedError:
        raise MemoryError from None
    except tf.errors.OpError as error:
        is_absent = isinstance(error, tf.errors.UnimplementedError | tf.errors.NotFoundError)
        cause = _cause(error.message)
        raise (NoKernel if is_absent or "No OpKernel" in cause else ForeignError)(cause) from None
    kinds = (numpy_type(DType(tensor.dtype.as_datatype_enum)) for tensor in node.outputs)
    return [np.asarray(value, kind) for value, kind in zip(outputs, kinds, strict=True)]


@lru_cache(_KEPT_SESSIONS)
def _session(graph_def: bytes) -> tuple[Any, Any]:
    import tensorflow as tf

    config = tf.compat.v1.ConfigProto(device_count={"GPU": 0}, inter_op_parallelism_threads=-1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default() as graph:
        try:
            tf.import_graph_def(tf.compat.v1.GraphDef.FromString(graph_def), name="")
        except (ValueError, tf.errors.OpError) as error:
            raise NoKernel(_cause(str(error))) from None
    return tf.compat.v1.Session(graph=graph, config=config), graph.get_operation_by_name("node")


def _cause(text: str) -> str:
    """The line that matters, without the Python stack that TensorFlow wraps around it."""
    lines = [line.strip() for line in text.partition("[[{{node")[0].splitlines() if line.strip()]
    is_wrapped = text.startswith("Graph execution error")
    return "".join(lines[-1:] if is_wrapped else lines[:1])[:_LONGEST_CAUSE]
