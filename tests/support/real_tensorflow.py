"""Runs a graph in real TensorFlow, set up as it was for the recorded answers or as a user's program would."""

import os
from functools import cache
from itertools import product

import numpy as np

from passlens.formats.tensorflow.graphdef_writer import to_graph_def


@cache
def tensorflow():
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    import tensorflow.compat.v1 as tf

    return tf


AS_RECORDED = {}
AS_DEPLOYED = {"prefix": "import", "grappler": True}
"""What `import_graph_def` and `Session` do by default."""
SETUPS = (AS_RECORDED, AS_DEPLOYED)
BROKEN_BY_GRAPPLER = "random_one_device"
"""Grappler makes a fetch of this reference case dead, before any pass of ours has run."""


def setups_for(case):
    """For a pass that leaves the Switches of a reference case as they are."""
    return [AS_RECORDED] if case == BROKEN_BY_GRAPPLER else SETUPS


def imported(graph, prefix="", into=None):
    tf = tensorflow()
    with (into or tf.Graph()).as_default() as result:
        tf.import_graph_def(tf.GraphDef.FromString(to_graph_def(graph).SerializeToString()), name=prefix)
    return result


def session_on(tf_graph, grappler=True, target=""):
    tf = tensorflow()
    config = tf.ConfigProto(device_count={"CPU": 3}, inter_op_parallelism_threads=4)
    config.operation_timeout_in_ms = 30_000
    if not grappler:
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    return tf.Session(target, tf_graph, config)


def run_in_tensorflow(graph, feeds, fetches, init=(), prefix="", grappler=False):
    """`{"values": {tensor: value}}` or `{"error": {"code", "message"}}`, from a fresh session."""
    scope = prefix and f"{prefix}/"
    with session_on(imported(graph, prefix), grappler) as session:
        try:
            if init:
                session.run([scope + name for name in init])
            fed = {scope + name: value for name, value in feeds.items()}
            values = session.run([scope + name for name in fetches], fed)
        except tensorflow().errors.OpError as error:
            return {"error": {"code": type(error).__name__, "message": error.message}}
    return {"values": dict(zip(fetches, values, strict=True))}


def assert_gives_recorded_results(graph, answers, setups=SETUPS, targets=()):
    for setup, recorded in product(setups, answers["runs"]):
        fetches = [*answers["fetches"], *targets]
        got = run_in_tensorflow(graph, recorded["feeds"], fetches, answers["init"], **setup)
        if "error" in recorded:
            assert got.get("error", {}).get("code") == recorded["error"]["code"], (setup, got)
            continue
        assert "values" in got, (setup, got)
        for tensor, value in recorded["values"].items():
            assert np.shape(got["values"][tensor]) == np.shape(value)
            np.testing.assert_allclose(got["values"][tensor], value, rtol=1e-5, atol=1e-6, err_msg=str(setup))
