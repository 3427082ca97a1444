"""TensorFlow's Grappler, as a Session runs it."""

import sys
from collections.abc import Sequence

from ....dialects import dialect_of
from ....dialects.tensorflow.ops import op_def
from ....graph import Graph, Node, PasslensError
from ....graph.dialect import PLAIN
from ....graph.dtypes import RESOURCE, VARIANT
from ....graph.graph import split_tensor_name
from ....graph.schema import Proto, message
from ....isolation.extras import TENSORFLOW
from ..tensorflow_allowed import ALLOWED_OPS
from .optimizer import Optimizer, ToolPass, Usage

_OFF = 2
# In the order of TensorFlow 2.21, each with the field of RewriterConfig that switches it off, and its value.
_SWITCHES = {
    "model_pruner": ("disable_model_pruning", True),
    "tfg_optimizer": ("disable_tfg_optimizer", True),
    "implementation_selector": ("implementation_selector", _OFF),
    "function_optimizer": ("function_optimization", _OFF),
    "common_subgraph_elimination": ("common_subgraph_elimination", _OFF),
    "constant_folding": ("constant_folding", _OFF),
    "shape_optimizer": ("shape_optimization", _OFF),
    "arithmetic_optimizer": ("arithmetic_optimization", _OFF),
    "layout": ("layout_optimizer", _OFF),
    "remapper": ("remapping", _OFF),
    "loop_optimizer": ("loop_optimization", _OFF),
    "dependency_optimizer": ("dependency_optimization", _OFF),
    "memory_optimizer": ("memory_optimization", 1),
}


def encode_for_grappler(graph: Graph) -> bytes:
    """A MetaGraphDef that names the fetches. With none known, whatever nothing reads is kept."""
    from ....formats.tensorflow.graphdef_writer import to_graph_def
    from ...pruning import sinks

    if unsafe := next((node for node in graph.all_nodes() if _may_run_unsafely(graph, node)), None):
        raise PasslensError(
            f"Grappler may run `{unsafe.name}` to fold it, and {unsafe.op} is not known to touch nothing "
            "outside the graph; `prune` it away first"
        )
    kept = [*(graph.info.wanted() or (node.name for node in sinks(graph))), *graph.info.fed()]
    meta_graph = message("MetaGraphDef")(graph_def=to_graph_def(graph))
    meta_graph.collection_def["train_op"].node_list.value.extend(split_tensor_name(name)[0] for name in kept)
    return meta_graph.SerializeToString()


def decode_graph_def(data: bytes, original: Graph) -> Graph:
    from ....formats.protobuf.parsing import parse_binary
    from ....formats.tensorflow.graphdef_reader import read_graph_def

    return read_graph_def(parse_binary(message("GraphDef"), data), original.info.derived(len(data)))


def native_graph_def(graph: Graph) -> Proto:
    from ....formats.tensorflow.graphdef_writer import to_graph_def

    ours, theirs = to_graph_def(graph), sys.modules.get("tensorflow.core.framework.graph_pb2")
    return ours if theirs is None else theirs.GraphDef.FromString(ours.SerializeToString())


def _may_run_unsafely(graph: Graph, node: Node) -> bool:
    """Constant folding runs any op that TensorFlow calls stateless, unless it takes or gives a handle."""
    dialect, definition = dialect_of(graph), op_def(graph, node.op)
    if definition is None or definition.is_stateful or node.op in ALLOWED_OPS:
        return False
    ports = (*definition.input_arg, *definition.output_arg)
    has_handle = any(each.is_ref or each.type in (RESOURCE, VARIANT) for each in ports)
    is_wiring = (
        dialect.traits(node) is not PLAIN or dialect.control(graph, node) or not (ports or definition.attr)
    )
    return not (has_handle or is_wiring)


def _list_passes(level: str) -> list[ToolPass]:
    return list(map(ToolPass, _SWITCHES))


def _optimize(model: bytes, level: str, off: frozenset[str]) -> bytes:
    from tensorflow.core.protobuf import config_pb2, meta_graph_pb2
    from tensorflow.python.grappler import tf_optimizer

    config = config_pb2.ConfigProto()
    config.graph_options.rewrite_options.min_graph_nodes = -1
    for field, value in map(_SWITCHES.__getitem__, off):
        setattr(config.graph_options.rewrite_options, field, value)
    result: Proto = tf_optimizer.OptimizeGraph(
        config, meta_graph_pb2.MetaGraphDef.FromString(model), verbose=False
    )
    return result.SerializeToString(deterministic=True)


_SCRIPT = """
import tensorflow.compat.v1 as tf
from google.protobuf import text_format
from tensorflow.python.grappler import tf_optimizer

fetches = {fetches!r}
original = tf.GraphDef()
if path.suffix == ".pbtxt":
    text_format.Parse(path.read_text(), original)
else:
    original.ParseFromString(path.read_bytes())


def run(graph_def):
    config = tf.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Session(graph=tf.Graph(), config=config) as session:
        tf.import_graph_def(graph_def, name="")
        names = {{node.name for node in graph_def.node}}
        given = {{name: value for name, value in feeds.items() if name.split(":")[0] in names}}
        values = session.run([name.lstrip("^") for name in fetches], given)
    return [value for value in values if value is not None]


model = original{calls}
expected, got = run(original), run(model)
"""
_CALL = """meta_graph = tf.MetaGraphDef(graph_def=model)
kept = [name.strip("^").split(":")[0] for name in fetches]
meta_graph.collection_def["train_op"].node_list.value.extend(kept)
config = tf.ConfigProto(graph_options={{"rewrite_options": {options!r}}})
model = tf_optimizer.OptimizeGraph(config, meta_graph)"""


def _call(level: str, departures: Sequence[ToolPass]) -> str:
    return _CALL.format(options={"min_graph_nodes": -1, **dict(_SWITCHES[each.name] for each in departures)})


def _switching_off(names: Sequence[str]) -> str:
    settings = (f"{field} = {value}" for field, value in map(_SWITCHES.__getitem__, names))
    return "; ".join(f"config.graph_options.rewrite_options.{each}" for each in settings)


GRAPPLER = Optimizer(
    "grappler",
    TENSORFLOW,
    _list_passes,
    _optimize,
    encode_for_grappler,
    decode_graph_def,
    Usage(_SCRIPT, _call, _switching_off),
)
