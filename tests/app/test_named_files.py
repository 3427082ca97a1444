from passlens.components.shell.files import Bundle, Files
from passlens.graph.schema import message
from support.files import pbtxt


def named(folder, *names):
    for name in names:
        (folder / name).write_text(pbtxt("x Input"))
    files = Files()
    files.add_named(folder / name for name in names)
    return [(each.title, len(files.sequences(each.key)[0].stages)) for each in files.named.values()]


def test_dumps_named_together_are_one_sequence(tmp_path):
    assert named(tmp_path, "f.0000.main.a.pbtxt", "f.0001.main.b.pbtxt") == [
        ("f.0000.main.a.pbtxt and 1 more", 1)
    ]


def test_other_files_open_one_by_one(tmp_path):
    assert named(tmp_path, "a.pbtxt", "f.0000.main.a.pbtxt") == [("a.pbtxt", 0), ("f.0000.main.a.pbtxt", 0)]


def test_a_folders_link_outlives_hidden_files_and_checkpoint_data(tmp_path):
    (tmp_path / "graph.pbtxt").write_text(pbtxt("x Input"))
    key = Bundle.of([tmp_path]).key
    for name in (".DS_Store", "model.data-00000-of-00001"):
        (tmp_path / name).write_text("no part of the graph")
    assert Bundle.of([tmp_path]).key == key
    (tmp_path / "graph.pbtxt").write_text(pbtxt("y Input"))
    assert Bundle.of([tmp_path]).key != key


def large_file(path, middle):
    """Of its weights, only the bytes in the middle differ, and they lie between the samples."""
    graph_def = message("GraphDef")()
    weights = graph_def.node.add(name="w", op="Const").attr["value"].tensor
    weights.tensor_content = bytes(9_000_000) + middle + bytes(9_000_000)
    path.parent.mkdir()
    path.write_bytes(graph_def.SerializeToString())
    return path


def test_large_files_are_only_sampled_but_told_apart_and_keep_their_old_links(tmp_path):
    first, second = (large_file(tmp_path / each / "m.pb", each.encode()) for each in "ab")
    assert Bundle.of([first], samples=True).key == Bundle.of([second], samples=True).key
    files = Files()
    files.add_named([first, second])
    sequences = [files.sequences(key) for key in files.named]
    assert [each[0].first().info.path for each in sequences] == [first, second]
    assert [files.sequences(Bundle.of([path]).key) for path in (first, second)] == sequences
