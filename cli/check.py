"""`passlens check`: find what is wrong with a graph."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable
from itertools import chain, groupby
from pathlib import Path

from ..graph import Graph, Problem
from ..graph.wording import counted
from ..passes.check import SEVERITIES
from ..passes.check.catalogue import entry_for
from ..passes.check.diagnosis import Diagnosis, Question, diagnose
from ..passes.check.remedies import Remedy, advise
from ..passes.check.targets import with_fetches
from . import arguments
from .dumps import open_graph_or_dumps, stage_to_check
from .terminal import ANSWER_IS_NO, DONE, say, say_json, say_problem

_MOST_OF_A_KIND = 10
_MOST_NODES_TRIED = 20_000
"""Trying remedies takes several times as long as checking. A larger graph gets the general advice."""


def configure(parser: ArgumentParser) -> None:
    arguments.add_file(parser)
    arguments.add_json(parser)
    parser.add_argument("--fetch", action="append", default=[], metavar="T", help="a tensor that is wanted")
    parser.add_argument("--error", metavar="TEXT", help="put the findings behind this error message first")
    parser.add_argument(
        "--target",
        metavar="TOOL",
        help="add what tflite, tf2onnx, tfjs or tensorrt is known to refuse; tensorflow checks shapes",
    )


def run(args: Namespace) -> int:
    stage, graph, unreadable = stage_to_check(open_graph_or_dumps(args.file))
    graph = with_fetches(graph, () if unreadable else args.fetch)
    question = Question((args.error or "").strip(), args.target)
    problems = unreadable or question.findings(graph)
    diagnosis = diagnose(graph, problems, question.message)
    is_broken = any(problem.severity == "error" for problem in problems)
    if args.json:
        say_json(
            {"problems": [_as_json(graph, problem) for problem in diagnosis.findings]}
            | ({"behind_error": len(diagnosis.behind)} if args.error is not None else {})
            | ({"stage": stage} if stage else {})
        )
        return ANSWER_IS_NO if is_broken else DONE

    def what_to_do(problem: Problem) -> list[str]:
        if len(graph.by_id) > _MOST_NODES_TRIED or unreadable:
            return [entry_for(problem.code).advice]
        text, remedies = advise(graph, problem, question)
        return [text, *(_command(args, remedy) for remedy in remedies[:1] if not stage)]

    if stage:
        say(f"The first stage with an error is {stage}:" if is_broken else f"The last stage, {stage}:")
    _say_findings(graph, diagnosis.behind, what_to_do)
    if question.message and not diagnosis.behind:
        _say_no_match(graph, diagnosis)
    if question.message and diagnosis.others:
        say("The graph's other findings:" if diagnosis.behind else "The graph's findings:")
        say()
    _say_findings(graph, diagnosis.others, what_to_do)
    _say_totals(problems)
    sys.stdout.flush()
    for caveat in () if is_broken else question.caveats(graph):
        say(caveat, sys.stderr)
    return ANSWER_IS_NO if is_broken else DONE


def _command(args: Namespace, remedy: Remedy) -> str:
    """It writes a new file in the current folder, of the input's kind."""
    path = Path(args.file)
    name = Path(path.name.removesuffix(".gz"))
    is_saved_model = path.is_dir() or name.stem == "saved_model"
    suffix = name.suffix if name.suffix in (".pbtxt", ".meta", ".onnx") else ".pb"
    options = [*(("-p", spec) for spec in remedy.passes), *(("--fetch", tensor) for tensor in args.fetch)]
    output = "fixed" if is_saved_model else f"{name.stem}.fixed{suffix}"
    return shlex.join(["passlens", "apply", args.file, *chain.from_iterable(options), "-o", output])


def _as_json(graph: Graph, problem: Problem) -> dict[str, object]:
    nodes = [graph[node].name for node in problem.nodes]
    return {"severity": problem.severity, "code": problem.code, "message": problem.message, "nodes": nodes}


def _say_findings(graph: Graph, problems: list[Problem], what_to_do: Callable[[Problem], list[str]]) -> None:
    order = list(dict.fromkeys((problem.severity, problem.code) for problem in problems))
    by_kind = sorted(problems, key=lambda problem: order.index((problem.severity, problem.code)))
    for _, alike in groupby(by_kind, lambda problem: (problem.severity, problem.code)):
        listed = list(alike)
        for problem in listed[:_MOST_OF_A_KIND]:
            say_problem(problem)
            if problem.nodes and (function := graph[problem.nodes[0]].function):
                say(f"  In function {function}.")
        if unlisted := listed[_MOST_OF_A_KIND:]:
            say(f"  And {len(unlisted):,} more like these; --json lists them all.")
        advice, *commands = what_to_do(listed[0])
        if advice:
            say(f"  What to do: {advice}")
        for command in commands:
            say(f"    {command}")
        say()


def _say_no_match(graph: Graph, diagnosis: Diagnosis) -> None:
    if not diagnosis.meanings:
        say("That message is not one that passlens knows.")
        return
    say("No finding in this graph explains that message.")
    for entry in diagnosis.meanings:
        say(f"  It usually means: {entry.title}. {entry.advice}")
    if not graph.info.wanted():
        say("  Give the tensors that you fetch with --fetch, and they are checked too.")


def _say_totals(problems: list[Problem]) -> None:
    totals = Counter(problem.severity for problem in problems)
    listed = ", ".join(counted(totals[severity], severity) for severity in SEVERITIES if totals[severity])
    say(f"Found {listed}." if problems else "No problems found.")
