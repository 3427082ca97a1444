"""Follows docs/fixing-a-model.md."""

import runpy
import shutil

import numpy as np
import pytest

import passlens
from support.array_models import building
from support.needs import needs_tensorflow
from support.real_tensorflow import imported, run_in_tensorflow, tensorflow
from support.reference import ROOT
from support.transcripts import blocks, follow

PAGE = (ROOT / "docs" / "fixing-a-model.md").read_text()
CHECKPOINT, FROZEN = PAGE.split("## A frozen file that does not load")


@pytest.fixture(autouse=True)
def in_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@needs_tensorflow
def test_the_rnn_goes_from_its_checkpoint_to_a_tflite_file_that_gives_tensorflow_s_values():
    with building():
        runpy.run_path("save_rnn.py")
    assert follow(CHECKPOINT) == [1, 0, 0]
    names, tf = {}, tensorflow()
    exec(*blocks(CHECKPOINT, "python"), names)
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph("rnn.meta").restore(session, "./rnn")
        expected = session.run("y:0", {"x:0": names["x"], "training:0": False})
    np.testing.assert_allclose(names["y"], expected, atol=1e-6)


def test_each_command_on_the_frozen_file_prints_what_the_page_shows():
    assert follow(FROZEN) == [1, 1, 0, 0, 0, 0]


@needs_tensorflow
def test_tensorflow_gives_the_page_s_error_before_and_its_value_after():
    follow(FROZEN)
    with pytest.raises(ValueError, match="float_ref") as refusal:
        imported(passlens.load("frozen.pbtxt"))
    assert f"ValueError: {refusal.value}" in PAGE
    assert run_in_tensorflow(passlens.load("fixed.pb"), {"x:0": 2}, ["score:0"]) == {
        "values": {"score:0": 192}
    }
