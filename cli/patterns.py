"""`passlens patterns`: the blocks that a model repeats, and how often each small subgraph occurs."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from ..graph import Graph, PasslensError
from ..graph.wording import counted
from ..passes.engine.pipeline import run_pipeline
from ..passes.patterns.blocks import Blocks, blocks_of
from ..passes.patterns.search import DEFAULT_BUDGET, DEFAULT_SIZE, LARGEST_SIZE, Patterns
from ..views.blocks import describe, summary
from .arguments import add_file, add_json, load_file
from .terminal import ANSWER_IS_NO, DONE, say, say_json, say_problem


def configure(parser: ArgumentParser) -> None:
    add_file(parser)
    size_help = (
        f"only count the sets of K nodes, 1 to {LARGEST_SIZE} (default: blocks, then K = {DEFAULT_SIZE})"
    )
    parser.add_argument("--size", type=int, metavar="K", help=size_help)
    budget_help = f"units of work, about one for each set tried (default {DEFAULT_BUDGET:,})"
    parser.add_argument("--budget", type=int, default=DEFAULT_BUDGET, metavar="N", help=budget_help)
    parser.add_argument("--functions", action="store_true", help="search function bodies too")
    add_json(parser)


def run(args: Namespace) -> int:
    size = DEFAULT_SIZE if args.size is None else args.size
    if not 1 <= size <= LARGEST_SIZE:
        raise PasslensError(f"--size takes 1 to {LARGEST_SIZE}, not {size}")
    if args.budget < 1:
        raise PasslensError(f"--budget takes a positive number, not {args.budget}")
    graph = load_file(args.file)
    result = run_pipeline(graph, f"patterns{{size={size} budget={args.budget} functions={args.functions}}}")
    if result.failure:
        raise PasslensError(result.failure.message)
    found: Patterns = result.stages[0].facts
    blocks = blocks_of(graph, args.budget, functions=args.functions) if args.size is None else None
    if args.json:
        say_json((_blocks_as_json(graph, blocks) if blocks else {}) | _counts_as_json(graph, found))
    else:
        if blocks:
            _say_blocks(graph, blocks, args.functions)
        _say_as_text(graph, found)
    for problem in result.problems:
        say_problem(problem, sys.stderr)
    return ANSWER_IS_NO if any(problem.severity == "error" for problem in result.problems) else DONE


def _names(graph: Graph) -> dict[int, str]:
    return {
        node.id: f"{node.function}:{node.name}" if node.function else node.name for node in graph.all_nodes()
    }


def _blocks_as_json(graph: Graph, found: Blocks) -> dict[str, Any]:
    name_of = _names(graph).__getitem__
    listed = [
        {
            "size": block.size,
            "count": block.count,
            "ops": [graph[node].op for node in block.occurrences[0]],
            "occurrences": [tuple(map(name_of, occurrence)) for occurrence in block.occurrences],
        }
        for block in found.blocks
    ]
    return {"blocks": listed, "blocks_complete": found.complete}


def _say_blocks(graph: Graph, found: Blocks, in_functions: bool) -> None:
    say(f"Blocks: {summary(found)}")
    if not found.complete:
        say("The search was cut off, so there may be more; --budget lets it go further.")
    if graph.functions and not in_functions:
        say("Function bodies were not searched; --functions adds them.")
    for rank, block in enumerate(found.blocks, 1):
        words = describe(graph, block, found.blocks)
        say(f"{rank:>8}  {words.title}{f', part of {words.part_of}' if words.part_of else ''}: {words.place}")
        say(f"{'':>10}{words.path}")
    say()
    say(f"Sets of {DEFAULT_SIZE} nodes, which may overlap, commonest first:")


def _counts_as_json(graph: Graph, found: Patterns) -> dict[str, Any]:
    name_of = _names(graph).__getitem__
    listed = [
        {
            "signature": pattern.signature,
            "count": pattern.count,
            "occurrences": [tuple(map(name_of, occurrence)) for occurrence in pattern.occurrences],
        }
        for pattern in found.patterns
    ]
    return {"total": found.total, "complete": found.complete, "patterns": listed}


def _say_as_text(graph: Graph, found: Patterns) -> None:
    names = _names(graph)
    for pattern in found.patterns:
        say(f"{pattern.count:>8,}  {pattern.signature}")
        say(f"{'':>10}such as {', '.join(names[node] for node in pattern.occurrences[0])}")
    ending = "" if found.complete else " before the search was cut off; --budget lets it go further"
    sets = f"{counted(found.total, 'set')} of {counted(found.size, 'node')}"
    say(f"{sets} in {counted(len(found.patterns), 'pattern')}{ending}")
