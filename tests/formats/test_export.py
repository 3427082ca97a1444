import io
import shutil
import zipfile

import numpy as np
import pytest

import passlens
from passlens.formats.atomic import writing
from passlens.formats.sources.finding import find_series
from passlens.formats.tensorflow import container_writer
from passlens.formats.tensorflow.container_writer import download
from support.faults import applied
from support.needs import load_public, needs_tensorflow
from support.real_tensorflow import tensorflow
from support.reference import REFERENCE, load_case

CONTAINERS = REFERENCE / "containers"
DEPLOY = "pin{tensor=training:0 value=false} prune"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A TensorFlow 1 model with a flag, a loop, an optimizer and a vocabulary file, saved in both ways."""
    tf, folder = tensorflow(), tmp_path_factory.mktemp("trained")
    (folder / "words.txt").write_text("zero\none\ntwo\n")
    was_v2 = tf.control_flow_v2_enabled()
    tf.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), tf.Session() as session:
            word, training = tf.placeholder(tf.string, [], "word"), tf.placeholder(tf.bool, [], "training")
            words = tf.lookup.TextFileInitializer(str(folder / "words.txt"), tf.string, -2, tf.int64, -1)
            count = tf.cast(tf.lookup.StaticHashTable(words, -1).lookup(word), tf.int32)
            weight = tf.Variable(1.0, name="weight", use_resource=False)
            _, power = tf.while_loop(lambda i, _: i < count, lambda i, y: (i + 1, y * weight), [0, 1.0])
            out = tf.identity(tf.cond(training, lambda: power * 0.5, lambda: power + 1), "out")
            loss = tf.identity(weight * weight, "loss")
            tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss)
            session.run(tf.global_variables_initializer())
            session.run(weight.assign(3.0))
            builder = tf.saved_model.Builder(str(folder / "model"))
            predict = tf.saved_model.predict_signature_def
            signatures = {
                "serving_default": predict({"word": word, "training": training}, {"out": out}),
                "loss": predict({"word": word}, {"loss": loss}),
            }
            assets, main_op = tf.get_collection(tf.GraphKeys.ASSET_FILEPATHS), tf.tables_initializer()
            builder.add_meta_graph_and_variables(session, ["serve"], signatures, assets, main_op=main_op)
            builder.save()
            tf.train.Saver().save(session, str(folder / "checkpoint-7"))
    finally:
        if was_v2:
            tf.enable_control_flow_v2()
    return folder


def export(graph, path):
    with writing() as drafts:
        return container_writer.export(graph, path, drafts)


def serve(folder, **inputs):
    tf = tensorflow()
    with tf.Session(graph=tf.Graph()) as session:
        signature = tf.saved_model.load(session, ["serve"], str(folder)).signature_def["serving_default"]
        feeds = {tensor.name: inputs[key] for key, tensor in signature.inputs.items()}
        return session.run({key: tensor.name for key, tensor in signature.outputs.items()}, feeds)


@needs_tensorflow
@pytest.mark.parametrize(
    "passes", ["functionalize", DEPLOY, f"{DEPLOY} functionalize", "functionalize prune lower"]
)
def test_a_saved_model_keeps_its_variables_assets_and_signature(trained, tmp_path, passes):
    export(applied(passlens.load(trained / "model"), passes, ["out:0"]), tmp_path / "new")
    assert (tmp_path / "new" / "assets" / "words.txt").exists()
    assert serve(tmp_path / "new", word="two", training=False) == {"out": 10}
    loaded = tensorflow().saved_model.load_v2(str(tmp_path / "new")).signatures["serving_default"]
    inputs = {"word": "two"} if "pin" in passes else {"word": "two", "training": False}
    assert loaded(**{key: tensorflow().constant(value) for key, value in inputs.items()})["out"] == 10


@needs_tensorflow
def test_what_the_signatures_lose_is_said(trained, tmp_path):
    notes = export(applied(passlens.load(trained / "model"), DEPLOY, ["out:0"]), tmp_path / "new")
    text = " ".join(note.message for note in notes)
    assert "‘loss’ is left out" in text
    assert "no longer has ‘training’" in text
    assert [(s.name, list(s.inputs)) for s in passlens.load(tmp_path / "new").info.signatures] == [
        ("serving_default", ["word"])
    ]


@needs_tensorflow
@pytest.mark.parametrize("passes", ["functionalize", DEPLOY])
def test_a_meta_graph_restores_from_its_copied_checkpoint(trained, tmp_path, passes):
    tf = tensorflow()
    export(applied(passlens.load(trained / "checkpoint-7.meta"), passes, ["out:0"]), tmp_path / "fixed.meta")
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(str(tmp_path / "fixed.meta")).restore(session, str(tmp_path / "fixed"))
        session.run(tf.tables_initializer())
        assert (
            session.run(
                "out:0", {"word:0": "two", "training:0": False} if "pin" not in passes else {"word:0": "two"}
            )
            == 10
        )
        assert [variable.name for variable in tf.trainable_variables()] == ["weight:0"]


@needs_tensorflow
@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_packed_saved_model_keeps_its_variables_and_assets(trained, tmp_path, kind):
    packed = shutil.make_archive(str(tmp_path / "packed"), kind, trained, "model")
    graph = passlens.load(packed)
    assert export(graph, tmp_path / "new") == []
    zipfile.ZipFile(io.BytesIO(download(graph)[1])).extractall(tmp_path / "downloaded")
    for folder in (tmp_path / "new", tmp_path / "downloaded"):
        assert (folder / "assets" / "words.txt").read_text() == "zero\none\ntwo\n"
        assert serve(folder, word="two", training=False) == {"out": 10}


def latest_weight(folder):
    """Restored as most scripts do it, by way of the `checkpoint` file."""
    tf = tensorflow()
    prefix = tf.train.latest_checkpoint(str(folder))
    with tf.Graph().as_default(), tf.Session() as session:
        tf.train.import_meta_graph(f"{prefix}.meta").restore(session, prefix)
        return session.run("weight:0")


@needs_tensorflow
@pytest.mark.parametrize("source", ["checkpoint-7.meta", "model", "packed.zip"])
def test_tensorflow_finds_the_checkpoint_of_a_meta_graph(trained, tmp_path, source):
    with zipfile.ZipFile(trained / "packed.zip", "w") as archive:
        for file in trained.glob("checkpoint*"):
            archive.write(file, file.name)
    graph = passlens.load(trained / source)
    for _ in range(2):
        assert export(graph, tmp_path / "new" / 'f"é.meta') == []
    assert latest_weight((tmp_path / "new").rename(tmp_path / "moved")) == 3
    if source != "model":
        zipfile.ZipFile(io.BytesIO(download(graph, "model")[1])).extractall(tmp_path / "downloaded")
        assert latest_weight(tmp_path / "downloaded") == 3


def test_a_folder_keeps_its_own_checkpoint_file(tmp_path):
    (tmp_path / "checkpoint").write_text('model_checkpoint_path: "step-900"')
    [note] = export(passlens.load(CONTAINERS / "saved_model_tf2"), tmp_path / "fixed.meta")
    assert "restore `fixed` by name" in note.message
    assert "step-900" in (tmp_path / "checkpoint").read_text()


def test_a_checkpoint_without_its_data_is_not_passed_off_as_whole(tmp_path):
    shutil.copytree(
        CONTAINERS / "saved_model_tf2", tmp_path / "old", ignore=shutil.ignore_patterns("*.data-*")
    )
    [note] = export(passlens.load(tmp_path / "old"), tmp_path / "new")
    assert "only part of a checkpoint" in note.message


@needs_tensorflow
@pytest.mark.parametrize("passes", ["lower", "prune", "lower prune functionalize"])
def test_a_tensorflow_2_model_still_loads_both_ways(tmp_path, passes):
    tf, source = tensorflow(), CONTAINERS / "saved_model_tf2"
    export(applied(passlens.load(source), passes), tmp_path / "new")
    original, rewritten = (tf.saved_model.load_v2(str(path)) for path in (source, tmp_path / "new"))
    specs = original.signatures["serving_default"].structured_input_signature[1]
    inputs = {key: np.full(spec.shape, 3, spec.dtype.as_numpy_dtype) for key, spec in specs.items()}
    tensors = {key: tf.constant(value) for key, value in inputs.items()}
    wanted = {key: value.numpy() for key, value in original.signatures["serving_default"](**tensors).items()}
    assert {k: v.numpy() for k, v in rewritten.signatures["serving_default"](**tensors).items()} == wanted
    assert serve(tmp_path / "new", **inputs) == wanted


@needs_tensorflow
def test_a_public_meta_graph_imports_after_pinning_and_pruning(tmp_path):
    tf = tensorflow()
    model = applied(
        load_public("tfnet_vd_cnn.meta.gz"), "pin{tensor=is_training value=false} prune", ["fc-3/ArgMax"]
    )
    export(model, tmp_path / "model.meta")
    with tf.Graph().as_default() as graph:
        assert tf.train.import_meta_graph(str(tmp_path / "model.meta"))
    assert "Switch" not in {op.type for op in graph.get_operations()}


@pytest.mark.parametrize(
    ("source", "name"),
    [("model.meta", "copy.meta"), ("saved_model_tf1", "copy"), ("saved_model_tf2", "copy/")],
)
def test_an_unchanged_graph_is_written_back_as_it_was(tmp_path, source, name):
    graph = passlens.load(CONTAINERS / source)
    assert export(graph, f"{tmp_path}/{name}") == []
    assert passlens.load(tmp_path / name).info.container == graph.info.container


def test_writing_into_a_folder_keeps_its_other_files_but_no_stale_fingerprint(tmp_path):
    for name in ("notes.txt", "fingerprint.pb"):
        (tmp_path / name).write_text("old")
    export(passlens.load(CONTAINERS / "saved_model_tf2"), tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.txt", "saved_model.pb", "variables"]


def test_a_model_without_its_variables_says_so(tmp_path):
    [note] = export(load_public("guesslang.saved_model.pb"), tmp_path / "new")
    assert "variables/" in note.message
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["saved_model.pb"]


def test_the_download_of_a_saved_model_is_a_zip_of_its_folder():
    suffix, content = download(passlens.load(CONTAINERS / "saved_model_tf2"))
    listed = zipfile.ZipFile(io.BytesIO(content)).namelist()
    assert (suffix, listed[0], listed[-1]) == (".zip", "saved_model.pb", "variables/variables.index")


@pytest.mark.parametrize("name", ["out.meta", "out/"])
def test_a_bare_graph_is_not_passed_off_as_a_container(tmp_path, name):
    with pytest.raises(passlens.PasslensError, match="cannot be written as"):
        export(load_case("cond_simple"), f"{tmp_path}/{name}")
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def two_meta_graphs(tmp_path):
    """`y` is `v * x` in the MetaGraph tagged `train`, and `v + x` in that tagged `serve`."""
    tf = tensorflow()
    builder = tf.saved_model.Builder(str(tmp_path / "model"))
    for tag, op in (("train", tf.multiply), ("serve", tf.add)):
        with tf.Graph().as_default(), tf.Session() as session:
            v = tf.Variable(0.0, name="v")
            op(tf.placeholder(tf.float32, [], "x"), v, name="y")
            v.load(3.0, session)
            if tag == "train":
                builder.add_meta_graph_and_variables(session, [tag])
            else:
                builder.add_meta_graph([tag])
    builder.save()
    return tmp_path / "model"


def y_of(folder, tag):
    tf = tensorflow()
    with tf.Session(graph=tf.Graph()) as session:
        tf.saved_model.load(session, [tag], str(folder))
        return session.run("y:0", {"x:0": 2})


@needs_tensorflow
@pytest.mark.parametrize(("position", "passes"), [(1, "prune"), (0, "freeze"), (1, "freeze")])
def test_rewriting_one_meta_graph_leaves_the_others_whole(two_meta_graphs, tmp_path, position, passes):
    graph = find_series([two_meta_graphs])[position].snapshots[0].load()
    export(applied(graph, passes, "y:0"), tmp_path / "out")
    assert (y_of(tmp_path / "out", "train"), y_of(tmp_path / "out", "serve")) == (6, 5)


@needs_tensorflow
def test_a_model_is_still_known_to_be_frozen_after_another_tool_s_pass(two_meta_graphs, tmp_path):
    export(
        applied(passlens.load(two_meta_graphs), "freeze grappler{passes=model_pruner}", "y:0"),
        tmp_path / "out",
    )
    assert y_of(tmp_path / "out", "serve") == 5


@needs_tensorflow
def test_a_frozen_tensorflow_2_model_still_fills_its_table_from_an_asset(tmp_path):
    import tensorflow as tf

    (tmp_path / "words.txt").write_text("zero\none\n")
    words = tf.lookup.TextFileInitializer(str(tmp_path / "words.txt"), tf.string, -2, tf.int64, -1)
    model = tf.Module()
    model.table, model.v = tf.lookup.StaticHashTable(words, -1), tf.Variable(3, dtype=tf.int64)
    function = tf.function(lambda word: {"y": model.table.lookup(word) * model.v})
    tf.saved_model.save(
        model, str(tmp_path / "model"), function.get_concrete_function(tf.TensorSpec([], tf.string))
    )
    export(applied(passlens.load(tmp_path / "model"), "freeze"), tmp_path / "out")
    loaded = tf.saved_model.load(str(tmp_path / "out"))
    assert loaded.signatures["serving_default"](word=tf.constant("one"))["y"] == 3
    assert serve(tmp_path / "out", word="one") == {"y": 3}
