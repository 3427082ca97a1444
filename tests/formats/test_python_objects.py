import pytest

import passlens
from passlens.dialects.tensorflow.kinds import WHILE
from support.files import wiring
from support.needs import needs_tensorflow
from support.real_tensorflow import tensorflow


@needs_tensorflow
def test_a_graph_a_graph_def_and_a_meta_graph():
    tf = tensorflow()
    with tf.Graph().as_default() as graph:
        tf.negative(tf.placeholder(tf.float32, name="x"), name="y")
        meta_graph = tf.train.export_meta_graph()
    for source in (graph, graph.as_graph_def(), meta_graph):
        assert wiring(passlens.load(source)) == {"x": "Placeholder", "y": "Neg x:0"}


@needs_tensorflow
def test_a_function_with_its_bodies_and_signature():
    tf = tensorflow()

    @tf.function(autograph=False)
    def count(n):
        return tf.while_loop(lambda i: i < n, lambda i: i + 1, [0])

    with pytest.raises(passlens.LoadError, match="call it once"):
        passlens.load(count)
    for source in (count.get_concrete_function(tf.TensorSpec([], tf.int32)), count):
        graph = passlens.load(source)
        assert len([node for node in graph.nodes() if node.op in WHILE]) == 1
        assert (len(graph.functions), graph.info.signatures[0].inputs) == (2, {"n": "n:0"})


def test_anything_else_is_refused():
    with pytest.raises(passlens.LoadError, match="this int is not a path"):
        passlens.load(3)
