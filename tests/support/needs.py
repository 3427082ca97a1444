"""What a test may need from the machine. Without it the test skips, which CI counts as a failure."""

import importlib.util
import os
from functools import cache
from pathlib import Path

import pytest

import passlens

needs_tensorflow = pytest.mark.tensorflow
HAS_TENSORFLOW = importlib.util.find_spec("tensorflow") is not None


def corpus_path(name):
    folder = os.environ.get("PASSLENS_CORPUS")
    if not folder:
        pytest.skip("PASSLENS_CORPUS does not name a folder of public models")
    return Path(folder) / name


@cache
def _loaded(name):
    return passlens.load(corpus_path(name))


def load_public(name):
    return _loaded(name).fork()


TENSORFLOW_MODELS = [
    "ascend_geop_while_loop.pbtxt",
    "ascend_om_while_loop.pbtxt",
    "guesslang.saved_model.pb",
    "impala_agent.pbtxt.gz",
    "mtcnn_frozen.pb.gz",
    "openvino_switch_merge_several_cond_flows.pbtxt",
    "rexgym_ppo_walk.meta.gz",
    "serving_tf_text.saved_model.pb.gz",
    "ssd300_train.pbtxt.gz",
    "tf_functional_while_ops.pbtxt",
    "tf_keras_imagenet_main.pbtxt.gz",
    "tf_lite_control_flow_v1.pbtxt",
    "tf_lite_if_op.pbtxt",
    "tf_loops_and_resource_vars.pbtxt",
    "tf_merge_without_loops.pbtxt",
    "tf_multiple_use_next_iteration.pbtxt",
    "tf_nested_loop.pbtxt",
    "tf_switch_n.pbtxt",
    "tf_while_loop.pbtxt",
    "tfnet_cond_test.meta",
    "tfnet_keras_lstm.saved_model.pb.gz",
    "tfnet_lstm_crf_ner.meta.gz",
    "tfnet_vd_cnn.meta.gz",
    "thai_bigru.saved_model.pb.gz",
]
