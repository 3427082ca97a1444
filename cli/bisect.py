"""`passlens bisect`: find the pass that breaks a graph. Exits 0 only if none does."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..bisection.report import others_files, paths_for
from ..bisection.search import find_culprit
from ..bisection.shrinking import size_of
from ..formats.writing import writer_for
from ..graph import PasslensError
from ..graph.wording import counted
from ..passes.dumps.sequences import open_sequences
from ..passes.engine.plugins import load_plugins
from ..passes.engine.specs import parse_pipeline
from . import arguments
from .terminal import ANSWER_IS_NO, DONE, say, say_evidence, say_json, say_problems


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=arguments.input_path, metavar="FILE", help="a graph file, or a folder of dumps"
    )
    arguments.add_passes(parser)
    about = "the reproducer; its feeds (.npz), a script (.py) and a report (.md) go beside it"
    arguments.add_output(parser, about, required=False)
    parser.add_argument(
        "--test",
        default="",
        metavar="COMMAND",
        help="a shell command that judges each file, named at its end or at {}: 0 is good, 125 is unknown",
    )
    arguments.add_feeds_and_fetches(parser)
    arguments.add_json(parser)


def run(args: Namespace) -> int:
    load_plugins(args.plugin)
    specs = parse_pipeline(args.passes)
    sequence = open_sequences([args.file])[0]
    graph = sequence.first()
    say_problems(graph.info.problems)
    if args.output:
        _check_output(args, graph.info.path)
        writer_for(graph, args.output)
    culprit = find_culprit(
        graph,
        sequence.stages,
        specs,
        unread=sequence.unread_at_start,
        fetches=args.fetch,
        feeds=arguments.parse_feeds(args.feed, graph),
        test=args.test,
        announce=lambda text: say(f"{text}…", sys.stderr) if sys.stderr.isatty() else None,
    )
    if args.json:
        say_json({key: getattr(culprit, key) for key in ("outcome", "passes", "nodes", "tensor", "summary")})
    else:
        say_evidence(culprit.summary, culprit.evidence)
        if found := culprit.reproducer:
            remark = found.remark or "-o writes it." * (not args.output)
            say(f"  Reproducer: {counted(size_of(found.graph), 'node')} besides constants. {remark}".rstrip())
    if args.output:
        paths = culprit.save(args.output, force=args.force) if culprit.reproducer else []
        for line in [f"wrote {path}" for path in paths] or ["there is no reproducer, so nothing was written"]:
            say(line, sys.stderr if args.json else None)
    return DONE if culprit.outcome == "same" else ANSWER_IS_NO


def _check_output(args: Namespace, loaded: Path | None) -> None:
    """Before the search, which may be long."""
    if not (folder := Path(args.output).parent).is_dir():
        raise PasslensError(f"cannot write {args.output}: there is no folder {folder}")
    inputs = [args.file, loaded, *args.plugin, *(feed for feed in args.feed if isinstance(feed, Path))]
    for path in paths_for(Path(args.output)):
        arguments.protect_input(path, *inputs, force=args.force)
        is_named_in_test = path.name in args.test.split() or str(path) in args.test.split()
        arguments.protect_input(path, path if is_named_in_test else None, force=args.force)
    if not args.force and (others := others_files(Path(args.output))):
        raise PasslensError(f"the report would replace {others[0]}; choose another name, or add --force")
