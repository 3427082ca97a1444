"""The tensors that branches depend on, by how many nodes each guards: the candidates for `pin`."""

from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

from ...dialects import dialect_of
from ...dialects.effects import is_stateful
from ...dialects.ports import known_shape
from ...dialects.sources import sources_of
from ...graph import Graph, Node, Output
from ...graph.control import Branch
from ...graph.dialect import Feature
from ...graph.functions import reachable_functions
from ...graph.reach import follow
from ..engine.specs import spell_spec
from ..tensorflow.cond_states import cond_states_of

_LONGEST_TEST = 12


class Guard(NamedTuple):
    tensor: Output
    guarded: int
    """The nodes in its branches, those in the functions of a conditional included."""
    choosers: tuple[int, ...]
    """The Switches and conditionals that it drives."""
    values: tuple[str, ...]
    """One for each way that they can go, as `pin` takes it."""

    def pin_spec(self, graph: Graph, value: str) -> str:
        settings = {"tensor": graph.tensor_name(self.tensor), "value": value}
        function = graph[self.tensor.node].function
        return spell_spec("pin", settings | ({"function": function} if function else {}))


def predicates_of(graph: Graph) -> list[Guard]:
    """The greatest first. A flag counts once, however it is switched, entered or negated on its way."""
    return graph.cached(_find_guards)


def deciding_input(graph: Graph, guard: Guard) -> Node | None:
    """The input that decides a guard by itself: a flag, or a number such as `rate` in `rate == 16000`."""
    sources, traits = sources_of(graph), dialect_of(graph).traits
    nodes = [graph[sources.origin(guard.tensor).node]]
    for node in nodes:
        if len(nodes) > _LONGEST_TEST or is_stateful(graph, node) or node.id in sources.controls:
            return None
        nodes += (graph[sources.origin(each).node] for each in node.inputs if not traits(node).input)
    free = {node.id for node in nodes if traits(node).input or not (node.inputs or traits(node).constant)}
    node = graph[free.pop()] if len(free) == 1 else None
    if node is None or node.function or not traits(node).input:
        return None
    return node if len(nodes) == 1 or known_shape(graph, node.out()).dims in ((), (1,)) else None


def _find_guards(graph: Graph) -> list[Guard]:
    dialect = dialect_of(graph)
    states = cond_states_of(graph) if Feature.TOKEN_FLOW in dialect.features else None
    sources: dict[Output, Output] = {}
    choosers: dict[Output, list[int]] = defaultdict(list)
    ways: dict[Output, int] = {}
    guarded: Counter[Output] = Counter()
    size = cache(graph.size)
    for node in graph.all_nodes():
        if states and node.id in states.switches:
            source = _source_of(graph, node.inputs[1], sources)
            count = states.switches[node.id].ways if dialect.traits(node).multiway else 0
        elif isinstance(branch := dialect.control(graph, node), Branch) and branch.selector:
            source = _source_of(graph, branch.selector, sources)
            count = len(branch.arms) if branch.is_indexed else 0
            guarded[source] += sum(map(size, reachable_functions(graph, [node])))
        else:
            continue
        choosers[source].append(node.id)
        ways[source] = max(ways.get(source, 0), count)
    for state, count in Counter(states.of.values() if states else ()).items():
        tested = (predicate.tensor for predicate in state.branches if predicate.kind != "liveness")
        guarded.update(dict.fromkeys((_source_of(graph, tensor, sources) for tensor in tested), count))
    guards = []
    for source, nodes in choosers.items():
        values = tuple(map(str, range(ways[source]))) or ("false", "true")
        guards.append(Guard(source, guarded[source], tuple(nodes), values))
    return sorted(guards, key=lambda guard: -guard.guarded)


def _source_of(graph: Graph, tensor: Output, known: dict[Output, Output]) -> Output:
    dialect = dialect_of(graph)

    def step(value: Output) -> Output | None:
        node = graph[value.node]
        traits = dialect.traits(node)
        if traits.forwards and 0 <= value.port < len(node.inputs):
            return node.inputs[value.port]
        hands_on = traits.switch or dialect.negates(node) or (traits.enter and dialect.is_invariant(node))
        return node.inputs[0] if hands_on and node.inputs else None

    return follow(tensor, step, known)
