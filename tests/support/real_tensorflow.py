"""Runs a graph in real TensorFlow, set up as it was for the recorded answers."""

import os
from functools import cache

import numpy as np

from passlens.formats.tensorflow.graphdef_writer import to_graph_def


@cache
def tensorflow():
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    import tensorflow.compat.v1 as tf

    return tf


def imported(graph):
    tf = tensorflow()
    with tf.Graph().as_default() as result:
        tf.import_graph_def(tf.GraphDef.FromString(to_graph_def(graph).SerializeToString()), name="")
    return result


def run_in_tensorflow(graph, feeds, fetches, init=()):
    """`{"values": {tensor: value}}` or `{"error": {"code", "message"}}`, from a fresh session."""
    tf = tensorflow()
    config = tf.ConfigProto(device_count={"CPU": 3}, inter_op_parallelism_threads=4)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    options = tf.RunOptions(timeout_in_ms=30_000)
    with tf.Session(graph=imported(graph), config=config) as session:
        try:
            if init:
                session.run(list(init), options=options)
            values = session.run(list(fetches), feeds, options=options)
        except tf.errors.OpError as error:
            return {"error": {"code": type(error).__name__, "message": error.message}}
    return {"values": dict(zip(fetches, values, strict=True))}


def assert_gives_recorded_results(graph, answers):
    for recorded in answers["runs"]:
        got = run_in_tensorflow(graph, recorded["feeds"], answers["fetches"], answers["init"])
        if "error" in recorded:
            assert got.get("error", {}).get("code") == recorded["error"]["code"], got
            continue
        assert "values" in got, got
        for tensor, value in recorded["values"].items():
            assert np.shape(got["values"][tensor]) == np.shape(value)
            np.testing.assert_allclose(got["values"][tensor], value, rtol=1e-5, atol=1e-6)
