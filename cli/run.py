"""`passlens run`: execute a graph."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from ..formats.atomic import write_atomically
from ..graph import Graph
from ..graph.wording import counted, plain, sentence
from ..passes.engine.pipeline import run_pipeline
from ..passes.engine.plugins import load_plugins
from ..runtime.array_files import npz_bytes
from ..runtime.explanations import EXPLAINED_FAILURES, explain_failure
from ..runtime.running import RunResult, execute, names
from ..runtime.settings import Settings
from ..runtime.trace import Trace
from ..runtime.values import Value, describe, is_array, to_json
from . import arguments
from .terminal import ANSWER_IS_NO, DONE, complain, say, say_json, say_problem, status_after

_MOST_EXPLAINED_FIRINGS = 200_000


def configure(parser: ArgumentParser) -> None:
    arguments.add_file(parser)
    arguments.add_feeds_and_fetches(parser)
    parser.add_argument(
        "--init", action="append", default=[], metavar="NODE", help="a node to run first, to set variables"
    )
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="orders the ready nodes and decides opaque predicates",
    )
    parser.add_argument("--stop-at-nan", action="store_true", help="stop at the first NaN or infinity")
    parser.add_argument("--out", type=Path, metavar="OUT.npz", help="write the fetched arrays to this file")
    parser.add_argument("--force", action="store_true", help="allow OUT.npz to be one of the inputs")
    arguments.add_passes(parser)
    arguments.add_json(parser)
    parser.add_argument(
        "--strict-json", action="store_true", help="like --json, with NaN and the infinities as strings"
    )


def run(args: Namespace) -> int:
    load_plugins(args.plugin)
    if args.out:
        feed_files = (each for each in args.feed if isinstance(each, Path))
        arguments.protect_input(args.out, args.file, *feed_files, force=args.force)
    graph = arguments.load_file(args.file)
    given = (arguments.parse_feeds(args.feed, graph), names(args.fetch), names(args.init), args.seed)
    settings = Settings(*given, borrows=True, stops_at_nan=args.stop_at_nan)
    pipeline = run_pipeline(graph, args.passes, fetches=settings.fetches)
    if pipeline.failure:
        complain(f"{pipeline.stages[-1].name} failed: {pipeline.failure.message}")
        return status_after(pipeline.failure)
    graph = pipeline.graph
    result = execute(graph, settings)
    for warning in result.warnings:
        say_problem(warning, sys.stderr)
    if any(isinstance(each, Path) for each in args.feed):
        fed = {name.removesuffix(":0") for name in settings.feeds}
        for name in (name for name in result.values if name.removesuffix(":0") in fed):
            say(f"`{name}` is among the feeds, so it was not computed.", sys.stderr)
    if result.advice:
        say(result.advice, sys.stderr)
    causes = _causes(graph, settings, result)
    if result.failure:
        say_problem(result.failure, sys.stderr)
        for cause in causes:
            say(f"  {cause}", sys.stderr)
    is_complete = not result.failure and (not args.out or _write(args.out, result))
    if args.json or args.strict_json:
        say_json(_as_json(graph, result, causes, args.strict_json))
    else:
        _print(graph, result)
    return DONE if is_complete else ANSWER_IS_NO


def _write(path: Path, result: RunResult) -> bool:
    """Whether every fetched value was an array that could be written."""
    arrays = {name: value for name, value in result.values.items() if is_array(value)}
    others = {
        name: value for name, value in result.values.items() if value is not None and name not in arrays
    }
    if arrays or not others:
        write_atomically(path, npz_bytes(arrays))
    for name, value in others.items():
        complain(f"`{name}` is not written to {path}: it is {describe(value)}, which is no array")
    return not others


def _causes(graph: Graph, settings: Settings, result: RunResult) -> list[str]:
    """Found by running again with a trace, which a run that succeeds need not pay for."""
    failure, trace = result.failure, Trace()
    if (
        not (failure and failure.nodes and failure.code in EXPLAINED_FAILURES)
        or result.firings > _MOST_EXPLAINED_FIRINGS
    ):
        return []
    execute(graph, settings, observer=trace)
    explanation = explain_failure(graph, trace, failure.code, graph[failure.nodes[0]])
    reasons = explanation.reasons if explanation else []
    return [plain(sentence(template, args, lambda node: graph[node].name)) for template, args, _ in reasons]


def _as_json(graph: Graph, result: RunResult, causes: list[str], is_strict: bool) -> dict[str, object]:
    values = {name: to_json(value, is_strict) for name, value in result.values.items()}
    answer: dict[str, object] = {"values": values}
    if result.decisions:
        answer["choices"] = {each.value.name: each.branch for each in result.decisions}
    if failure := result.failure:
        nodes = [graph[node].name for node in failure.nodes]
        answer["error"] = {
            "code": failure.code,
            "message": " ".join([failure.message, *causes]),
            "nodes": nodes,
        }
    return answer


def _print(graph: Graph, result: RunResult) -> None:
    for name, value in result.values.items():
        if value is not None:
            first, *rest = _spelled(value).split("\n")
            say(f"{name} = {first}")
            for line in rest:
                say(" " * len(f"{name} = ") + line)
    if targets := sum(value is None for value in result.values.values()):
        say(f"Ran {counted(targets, 'target')}.")
    if result.decisions:
        first = graph[result.decisions[0].node].name
        chosen = counted(len(result.decisions), "opaque predicate")
        say(f"These results rest on {chosen} that the seed decided, the first at `{first}`.")


def _spelled(value: Value) -> str:
    if is_array(value) and value.ndim and value.size:
        return np.array2string(value, separator=", ", threshold=200)
    return str(value) if is_array(value) and value.dtype.kind == "f" and value.size else describe(value)
