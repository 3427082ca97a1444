"""`passlens analyze`: a graph's loops and conditionals, its cycles, frames and conditions, and its types."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ..dialects import dialect_of
from ..dialects.names import variable_name
from ..dialects.sources import sources_of
from ..dialects.types import types_of
from ..graph import TOP, Graph, PasslensError
from ..graph.dialect import Feature
from ..graph.functions import callees
from ..graph.types import TensorType, Type
from ..graph.wording import counted, plain, refs, spell
from ..passes.control import Structure, control_structures
from ..passes.control.guards import condition_text
from ..passes.loops import Loops, find_loops
from ..passes.tensorflow.cond_states import ALWAYS, DEAD, CondState, CondStates, cond_states_of
from ..passes.tensorflow.cond_states.inference import infer_cond_states
from ..passes.tensorflow.frames import Frame, frames_of
from ..passes.type_inference import infer_types, why_not_inferred
from .arguments import add_file, add_json
from .dumps import open_graph_or_dumps, say_problems_of_stages, say_stages, stage_rows
from .terminal import ANSWER_IS_NO, DONE, say, say_json, say_problem, say_problems

MOST_ROWS = 20
MOST_STRUCTURES = 100


def configure(parser: ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument("--types", action="store_true", help="also give the dtype and shape of every tensor")
    add_json(parser)


def run(args: Namespace) -> int:
    opened = open_graph_or_dumps(args.file)
    graph = opened.first
    say_problems(graph.info.problems)
    say_problems_of_stages(opened)
    if opened.is_sequence and not args.types:
        say_json({"stages": stage_rows(opened)}) if args.json else say_stages(opened)
        return ANSWER_IS_NO if opened.is_damaged else DONE
    types = _typed_tensors(graph) if args.types else {}
    if args.json:
        typed = {"types": {name: _type_as_json(each) for name, each in types.items()}} if args.types else {}
        say_json(as_json(graph) | typed)
        return DONE
    describe(graph)
    if args.types:
        _section("Types", [f"{name}: {each}" for name, each in types.items()], most=len(types))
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
        "control": [
            {"kind": each.kind, "name": each.name, "test": each.test, "depth": each.depth}
            for each in control_structures(graph)
        ],
    }


def _typed_tensors(graph: Graph) -> dict[str, Type]:
    """By tensor name; in a function, `name:port@function`."""
    try:
        types, shortfall = infer_types(graph), why_not_inferred(graph)
    except PasslensError as error:
        types, shortfall = types_of(graph), f"Shapes could not be inferred: {error}"
    if shortfall:
        say(shortfall, sys.stderr)
    return {
        graph.value_name(value) + (f"@{function}" if function else ""): each
        for function in graph.bodies()
        for value, each in types.items(function)
    }


def _type_as_json(type_: Type) -> dict[str, Any]:
    if not isinstance(type_, TensorType):
        return {"dtype": str(type_), "shape": None}
    return {"dtype": str(type_.dtype) if type_.dtype else None, "shape": type_.dims}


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
    dialect = dialect_of(graph)
    inside = counted(graph.total_size() - graph.size(), "node")
    library = f", and {inside} in {counted(len(graph.functions), 'function')}" if graph.functions else ""
    say(f"{graph.info.name}: {counted(graph.size(), 'node')} at the top level{library}")
    structures = control_structures(graph)
    loops = sum(each.kind == "loop" for each in structures)
    total = f"{counted(loops, 'loop')}, {counted(len(structures) - loops, 'conditional')}"
    _section("Loops and conditionals", list(map(_structure_row, structures)), total, MOST_STRUCTURES)
    if others := _other_callers(graph):
        say(f"  These ops also run functions, in ways that are not listed: {', '.join(others)}")
    cycles = _top_level_loops(graph)
    if cycles.illegal:
        _section("Illegal cycles (no back edge)", [_words(graph, refs(nodes)) for nodes in cycles.illegal])
    if Feature.TOKEN_FLOW not in dialect.features:
        say()
        say(f"Frames and CondStates do not apply to {dialect.title}: they need {Feature.TOKEN_FLOW.value}.")
    else:
        _describe_token_flow(graph, cycles)


def _structure_row(structure: Structure) -> str:
    function = structure.function
    place = f"{structure.name} in {function}" if function and not structure.depth else structure.name
    return f"{'  ' * structure.depth}{structure.heading}  # {place}"


def _other_callers(graph: Graph) -> list[str]:
    controls, nodes = sources_of(graph).controls, graph.all_nodes() if graph.functions else ()
    return sorted({node.op for node in nodes if node.id not in controls and callees(graph, node)})


def _describe_token_flow(graph: Graph, cycles: Loops) -> None:
    """Of the top level. What is not there is left out, since function bodies may have it."""
    states = cond_states_of(graph)
    frames = [
        f"{'  ' * (frame.depth - 1)}{frame.name}: {counted(len(frame.nodes), 'node')}"
        for frame in _top_level_frames(graph)[1:]
    ]
    back_edges = [(graph[loop.back_edge], len(loop.nodes)) for loop in cycles.loops]
    variables = [f"{variable_name(graph, n)} (`{n.name}`): {counted(size, 'node')}" for n, size in back_edges]
    sizes = Counter(states.of[node.id] for node in graph.nodes() if not node.is_implicit)
    sizes.pop(ALWAYS, None)
    conditions = [f"{_holds(graph, state)}: {counted(size, 'node')}" for state, size in sizes.most_common()]
    components = counted(len(cycles.components), "strongly connected component")
    for title, rows in (
        ("Frames at the top level (one for each loop)", frames),
        (f"Cycles at the top level (one for each loop variable, in {components})", variables),
        ("Conditions at the top level", conditions),
    ):
        if rows:
            _section(title, rows)
    if problems := [*frames_of(graph).problems, *states.problems]:
        say()
        for problem in problems[:MOST_ROWS]:
            say_problem(problem)
        say("`passlens check` lists every problem, with what to do about it.")


def _holds(graph: Graph, state: CondState) -> str:
    texts = [condition_text(graph, each) for each in state.conditions]
    return " and ".join(f"({t})" if " or " in t and len(texts) > 1 else t for t in texts) or "dead"


def _words(graph: Graph, value: Any) -> str:
    return plain(spell(value, lambda node_id: graph[node_id].name))


def _section(title: str, rows: list[str], total: str = "", most: int = MOST_ROWS) -> None:
    say()
    say(f"{title}: {total or len(rows)}")
    for row in rows[:most]:
        say(f"  {row}")
    if len(rows) > most:
        say(f"  and {len(rows) - most:,} more; --json lists all")
