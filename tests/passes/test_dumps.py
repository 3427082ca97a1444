import os
from collections import Counter

import pytest

import passlens
from passlens.formats.writing import to_bytes
from passlens.graph.changes import differing_fields
from passlens.graph.replay import Replay
from passlens.graph.values import FunctionRef
from passlens.passes.diff import diff
from passlens.passes.dumps.become import dump_stage
from passlens.passes.dumps.comparing import compare
from passlens.passes.dumps.sequences import open_sequences
from passlens.passes.engine.stage import run_stage
from support.files import CONTAINERS, GE_ONNX, GE_PROTO, pbtxt, read, remarks, wiring, zipped
from support.reference import load_case

GRAPH = pbtxt("x Placeholder")
CPU = "_job:localhost_replica:0_task:0_device:CPU:"


def folder_of(root, files):
    """The files get times in the order given."""
    for time, (name, content) in enumerate(files.items(), 1):
        (root / name).write_text(content)
        os.utime(root / name, (time, time))
    return root


def outline(paths):
    return {
        each.name: [each.first_name, *(spec.name for spec in each.stages)] for each in open_sequences(paths)
    }


def run_all(graph, specs, **options):
    stages = []
    for spec in specs:
        stages.append(run_stage(stages[-1].after if stages else graph, spec, **options))
        assert not stages[-1].failure, stages[-1].traceback
    return stages


def test_functions_and_partitions_sort_into_sequences(tmp_path):
    names = [
        "__wrapped__AddV2_device_.0000.main.initial.pbtxt",
        "f.v1.0010.main.before_partition.pbtxt",
        "f.v1.0002.graph_opt_pass.after_opt_group_pre_placement_phase_10_Lower.pbtxt",
        "f.v1.0000.main.initial.pbtxt",
        f"f.v1_partition_{CPU}1.0000.main.start.pbtxt",
        f"f.v1_partition_{CPU}0.0001.main.end.pbtxt",
        f"f.v1_partition_{CPU}0.0000.main.start.pbtxt",
    ]
    files = dict.fromkeys(names, GRAPH) | {"f.v1.0001.main.note.txt": "plain words"}
    folder = folder_of(tmp_path, files)
    wanted = {
        "f.v1": ["0 initial", "2 Lower", "10 before_partition", "partitions"],
        f"f.v1_partition_{CPU}0": ["0 start", "1 end"],
        f"f.v1_partition_{CPU}1": ["0 start"],
        "__wrapped__AddV2_device_": ["0 initial"],
    }
    assert list(outline([folder]).items()) == list(wanted.items())
    assert remarks(open_sequences([folder])[0].first()) == ["skipped"]
    assert outline(folder / name for name in names) == wanted
    (tmp_path / "all.zip").write_bytes(zipped({f"dumps/{name}": text for name, text in files.items()}))
    assert outline([tmp_path / "all.zip"]) == wanted
    with pytest.raises(passlens.LoadError, match="name one of its files"):
        passlens.load(tmp_path / "all.zip")


def grappler(*stages):
    return {f"{stage.replace(' ', '_MetaOptimizer_iteration_')}_140735999.pbtxt": GRAPH for stage in stages}


def test_grappler_s_dumps_go_by_time(tmp_path):
    files = grappler(
        "before 0", "after 0_remapper", "after 0_model_pruner", "after 0", "before 1", "after 1_layout"
    )
    assert outline([folder_of(tmp_path, files)]) == {
        "Grappler 140735999": [
            "before round 0",
            "remapper, round 0",
            "model_pruner, round 0",
            "after round 0",
            "before round 1",
            "layout, round 1",
        ]
    }


def test_grappler_s_usual_order_serves_when_the_times_are_lost(tmp_path):
    files = grappler("after 0_remapper", "before 0", "after 0_model_pruner")
    assert [*outline([folder_of(tmp_path, files)]).values()] == [
        ["before round 0", "model_pruner, round 0", "remapper, round 0"]
    ]


