"""`passlens analyze`: the cycles, loops, frames and conditions of a graph's top level."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ..graph import TOP, Graph
from ..graph.wording import counted, plain, refs, spell
from ..passes.loops import Loops, find_loops
from ..passes.tensorflow.cond_states import ALWAYS, DEAD, CondStates, cond_states_of
from ..passes.tensorflow.cond_states.inference import infer_cond_states
from ..passes.tensorflow.frames import Frame, frames_of
from .arguments import add_file, add_json, load_file
from .terminal import DONE, say, say_json, say_problem

MOST_ROWS = 20


def configure(parser: ArgumentParser) -> None:
    add_file(parser)
    add_json(parser)


def run(args: Namespace) -> int:
    graph = load_file(args.file)
    if args.json:
        say_json(as_json(graph))
    else:
        describe(graph)
    return DONE


def as_json(graph: Graph) -> dict[str, Any]:
    def names(ids: Iterable[int]) -> list[str]:
        return sorted(graph[node].name for node in ids)

    cycles, states = _top_level_loops(graph), infer_cond_states(graph, literal=True)
    return {
        "nodes": graph.size(),
        "scc": sorted(map(names, cycles.components)),
        "loops": sorted(names(loop.nodes) for loop in cycles.loops),
        "frames": {
            frame.name: {"parent": frame.parent and frame.parent.name, "nodes": names(frame.nodes)}
            for frame in _top_level_frames(graph)
        },
        "cond_states": {
            n.name: _spell_state(graph, states, n.id) for n in graph.nodes() if not n.is_implicit
        },
    }


def _spell_state(graph: Graph, states: CondStates, node_id: int) -> dict[str, str] | str:
    if states.of[node_id] is DEAD:
        return "dead"
    conditions = (each for each in states.of[node_id].conditions if each.predicate.kind != "liveness")
    return {graph.tensor_name(each.predicate.tensor): each.label for each in conditions}


def _top_level_loops(graph: Graph) -> Loops:
    found = find_loops(graph)
    return Loops(
        [nodes for nodes in found.components if graph[nodes[0]].function == TOP],
        [loop for loop in found.loops if graph[loop.back_edge].function == TOP],
        [nodes for nodes in found.illegal if graph[nodes[0]].function == TOP],
    )


def _top_level_frames(graph: Graph) -> list[Frame]:
    """The root first, and each frame directly before those inside it."""
    listed, pending = [], [frames_of(graph).roots[TOP]]
    while pending:
        listed.append(pending.pop())
        pending += reversed(listed[-1].children)
    return listed


def describe(graph: Graph) -> None:
    def words(value: Any) -> str:
        return plain(spell(value, lambda node_id: graph[node_id].name))

    cycles, states = _top_level_loops(graph), cond_states_of(graph)
    library = f", and {counted(len(graph.functions), 'function')} not listed here" if graph.functions else ""
    say(f"{graph.info.name}: {counted(graph.size(), 'node')} at the top level{library}")
    _section(
        "Frames (one for each `while`)",
        [
            f"{'  ' * (frame.depth - 1)}{frame.name}: {counted(len(frame.nodes), 'node')}"
            for frame in _top_level_frames(graph)[1:]
        ],
    )
    components = counted(len(cycles.components), "strongly connected component")
    _section(
        f"Loops (one for each back edge, in {components})",
        [f"{words(graph[loop.back_edge])}: {counted(len(loop.nodes), 'node')}" for loop in cycles.loops],
    )
    if cycles.illegal:
        _section("Illegal cycles (no NextIteration)", [words(refs(nodes)) for nodes in cycles.illegal])
    sizes = Counter(states.of[node.id] for node in graph.nodes() if not node.is_implicit)
    sizes.pop(ALWAYS, None)
    _section(
        "Conditions", [f"{words(state)}: {counted(size, 'node')}" for state, size in sizes.most_common()]
    )
    if problems := [*frames_of(graph).problems, *states.problems]:
        say()
        for problem in problems[:MOST_ROWS]:
            say_problem(problem)
        say("`passlens check` lists every problem, with what to do about it.")


def _section(title: str, rows: list[str]) -> None:
    say()
    say(f"{title}: {len(rows) or 'none'}")
    for row in rows[:MOST_ROWS]:
        say(f"  {row}")
    if len(rows) > MOST_ROWS:
        say(f"  and {len(rows) - MOST_ROWS:,} more; --json lists all")
