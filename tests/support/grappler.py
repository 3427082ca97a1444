"""TensorFlow's own optimizer, as a source of correct rewrites that passlens did not make."""

from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.formats.tensorflow.graphdef_writer import to_graph_def
from passlens.graph.schema import message

from .real_tensorflow import tensorflow


def optimized_by_grappler(graph, fetches, optimizers=()):
    """By the default passes, unless some are named. Inputs are kept, as a session keeps what it feeds."""
    tf = tensorflow()
    from tensorflow.python.grappler import tf_optimizer

    meta_graph = tf.MetaGraphDef(graph_def=tf.GraphDef.FromString(to_graph_def(graph).SerializeToString()))
    inputs = [node.name for node in graph.nodes() if node.op == "Placeholder"]
    meta_graph.collection_def["train_op"].node_list.value.extend([*fetches, *inputs])
    config = tf.ConfigProto()
    config.graph_options.rewrite_options.min_graph_nodes = -1
    config.graph_options.rewrite_options.optimizers.extend(optimizers)
    optimized = tf_optimizer.OptimizeGraph(config, meta_graph)
    return read_graph_def(message("GraphDef").FromString(optimized.SerializeToString()))