@pytest.mark.parametrize("keeps_times", [True, False])
def test_runs_of_grappler_at_one_address_are_kept_apart(tmp_path, keeps_times):
    """As TensorFlow 2.21 writes two graphs. Each has a second run, which dumps no optimizer."""
    whole, bare = (
        ["before_R", "after_R_model_pruner", "after_R"],
        ["before_R", "after_R", "after_MetaOptimizer"],
    )
    copies = Counter()
    for time, (run, name) in enumerate((n, each) for n in range(4) for each in (whole, bare)[n % 2]):
        ending = f"_{copies[name]}" if copies[name] else ""
        copies[name] += 1
        path = tmp_path / f"{name.replace('R', 'MetaOptimizer_iteration_0')}_140735999{ending}.pbtxt"
        path.write_text(f'node {{ name: "run{run}" op: "NoOp" }}')
        os.utime(path, (1000 + time * keeps_times,) * 2)
    sequences = open_sequences([tmp_path])
    assert [each.dump_count for each in sequences] == [3] * 4
    assert not any(stage.changes for each in sequences for stage in run_all(each.first(), each.stages))


def test_graphengine_s_families_are_separate_sequences(tmp_path):
    files = {
        "ge_proto_00010_Build.txt": GE_PROTO.replace(' input: "guard:-1"', ""),
        "ge_proto_00002_PreRunBegin.txt": GE_PROTO,
        "ge_proto_00003_Split_sub_graph_1.txt": GE_PROTO,
        "ge_onnx_00000_graph_1_PreRunBegin.pbtxt": GE_ONNX,
    }
    assert outline([folder_of(tmp_path, files)]) == {
        "ge_proto": ["2 PreRunBegin", "10 Build"],
        "ge_proto subgraph 1": ["3 Split"],
        "ge_onnx graph 1": ["0 PreRunBegin"],
    }
    sequence = open_sequences([tmp_path])[0]
    [stage] = run_all(sequence.first(), sequence.stages)
    assert ([new.name for _, new in stage.changes.changed.values()], stage.problems) == (["c"], [])


@pytest.mark.parametrize(
    ("names", "wanted"),
    [
        ("10_folded.pbtxt 9_inlined.pbtxt", {"numbered files": ["9 inlined", "10 folded"]}),
        ("2.pbtxt 1.pbtxt", {"numbered files": ["1", "2"]}),
        ("step_10.pbtxt step_2.pbtxt", {"step_N": ["step_2", "step_10"]}),
        ("pass3-cse.pbtxt pass12-dce.pbtxt", {"passN": ["pass3-cse", "pass12-dce"]}),
        ("graph_0.pbtxt graph_1.pbtxt", {"graph_N": ["graph_0", "graph_1"]}),
    ],
)
def test_numbered_files_are_a_sequence_in_a_folder_or_loose(tmp_path, names, wanted):
    folder = folder_of(tmp_path, dict.fromkeys(names.split(), GRAPH))
    assert outline([folder]) == outline(folder.iterdir()) == wanted


@pytest.mark.parametrize("stems", ["resnet_50 resnet_101", "model_v1 model_v2", "model.ckpt-0 model.ckpt-1"])
def test_models_with_numbers_in_their_names_are_no_sequence(tmp_path, stems):
    folder = folder_of(tmp_path, {f"{stem}.pbtxt": GRAPH for stem in stems.split()})
    assert [each.stages for each in open_sequences([folder])] == [(), ()]


def test_models_with_one_name_stay_apart():
    paths = [CONTAINERS / name / "saved_model.pb" for name in ("saved_model_tf1", "saved_model_tf2")]
    found = [(each.name, each.first().size()) for each in open_sequences(paths)]
    assert found == [("saved_model_tf1/saved_model.pb", 36), ("saved_model_tf2/saved_model.pb", 8)]


def test_partition_files_are_joined_by_their_transfers(tmp_path):
    def transfer(op):
        return f'node {{ name: "{op}" op: "{op}" attr {{ key: "tensor_name" value {{ s: "edge_1_x" }} }} }}'

    contents = {"0_1000001": GRAPH, "1_1000002": transfer("_Recv"), "0_1000003": transfer("_Send")}
    folder = folder_of(tmp_path, {f"partition_{CPU}{end}.pbtxt": text for end, text in contents.items()})
    assert [list(wiring(each.first())) for each in open_sequences([folder])] == [["_Send", "_Recv"], ["x"]]


