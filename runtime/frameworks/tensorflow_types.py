"""TensorFlow's static shape inference, one body at a time. It runs shape functions, and never a kernel.

TensorFlow sees a skeleton of each body. Weights, arguments, calls, unknown ops and ops with outside effects
are placeholders of the types known so far, so it gets no file name to open and no function to instantiate.
A body is inferred again when another has added to what is known of its placeholders.

This is the inference for display. Grappler does it, in one call for each body, so it suits large graphs and
gets through frames, cycles and faults. Rewrites use `tensorflow_shapes`, which goes op by op and refuses a
broken graph, but finds the shapes that hold in every trip of a While, and those of a list's elements.
"""

import math
import re
from collections.abc import Callable

from ...dialects import dialect_of
from ...dialects.effects import effect_of
from ...dialects.ports import input_count
from ...dialects.sources import sources_of
from ...dialects.tensorflow import kinds
from ...dialects.tensorflow.effects import UPDATE_PREFIXES
from ...dialects.types import Types
from ...graph import TOP, Graph, Node, Output
from ...graph.dialect import EffectLevel
from ...graph.dtypes import FLOAT32, STRING, UNKNOWN
from ...graph.schema import Proto, message
from ...graph.types import TensorType, Type
from ...graph.values import AttrPlaceholder, encode
from ...isolation.extras import TENSORFLOW
from ...isolation.worker import in_worker

_MOST_ROUNDS = 12
_LARGEST_CONSTANT = 128

Shapes = dict[str, list[tuple[int, ...] | None]]


def infer(graph: Graph, types: Types, waiting: Callable[[], None]) -> None:
    bodies = [_Body(graph, types, function) for function in graph.bodies()]
    for _ in range(_MOST_ROUNDS):
        skeletons = [skeleton for body in bodies if (skeleton := body.skeleton_if_changed())]
        if not skeletons:
            break
        shapes = in_worker(TENSORFLOW, _static_shapes, skeletons, waiting=waiting)
        types.learn(
            {
                Output(int(name[1:]), port): TensorType(UNKNOWN, tuple(None if d < 0 else d for d in dims))
                for name, outputs in shapes.items()
                if name.startswith("n")
                for port, dims in enumerate(outputs)
                if dims is not None
            }
        )


def import_refusal(graph: Graph) -> tuple[str, list[int]] | None:
    """What the importer says against the shapes at the top level, and the nodes that it names."""
    body = _ImportedBody(graph, Types(graph), TOP)
    skeleton = body.skeleton_if_changed()
    said = in_worker(TENSORFLOW, _import, skeleton) if skeleton else ""
    if not said:
        return None
    nodes = [int(number) for number in re.findall(r"(?:node |Node ')n(\d+)", said) if int(number) in graph]
    said = re.sub(r" for '\{\{node .*?\)'(?= with input shapes)|Node 'n\d+' ", "", said, flags=re.DOTALL)
    return " ".join(said.split()), nodes


class _Body:
    kept_marks: tuple[str, ...] = ()
    oldest_version = 22

    def __init__(self, graph: Graph, types: Types, function: str) -> None:
        self.graph, self.types = graph, types
        self.kept = {node.id: node for node in graph.nodes(function) if self._is_kept(node)}
        self.fed = sorted(
            {each for node in self.kept.values() for each in node.inputs if each.node not in self.kept}
        )
        self.asked_with: list[Type] | None = None

    def _is_kept(self, node: Node) -> bool:
        graph, dialect = self.graph, dialect_of(self.graph)
        traits = dialect.traits(node)
        if node.is_implicit or traits.input or traits.recv or node.id in sources_of(graph).controls:
            return False
        if traits.constant:
            value = dialect.constant_value(node)
            dims = value and value.shape.dims
            return bool(
                value and value.dtype != STRING and dims is not None and math.prod(dims) <= _LARGEST_CONSTANT
            )
        effect = effect_of(graph, node)
        is_update = effect.is_action and not effect.runs_unread  # It hands on the variable that it sets.
        if not effect.is_known or (effect.level == EffectLevel.EFFECT and not is_update):
            return False
        is_generic = node.function and any(isinstance(each, AttrPlaceholder) for each in node.attrs.values())
        has_its_inputs = input_count(graph, node) == len(node.inputs)
        return has_its_inputs and not (is_generic or node.attrs.function_valued())

    def skeleton_if_changed(self) -> bytes:
        known = [self.types.of(value) for value in self.fed]
        if known == self.asked_with or not self.kept:
            return b""
        self.asked_with, read = known, self.graph.info.graph_def
        producer = read.versions.producer if read else _Body.oldest_version
        skeleton = message("GraphDef")(versions={"producer": max(producer, self.oldest_version)})
        for value, type_ in zip(self.fed, known, strict=True):
            tensor = type_ if isinstance(type_, TensorType) else TensorType()
            # Grappler forgets the shape of a Placeholder, since a feed might break it.
            proto = skeleton.node.add(name=self._spelled(value), op="VariableV2")
            encode(tensor.dtype or FLOAT32, proto.attr["dtype"])
            encode(tensor.shape, proto.attr["shape"])
        for node in self.kept.values():
            self._write(node, skeleton.node.add())
        return skeleton.SerializeToString()

    def _write(self, node: Node, proto: Proto) -> None:
        proto.MergeFromString(node.attrs.encoded())
        for name in [name for name in proto.attr if name.startswith("_") and name not in self.kept_marks]:
            del proto.attr[name]
        proto.name, proto.op = f"n{node.id}", node.op
        proto.input.extend(map(self._spelled, node.inputs))

    def _spelled(self, value: Output) -> str:
        return f"n{value.node}:{value.port}" if value.node in self.kept else f"fed{value.node}_{value.port}"


class _ImportedBody(_Body):
    """The importer also judges inputs and updates. It evaluates neither."""

    kept_marks, oldest_version = ("_output_shapes",), 0

    def _is_kept(self, node: Node) -> bool:
        is_update = node.op.startswith(UPDATE_PREFIXES) and effect_of(self.graph, node).is_known
        return is_update or node.op in kinds.PLACEHOLDER or super()._is_kept(node)


def _import(skeleton: bytes) -> str:
    """In the worker."""
    import tensorflow as tf

    try:
        with tf.Graph().as_default():
            tf.import_graph_def(tf.compat.v1.GraphDef.FromString(skeleton), name="")
    except (tf.errors.OpError, ValueError) as error:
        return str(error)
    return ""


def _static_shapes(skeletons: list[bytes]) -> Shapes:
    """In the worker. A body that TensorFlow refuses gives no shapes, unless it refuses all."""
    import tensorflow as tf
    from tensorflow.python.grappler.item import Item

    shapes: Shapes = {}
    refusals = []
    for skeleton in skeletons:
        meta_graph = tf.compat.v1.MetaGraphDef()
        meta_graph.graph_def.ParseFromString(skeleton)
        meta_graph.collection_def["train_op"].node_list.value.extend(
            n.name for n in meta_graph.graph_def.node
        )
        try:
            properties = Item(meta_graph).GetOpProperties()
        except (tf.errors.OpError, ValueError) as error:
            refusals.append(error)
            continue
        for name, outputs in properties.items():
            shapes[name] = [
                None if o.shape.unknown_rank else tuple(d.size for d in o.shape.dim) for o in outputs
            ]
    if len(refusals) == len(skeletons) > 0:
        raise refusals[0]
    return shapes
