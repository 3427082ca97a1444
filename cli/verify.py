"""`passlens verify A B`: exits 0 only if B is proved, or tested, to compute what A does."""

from argparse import ArgumentParser, Namespace

from ..formats.loading import load
from ..graph.wording import listed
from ..passes.engine.plugins import load_plugins
from ..passes.verification import verify
from . import arguments
from .terminal import ANSWER_IS_NO, DONE, say, say_evidence, say_json, say_problems_in

_MOST_NODES = 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "before",
        type=arguments.input_path,
        metavar="A",
        help="the original: a graph file or a SavedModel folder",
    )
    parser.add_argument("after", type=arguments.input_path, metavar="B", help="the rewritten graph")
    arguments.add_feeds_and_fetches(parser)
    parser.add_argument(
        "--rtol", type=float, metavar="R", help="relative tolerance for floats (default: by dtype)"
    )
    parser.add_argument(
        "--atol", type=float, metavar="A", help="absolute tolerance for floats (default: by dtype)"
    )
    arguments.add_plugins(parser, "kernels")
    arguments.add_json(parser)


def run(args: Namespace) -> int:
    load_plugins(args.plugin)
    before, after = load(args.before), load(args.after)
    feeds = arguments.parse_feeds(args.feed, before)
    for graph in (before, after):
        say_problems_in(graph.info.name, graph.info.problems)
    verdict = verify(before, after, fetches=args.fetch, feeds=feeds, rtol=args.rtol, atol=args.atol)
    if args.json:
        say_json({key: getattr(verdict, key) for key in ("outcome", "proved", "summary", "nodes")})
    else:
        say_evidence(verdict.summary, verdict.evidence)
        if nodes := verdict.nodes:
            say(f"  Nodes: {listed(nodes, most=_MOST_NODES)}")
    return DONE if verdict.outcome == "same" else ANSWER_IS_NO