def test_stages_load_lazily(tmp_path):
    folder = folder_of(tmp_path, {f"f.000{index}.main.s.pbtxt": GRAPH for index in range(2)})
    [sequence] = open_sequences([folder])
    first = sequence.first()
    (folder / "f.0001.main.s.pbtxt").write_text(pbtxt("x Placeholder", "late Neg x"))
    [last] = run_all(first, sequence.stages)
    assert [node.name for node in last.changes.added.values()] == ["late"]


@pytest.mark.parametrize(
    ("case", "passes"),
    [
        ("while_with_cond", "functionalize"),
        ("cond_nested", "functionalize"),
        ("tf2_stateful", "lower"),
        ("devices_cond_in_loop", "partition"),
        ("const_chain", "transfer-control-edges"),
    ],
)
def test_a_graph_becomes_its_rewritten_file_and_back(case, passes):
    graph = load_case(case)
    target = read(to_bytes(passlens.run_pipeline(graph, passes).graph, ".pb"))
    there, back = run_all(
        graph, [dump_stage("there", lambda: target), dump_stage("back", lambda: graph)], record=True
    )
    for stage, wanted in ((there, target), (back, graph)):
        difference = diff(read(to_bytes(stage.after, ".pb")), wanted)
        assert (bool(difference), difference.renamed) == (False, [])
    replay = Replay(there.before, there.journal)
    assert len(replay) == len(there.journal.steps) > 1, "every edit is narrated"
    replay.seek(len(replay))
    assert replay.graph.by_id == there.after.by_id


def test_new_nodes_are_traced_to_what_they_replace():
    function = 'library { function { signature { name: "f" } node_def { name: "inner/k" op: "Const" } } }'
    old, new = read(pbtxt("call f") + function), read(pbtxt("call/inner/k Const", "call/done NoOp"))
    [stage] = run_all(old, [dump_stage("inline", lambda: new)])
    origins = {
        node.name: [old[origin].name for origin in node.origins] for node in stage.changes.added.values()
    }
    assert origins == {"call/inner/k": ["inner/k"], "call/done": ["call"]}


def test_a_comparison_keeps_renaming_apart_from_real_changes():
    old = passlens.load(CONTAINERS / "saved_model_tf2")
    text = (
        to_bytes(old, ".pbtxt")
        .decode()
        .replace("__inference_", "__inference_9")
        .replace("saver_filename", "path")
    )
    names, rest = run_all(old, compare(old, read(text.replace('"Less"', '"Greater"'))))
    assert names.after.find("path").id == old.find("saver_filename").id
    assert [(a.op, b.op) for a, b in rest.changes.changed.values()] == [("Less", "Greater")]
    assert not (rest.changes.added or rest.changes.removed or rest.changes.functions)


def test_a_node_that_really_changed_takes_new_names_first_too():
    def graph(function, anchor, device):
        return read(f"""
            node {{ name: "{anchor}" op: "Placeholder" }}
            node {{ name: "direct" op: "{function}" input: "{anchor}" device: "{device}" }}
            node {{
              name: "call" op: "PartitionedCall" input: "{anchor}" device: "{device}"
              attr {{ key: "self" value {{ b: true }} }}
              attr {{ key: "f" value {{ func {{ name: "{function}" }} }} }}
              attr {{ key: "_class" value {{ list {{ s: "loc:@{anchor}" }} }} }}
            }}
            node {{ name: "same" op: "Neg" input: "{anchor}" }}
            library {{ function {{ signature {{ name: "{function}" }} }} }}
        """)

    old = graph("f_1", "x", "/cpu:0")
    gone = old.add("gone", "Case", attrs={"branches": (FunctionRef("f_1"),)})
    names, rest = run_all(old, compare(old, graph("f_2", "y", "/cpu:1")))
    assert names.after[gone].attrs["branches"] == (FunctionRef("f_2"),)
    assert [differing_fields(*pair) for pair in rest.changes.changed.values()] == [["device"], ["device"]]


def test_matching_names_keeps_a_model_valid_beside_one_of_another_precision():
    text = """<ir_version: 9, opset_import: ["": 18]> g (float[2] x) => (float[2] y) <float[2] t>
        { t = Neg(x) y = Abs(t) }"""
    old, new = (passlens.load(text.replace("float", kind).encode()) for kind in ("float", "float16"))
    names, _ = run_all(old, compare(old, new))
    assert passlens.check(names.after) == []
