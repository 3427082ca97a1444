from passlens.components.shell.files import Files
from support.dumps import APP_FAULTS


def stage_names(files, key):
    return [stage.name for stage in files.sequences(key)[0].stages]


def test_numbered_files_named_together_are_one_sequence():
    files = Files()
    files.add_named((APP_FAULTS / "stepnames").iterdir())
    assert [stage_names(files, key) for key in files.named] == [["step_2", "step_3"]]


def test_folders_that_differ_only_in_their_files_names_stay_apart_and_old_links_work():
    files = Files()
    files.add_named([APP_FAULTS / "v1" / "run", APP_FAULTS / "v2" / "run"])
    assert [stage_names(files, key) for key in files.named] == [["2 strip", "3 fold"], ["2 cse", "3 dce"]]
    assert stage_names(files, "7f1171cc6a3ecb314b206457") == ["2 strip", "3 fold"]
