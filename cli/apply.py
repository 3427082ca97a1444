"""`passlens apply`: run passes, and write the result."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext, suppress
from pathlib import Path

from ..dialects.ports import existing_output
from ..formats.atomic import Drafts, writing
from ..formats.protobuf.serializing import serialize
from ..formats.registry import all_writers
from ..formats.tensorflow.container_writer import check_name, export, replaced_by_export
from ..graph import Graph, PasslensError, Problem
from ..graph.collector import collector_paused, leave_to_exit
from ..graph.wording import counted
from ..passes.engine.pipeline import PipelineResult, run_pipeline
from ..passes.engine.plugins import load_plugins
from ..passes.engine.registry import has_plugins
from ..passes.engine.specs import parse_pipeline
from ..passes.engine.stage import Stage
from ..passes.outstanding import falls_short, outstanding
from . import arguments
from .terminal import ANSWER_IS_NO, DONE, complain, say, say_problem, say_problems, status_after

_OTHER_FORMATS = (".svg", ".html", ".png", ".tflite", ".h5", ".keras", ".zip")


def configure(parser: ArgumentParser) -> None:
    arguments.add_file(parser)
    arguments.add_passes(parser)
    formats = f"a file that ends in {_suffixes()}, a MetaGraph (.meta), or a SavedModel folder"
    arguments.add_output(parser, formats, required=False)
    parser.add_argument("--split", metavar="DIR", help="write each device's partition to a file in DIR")
    arguments.add_feeds_and_fetches(parser)
    parser.add_argument(
        "--verify", action="store_true", help="run the graph before and after; on a difference, write nothing"
    )


def run(args: Namespace) -> int:
    # Short of verifying, nearly all that is made here lives to the end, so a collection would free nothing.
    with nullcontext() if args.verify else collector_paused():
        return _apply(args)


def _apply(args: Namespace) -> int:
    if not (args.output or args.split):
        raise PasslensError("say where the result goes, with -o OUT or --split DIR")
    if (suffix := Path(args.output or "").suffix.lower()) in _OTHER_FORMATS:
        raise PasslensError(f"`apply` writes no {suffix} files; end the name in {_suffixes()}")
    load_plugins(args.plugin)
    parse_pipeline(args.passes)  # A mistyped pass should not wait for a large file to load.
    feeds = arguments.parse_feeds(args.feed)
    graph = arguments.load_file(args.file)
    if args.output:
        check_name(graph, args.output)
    for target in replaced_by_export(graph, args.output) if args.output else ():
        _protect_inputs(target, graph, args)
    for tensor in feeds:
        existing_output(graph, tensor)

    result = run_pipeline(graph.fork(feeds=feeds), args.passes, fetches=args.fetch)
    with suppress(BrokenPipeError):  # A reader that leaves early, as `head` does, must not cost the file.
        for stage in result.stages:
            _report(stage, outstanding(result, stage))
    if result.failure or (args.verify and not _verifies(result)):
        complain("nothing was written")
        return status_after(result.failure) if result.failure else ANSWER_IS_NO

    with writing() as drafts:
        parts = _write_partitions(result.graph, args, drafts) if args.split else []
        notes = export(result.graph, args.output, drafts) if args.output else []
    say_problems(notes)
    for path in filter(None, (args.output, *parts)):
        say(f"wrote {path}")
    if args.ends_process and not has_plugins():  # A plugin may count on Python's exit to flush its files.
        leave_to_exit(result)
    return ANSWER_IS_NO if any(falls_short(result, stage) for stage in result.stages) else DONE


def _suffixes() -> str:
    *others, last = dict.fromkeys(writer.suffixes[0] for writer in all_writers())
    return f"{', '.join(others)} or {last}"


def _protect_inputs(target: Path, graph: Graph, args: Namespace) -> None:
    arguments.protect_input(target, args.file, graph.info.path, *args.plugin, force=args.force)


def _report(stage: Stage, problems: list[Problem]) -> None:
    changes = stage.changes
    size = f"+{len(changes.added):,} -{len(changes.removed):,} ~{len(changes.changed):,} nodes"
    if functions := sum(old is None for old, _ in changes.functions.values()):
        size += f", {counted(functions, 'new function')}"
    outcome = "failed" if stage.failure else size if changes else "no change"
    say(f"{stage.name if stage.spec.whole else stage.spec}: {outcome} ({stage.seconds * 1000:,.0f} ms)")
    say_problems(problem for problem in problems if problem is not stage.failure)
    if stage.failure:
        say_problem(stage.failure, sys.stderr)


def _verifies(result: PipelineResult) -> bool:
    from ..passes.verification import verify_stage

    for stage in result.stages:
        if stage.changes:
            verdict = verify_stage(stage)
            with suppress(BrokenPipeError):
                say(f"verify {stage.name}: {verdict.summary}")
            if verdict.outcome == "differs":
                return False
    return True


def _write_partitions(graph: Graph, args: Namespace, drafts: Drafts) -> list[Path]:
    from ..passes.tensorflow.partition.parts import parts_of

    suffix = ".pbtxt" if str(args.output).endswith(".pbtxt") else ".pb"
    paths = {Path(args.split, part.file_stem + suffix): part for part in parts_of(graph)}
    drafts.make_folder(Path(args.split))
    for path, part in paths.items():
        _protect_inputs(path, graph, args)
        drafts.write(path, serialize(part.to_graph_def(), path.name))
    return list(paths)
