"""`passlens check`: find what is wrong with a graph."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from itertools import groupby

from ..graph import Graph, Problem
from ..graph.wording import counted
from ..passes.check import SEVERITIES
from ..passes.check.catalogue import entry_for
from ..passes.check.matching import codes_for, findings_for
from ..passes.check.targets import check, target_behind
from . import arguments
from .dumps import open_graph_or_dumps, stage_to_check
from .terminal import ANSWER_IS_NO, DONE, say, say_json, say_problem

_MOST_OF_A_KIND = 10


def configure(parser: ArgumentParser) -> None:
    arguments.add_file(parser)
    arguments.add_json(parser)
    parser.add_argument("--fetch", action="append", default=[], metavar="T", help="a tensor that is wanted")
    parser.add_argument("--error", metavar="TEXT", help="list only the findings behind this error message")
    parser.add_argument(
        "--target", metavar="TOOL", help="add what tflite, tf2onnx, tfjs or tensorrt is known to refuse"
    )


def run(args: Namespace) -> int:
    stage, graph, unreadable = stage_to_check(open_graph_or_dumps(args.file))
    target = args.target or target_behind(args.error or "", graph)
    problems = unreadable or check(graph, target=target, fetches=args.fetch)
    shown = problems if args.error is None or unreadable else findings_for(args.error, graph, problems)
    if args.json:
        say_json(
            {"problems": [_as_json(graph, problem) for problem in shown]}
            | ({"stage": stage} if stage else {})
        )
    else:
        if stage:
            is_broken = any(problem.severity == "error" for problem in problems)
            say(f"The first stage with an error is {stage}:" if is_broken else f"The last stage, {stage}:")
        _say_findings(graph, shown)
        if args.error is not None and not shown:
            _say_no_match(args.error)
        _say_totals(problems)
    return ANSWER_IS_NO if any(problem.severity == "error" for problem in problems) else DONE


def _as_json(graph: Graph, problem: Problem) -> dict[str, object]:
    nodes = [graph[node].name for node in problem.nodes]
    return {"severity": problem.severity, "code": problem.code, "message": problem.message, "nodes": nodes}


def _say_findings(graph: Graph, problems: list[Problem]) -> None:
    order = list(dict.fromkeys((problem.severity, problem.code) for problem in problems))
    by_kind = sorted(problems, key=lambda problem: order.index((problem.severity, problem.code)))
    for (_, code), alike in groupby(by_kind, lambda problem: (problem.severity, problem.code)):
        listed = list(alike)
        for problem in listed[:_MOST_OF_A_KIND]:
            say_problem(problem)
            if problem.nodes and (function := graph[problem.nodes[0]].function):
                say(f"  In function {function}.")
        if unlisted := listed[_MOST_OF_A_KIND:]:
            say(f"  And {len(unlisted):,} more like these; --json lists them all.")
        if advice := entry_for(code).advice:
            say(f"  What to do: {advice}")
        say()


def _say_no_match(error: str) -> None:
    entries = [entry_for(code) for code in codes_for(error)]
    say(
        "No finding in this graph explains that message."
        if entries
        else "That message is not one that passlens knows."
    )
    for entry in entries:
        say(f"  It usually means: {entry.title}. {entry.advice}")


def _say_totals(problems: list[Problem]) -> None:
    totals = Counter(problem.severity for problem in problems)
    listed = ", ".join(counted(totals[severity], severity) for severity in SEVERITIES if totals[severity])
    say(f"Found {listed}." if problems else "No problems found.")
