"""`passlens render`: a graph or a pipeline as a picture, a listing, DOT, JSON or a standalone page."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..formats.atomic import write_atomically
from ..formats.saving import save
from ..graph import PasslensError
from ..graph.wording import printable
from ..passes.dumps.sequences import shared_with
from ..passes.engine.pipeline import PipelineResult, run_pipeline
from ..passes.engine.plugins import load_plugins
from ..passes.engine.presets import PRESETS
from ..passes.engine.specs import applicable_specs
from ..passes.outstanding import falls_short, outstanding
from ..views.drawing.picture import ViewOptions
from ..views.export.figures import pipeline_svg
from ..views.export.standalone import omissions, pipeline_scenes, standalone_page
from ..views.listing import listing_of
from . import arguments
from .dumps import open_graph_or_dumps, say_problems_of_stages
from .terminal import ANSWER_IS_NO, DONE, UNUSABLE, complain, say, say_problems, status_after

_SUFFIXES = (".svg", ".html", ".txt", ".dot", ".gv", ".json")


def configure(parser: ArgumentParser) -> None:
    arguments.add_file(parser)
    arguments.add_passes(parser)
    arguments.add_output(
        parser,
        ".svg: the last pass, before and after; .html: every pass and its steps; .txt: the listing; "
        ".dot, .json: the graph",
    )
    parser.add_argument("--group", choices=["control", "device", "scope"], help="what the boxes stand for")
    parser.add_argument("--function", metavar="NAME", help="draw this function's body")
    parser.add_argument("--theme", choices=["light", "dark"], default="light", help="the colours of an SVG")


def run(args: Namespace) -> int:
    suffix = Path(args.output).suffix.lower()
    if suffix not in _SUFFIXES:
        raise PasslensError(
            f"cannot tell what to write to {args.output}: end its name in {', '.join(_SUFFIXES)}"
        )
    load_plugins(args.plugin)
    opened = open_graph_or_dumps(args.file)
    graph = opened.first
    say_problems(graph.info.problems)
    say_problems_of_stages(opened)
    arguments.protect_input(args.output, args.file, graph.info.path, *args.plugin, force=args.force)
    usual = [str(spec) for spec in applicable_specs(PRESETS["default"].passes, graph)]
    passes = args.passes or (usual if suffix == ".html" and not opened.is_sequence else ())
    # A page can show that the last stage failed. Anything else needs its graph.
    result = run_pipeline(opened.last_graph() if passes or suffix != ".html" else graph, passes)
    say_problems(
        problem
        for stage in result.stages
        for problem in outstanding(result, stage)
        if problem.severity != "note"
    )
    if result.failure and status_after(result.failure) == UNUSABLE:
        return UNUSABLE

    asked_for = result.stages if args.passes else ()
    dumps = (stage for stage in opened.stages if stage.changes or stage.failure or shared_with(stage))
    result = PipelineResult(graph, [*dumps, *result.stages])
    if args.function and args.function not in result.graph.functions:
        raise PasslensError(f"the graph has no function named `{args.function}`")
    options = ViewOptions(function=args.function, grouping=args.group)
    if suffix == ".svg":
        write_atomically(args.output, pipeline_svg(result, options, args.theme).encode())
    elif suffix == ".html":
        scenes = list(pipeline_scenes(graph, result.stages, lambda _: options))
        scenes[0]["title"] = printable(opened.first_name or scenes[0]["title"])
        scenes[0]["notes"] += [
            printable(f"{each.name} failed. {each.problem.message}") for each in opened.unread
        ]
        for omission in omissions(scenes):
            complain(omission)
        write_atomically(args.output, standalone_page(graph.info.name, scenes).encode())
    elif suffix == ".txt":
        write_atomically(args.output, listing_of(result.graph).text(args.function).encode())
    else:
        save(result.graph, args.output)
    say(f"wrote {args.output}")
    has_failed = result.failure or opened.is_damaged
    return ANSWER_IS_NO if has_failed or any(falls_short(result, stage) for stage in asked_for) else DONE
