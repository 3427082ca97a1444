"""`apply` ends its process without freeing the graph. Nothing that a user can see may depend on that."""

import gc
import os
import subprocess
import sys

import passlens
from support.command import command
from support.reference import case_path

PLUGIN = """
import passlens

log = open("log.txt", "w")

@passlens.analysis("logs")
def logs(ctx):
    "Writes to a file that it never closes."
    log.write("seen")
"""


def apply_as_a_process(folder, *words, stdout=subprocess.PIPE):
    program = "import sys; from passlens.cli.main import main; sys.exit(main())"
    arguments = ["apply", case_path("while_in_cond"), "-o", "out.pb", *words]
    return subprocess.run([sys.executable, "-c", program, *arguments], cwd=folder, stdout=stdout, text=True)


def test_the_process_writes_its_result_and_all_of_its_report(tmp_path):
    done = apply_as_a_process(tmp_path, "-p", "functionalize")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "wrote out.pb")
    assert passlens.load(tmp_path / "out.pb").functions


def test_the_file_is_written_though_nobody_reads_the_report(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as closed_pipe:
        apply_as_a_process(tmp_path, "-p", "functionalize", "--verify", stdout=closed_pipe)
    assert passlens.load(tmp_path / "out.pb").functions


def test_a_file_that_a_plugin_leaves_open_is_flushed(tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    assert apply_as_a_process(tmp_path, "--plugin", "plugin.py", "-p", "logs").returncode == 0
    assert (tmp_path / "log.txt").read_text() == "seen"


def test_a_caller_that_lives_on_keeps_its_collector(tmp_path):
    frozen = gc.get_freeze_count()
    assert command("apply", case_path("while_in_cond"), "-p", "frames", "-o", tmp_path / "out.pb").status == 0
    assert gc.isenabled() and gc.get_freeze_count() <= frozen
